import { resolve } from 'node:path';

// Each mutant starts a new vitest worker, which would compile vitest again.
process.env.NODE_COMPILE_CACHE ??= resolve('.tools/mutation/compiled');

// Paths are from the project's root. All output goes under .tools, which git, lint and the tests ignore.
export default {
  mutate: [
    'src/authorizations/lifecycle.ts',
    'src/requests/duplicates.ts',
    'src/authorizations/money-back.ts',
    'src/payees/name-key.ts',
    'src/payments/{verdict,account-checks,room}.ts',
    'src/books/{match,split}.ts',
    'src/values/{money,currency,currency-marks,invoice-number}.ts',
    'src/policy/{limits,directory,duration}.ts',
  ],
  testRunner: 'vitest',
  vitest: { configFile: 'scripts/mutation/vitest.config.ts' },
  concurrency: 1,
  // A timeout counts as a kill, so a busy machine must not cause one.
  timeoutMS: 30_000,
  ignorePatterns: ['/.tools', '/.countersign', '/dist'],
  // Stryker would rewrite this file through TypeScript's JavaScript API, which version 7 lacks.
  tsconfigFile: 'none',
  disableTypeChecks: false,
  tempDirName: '.tools/mutation/work',
  cleanTempDir: 'always',
  incrementalFile: '.tools/mutation/results.json',
  reporters: ['progress', 'clear-text', 'html'],
  clearTextReporter: { reportTests: false, reportMutants: false },
  htmlReporter: { fileName: '.tools/mutation/report.html' },
};

// Runs scenarios and tests in a copy of the source, and says how each ended.
import { execFile } from 'node:child_process';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { JsonTestResults } from 'vitest/node';
import type { Report } from '../../src/crossing/run.ts';
import type { Test } from './guards.ts';

/** Only `red` shows a guard: a copy that is merely `broken` fails outside an attack or an assertion, or does not run. */
export interface Outcome {
  kind: 'passed' | 'red' | 'broken';
  detail: string;
}

const TIMEOUT_MS = 600_000;
const FAILED_ASSERTION = /^(?:AssertionError|Error: promise resolved)/;

/** Gives the output whatever the exit status, since a failure is what is wanted. */
function node(copy: string, args: string[]): Promise<{ stdout: string; stderr: string }> {
  const options = { cwd: copy, timeout: TIMEOUT_MS, killSignal: 'SIGKILL', maxBuffer: Infinity } as const;
  return new Promise((resolve) => {
    execFile(process.execPath, args, options, (_error, stdout, stderr) => resolve({ stdout, stderr }));
  });
}

export async function runScenarios(copy: string, ids: string[]): Promise<Outcome[]> {
  const { stdout, stderr } = await node(copy, [
    'src/cli/main.ts',
    'crossing',
    '--json',
    '--only',
    ids.join(),
  ]);
  if (!stdout.startsWith('{')) return ids.map(() => ({ kind: 'broken', detail: stderr }));
  const { problem, scenarios } = JSON.parse(stdout) as Report;
  return ids.map((id) => {
    const { outcome, happened = '' } = scenarios.find((one) => one.id === id) ?? {};
    const isRed = outcome === 'failed' && happened.startsWith('In the attack');
    return { kind: outcome === 'passed' ? 'passed' : isRed ? 'red' : 'broken', detail: problem ?? happened };
  });
}

export async function runTests(copy: string, tests: Test[]): Promise<Outcome[]> {
  const report = join(copy, 'report.json');
  const pattern = tests.map(([, words]) => words.replaceAll(/[$()*+.?[\\\]^{|}]/g, '\\$&')).join('|');
  rmSync(report, { force: true });
  const { stderr } = await node(copy, [
    'node_modules/vitest/vitest.mjs',
    'run',
    ...new Set(tests.map(([file]) => file)),
    '--config=scripts/guards/vitest.config.ts',
    `--testNamePattern=${pattern}`,
    `--outputFile=${report}`,
  ]);
  try {
    const { testResults } = JSON.parse(readFileSync(report, 'utf8')) as JsonTestResults;
    return tests.map((test) => outcomeOf(test, testResults));
  } catch {
    return tests.map(() => ({ kind: 'broken', detail: stderr }));
  }
}

function outcomeOf([file, words]: Test, files: JsonTestResults['testResults']): Outcome {
  const { assertionResults = [], message } = files.find(({ name }) => name.endsWith(file)) ?? {};
  const named = assertionResults.filter(({ title }) => title.includes(words));
  if (named.length === 0)
    return { kind: 'broken', detail: message || 'No test has these words in its name.' };
  if (named.every(({ status }) => status === 'passed')) return { kind: 'passed', detail: 'The test passes.' };
  const failures = named.flatMap(({ failureMessages }) => failureMessages ?? []);
  const assertion = failures.find((one) => FAILED_ASSERTION.test(one));
  const [detail = ''] = (assertion ?? failures[0] ?? message ?? '').split('\n');
  return { kind: assertion ? 'red' : 'broken', detail };
}

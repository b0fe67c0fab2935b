import { writeFile } from 'node:fs/promises';
import { Command, InvalidArgumentError, Option } from 'commander';
import { measureMidnight } from './accounts/midnight.ts';
import { measureAccountRequests } from './accounts/requests.ts';
import { measureRun } from './accounts/run.ts';
import { measureStatement } from './accounts/statement.ts';
import { measureAuthorization, measureCompanyPayment } from './authorization.ts';
import { measureCommands } from './commands.ts';
import { measureDemo } from './demo.ts';
import { measureDownloads } from './downloads.ts';
import { measureEqualCalls } from './equal-calls.ts';
import { measureExport } from './export.ts';
import { measureIso20022 } from './iso20022.ts';
import { measurePages } from './pages/measure.ts';
import { measurePayees } from './payees.ts';
import { measureRefusals } from './refusals.ts';
import { measureRequests } from './requests.ts';
import { startRig, type Figure, type Rig, type Sizes } from './rig.ts';
import { measureSealing } from './sealing.ts';
import { measureStoredRequests } from './stored-requests.ts';
import { measureVerify } from './verify.ts';
import { measureWaiting } from './waiting.ts';
import { measureWakeUp } from './wake-up.ts';

type Measure = (rig: Rig) => Promise<Figure[]>;

const MEASURES: Record<string, Measure> = {
  requests: measureRequests,
  'equal-calls': measureEqualCalls,
  sealing: measureSealing,
  authorization: measureAuthorization,
  'company-payment': measureCompanyPayment,
  'account-requests': measureAccountRequests,
  midnight: measureMidnight,
  run: measureRun,
  statement: measureStatement,
  waiting: withSpare(measureWaiting),
  'wake-up': withSpare(measureWakeUp),
  refusals: measureRefusals,
  payees: measurePayees,
  iso20022: measureIso20022,
  demo: measureDemo,
  // These need the stored history, which takes minutes to make and to read.
  export: measureExport,
  verify: measureVerify,
  downloads: measureDownloads,
  pages: measurePages,
  'stored-requests': measureStoredRequests,
  commands: measureCommands,
};

/** At other times the second replica is down, so that the first does all the sealing and all the jobs. */
function withSpare(measure: Measure): Measure {
  return async (rig) => {
    await rig.spare.start();
    return measure(rig).finally(() => rig.spare.stop('SIGTERM'));
  };
}

function wholeNumber(least: number, most: number): (text: string) => number {
  return (text) => {
    const number = Number(text.replaceAll(/[,_](?=\d{3})/g, ''));
    if (Number.isInteger(number) && number >= least && number <= most) return number;
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
  };
}

const options = new Command('npm run bench --')
  .option('--json <file>', 'also write the figures there')
  .option('--records <count>', 'stored records; the small side has a tenth', wholeNumber(1000, 5e6), 1e6)
  .option('--principals <count>', 'whom the calls and the records belong to', wholeNumber(500, 20_000), 4000)
  .addOption(new Option('--only <measure...>', 'run only these').choices(Object.keys(MEASURES)))
  .parse()
  .opts<Sizes & { json?: string; only?: string[] }>();

function inWords({ label, value, atLeast, atMost }: Figure): string {
  const met = value >= (atLeast ?? -Infinity) && value <= (atMost ?? Infinity);
  const target = atLeast === undefined ? atMost !== undefined && `at most ${atMost}` : `at least ${atLeast}`;
  const shown = value.toFixed(value >= 100 || Number.isInteger(value) ? 0 : 2);
  return `${label.padEnd(64)}${shown.padStart(9)}${target ? `   ${met ? 'met' : 'MISSED'}: ${target}` : ''}`;
}

const rig = await startRig(options);
const results: Record<string, number> = {};
try {
  for (const [name, measure] of Object.entries(MEASURES)) {
    if (options.only && !options.only.includes(name)) continue;
    const startedAt = performance.now();
    const figures = await measure(rig).catch((error: unknown) => {
      console.error(error);
      process.exitCode = 1;
      return [];
    });
    const outcome = figures.length > 0 ? 'took' : 'FAILED after';
    console.log(`\n${name} ${outcome} ${Math.round((performance.now() - startedAt) / 1000)} s`);
    for (const figure of figures) {
      console.log(inWords(figure));
      results[figure.key] = figure.value;
    }
    // After each measure, so that a run that is cut short keeps what it has.
    if (options.json) await writeFile(options.json, `${JSON.stringify(results, null, 2)}\n`);
  }
} finally {
  await rig.close();
}

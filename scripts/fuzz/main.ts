// Fuzzes the parsers, one target after another, each for some seconds of CPU time.
//
//   npm run fuzz -- [--seconds N] [--only NAME,NAME] [--seed N]
//   npm run fuzz -- --only NAME --replay FILE
import { randomInt } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { runTarget } from './run.ts';
import { TARGETS } from './targets.ts';

const FINDINGS = '.fuzz';

const { values } = parseArgs({
  options: {
    seconds: { type: 'string', default: '20' },
    seed: { type: 'string', default: String(randomInt(1e9)) },
    only: { type: 'string' },
    replay: { type: 'string' },
  },
});
const names = values.only?.split(',') ?? Object.keys(TARGETS);
if (!/^[1-9]\d{0,8}$/.test(values.seconds) || !/^\d{1,9}$/.test(values.seed))
  stop('--seconds (from 1) and --seed (from 0) take whole numbers of at most nine digits.');
if (!names.every((name) => Object.hasOwn(TARGETS, name)))
  stop(`The targets are ${Object.keys(TARGETS).join(', ')}.`);
if (values.replay && names.length !== 1) stop('--replay needs --only with one target.');
const [seconds, seed] = [Number(values.seconds), Number(values.seed)];
const replay = values.replay ? readFileSync(values.replay) : undefined;

printRow(replay ? 'Replay' : `Seed ${seed}`, 'Inputs', 'Accepted');
for (const name of names) {
  const { inputs, accepted, finding } = await runTarget({ name, seconds, seed, replay });
  printRow(name, inputs.toLocaleString('en'), accepted.toLocaleString('en'));
  if (!finding) continue;

  process.exitCode = 1;
  console.log(
    `\nInput: ${JSON.stringify(Buffer.from(finding.input).toString().slice(0, 300))}\n${finding.error}\n`,
  );
  if (replay) continue;
  const file = `${FINDINGS}/${name}-${seed}`;
  mkdirSync(FINDINGS, { recursive: true });
  writeFileSync(file, finding.input);
  console.log(`To replay it: npm run fuzz -- --only ${name} --replay ${file}\n`);
}

function printRow(name: string, ...figures: string[]): void {
  console.log(name.padEnd(20) + figures.map((figure) => figure.padStart(12)).join(''));
}

function stop(message: string): never {
  console.error(message);
  process.exit(2);
}

// Shows that the guards are tested: removes each in turn from a temporary copy of the source, and expects its
// scenario or its test to go red.
//
//   npm run guards [-- WORDS…]    only the guards whose name, scenario or test has one of these phrases
import { cpSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { availableParallelism, tmpdir } from 'node:os';
import { join } from 'node:path';
import { packagePath } from '../../src/values/package-path.ts';
import { startPostgres } from '../../test/support/postgres.ts';
import { runScenarios, runTests, type Outcome } from './checks.ts';
import { GUARDS, type Guard } from './guards.ts';
import { without } from './remove.ts';

const COPIED = [
  'src',
  'test',
  'scripts',
  'templates',
  'drizzle',
  'docs',
  'examples',
  'dist/browser',
  'package.json',
];
const MAX_COPIES = 4;

function labelOf(guard: Guard): string {
  return `${guard.name}: ${'scenario' in guard ? guard.scenario : `${guard.test[0]}, “${guard.test[1]}”`}`;
}

/** Takes guards of one kind. */
function check(copy: string, guards: Guard[]): Promise<Outcome[]> {
  const scenarios = guards.flatMap((one) => ('scenario' in one ? [one.scenario] : []));
  const tests = guards.flatMap((one) => ('test' in one ? [one.test] : []));
  return scenarios.length > 0 ? runScenarios(copy, scenarios) : runTests(copy, tests);
}

const faults: string[] = [];

async function expectPassing(copy: string, guards: Guard[]): Promise<void> {
  const outcomes = await check(copy, guards);
  for (const [place, guard] of guards.entries()) {
    const { kind, detail } = outcomes[place] ?? {};
    if (kind !== 'passed') faults.push(`${labelOf(guard)}\n  It fails with the guard in place. ${detail}`);
  }
}

async function expectRed(copy: string, guard: Guard): Promise<void> {
  const changed = [...without(guard, copy)].map(([file, text]) => {
    const path = join(copy, file);
    return { path, text, original: readFileSync(path) };
  });
  for (const { path, text } of changed) writeFileSync(path, text);
  const [{ kind, detail } = {}] = await check(copy, [guard]);
  for (const { path, original } of changed) writeFileSync(path, original);

  console.log(`${kind === 'red' ? 'red   ' : 'MISSED'}  ${labelOf(guard)}\n        ${detail}`);
  if (kind !== 'red') faults.push(`${labelOf(guard)}\n  It does not show the guard’s removal. ${detail}`);
}

function exitIfFaulty(): void {
  if (faults.length === 0) return;
  console.error(`\n${faults.join('\n')}`);
  process.exit(1);
}

const phrases = process.argv.slice(2).map((phrase) => phrase.toLowerCase());
const guards = GUARDS.filter(
  (guard) => phrases.length === 0 || phrases.some((phrase) => labelOf(guard).toLowerCase().includes(phrase)),
);
if (guards.length === 0) faults.push(`No guard matches "${phrases.join('" or "')}".`);
for (const guard of guards) {
  try {
    without(guard, packagePath(''));
  } catch (error) {
    faults.push((error as Error).message);
  }
}
exitIfFaulty();

const kinds = ['scenario', 'test'].map((kind) => guards.filter((guard) => kind in guard));
const jobs = [
  ...kinds.filter((some) => some.length > 0).map((some) => (copy: string) => expectPassing(copy, some)),
  ...guards.map((guard) => (copy: string) => expectRed(copy, guard)),
];

async function workIn(copy: string): Promise<void> {
  for (const part of COPIED) cpSync(packagePath(part), join(copy, part), { recursive: true });
  symlinkSync(packagePath('node_modules'), join(copy, 'node_modules'));
  for (let job = jobs.shift(); job; job = jobs.shift()) await job(copy);
}

const startMs = Date.now();
const postgres = await startPostgres();
const folder = mkdtempSync(join(tmpdir(), 'countersign-guards-'));
process.env.TEST_POSTGRES_URL = postgres.url;
process.env.NODE_COMPILE_CACHE = join(folder, 'compiled');
try {
  const length = Math.min(availableParallelism(), MAX_COPIES, jobs.length);
  await Promise.all(Array.from({ length }, (_unused, place) => workIn(join(folder, String(place)))));
} finally {
  await postgres.stop();
  rmSync(folder, { recursive: true, force: true });
}
exitIfFaulty();
const seconds = Math.round((Date.now() - startMs) / 1000);
console.log(`\nEach of ${guards.length} removed guards turned its scenario or test red, in ${seconds} s.`);

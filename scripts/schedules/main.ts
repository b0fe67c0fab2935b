// Plays random schedules against the core on a throwaway PostgreSQL, and judges each by the bank's books.
//
//   npm run schedules -- [--runs N] [--seed FIRST] [--workers N]
//   npm run schedules -- --faults [WORDS]    plants each fault whose name has these words, and looks for it
//
// Each schedule has its own seed, counting up from the first. With --runs 1, a failure is shrunk and shown in full.
import { randomInt } from 'node:crypto';
import { availableParallelism } from 'node:os';
import { parseArgs } from 'node:util';
import { startPostgres } from '../../test/support/postgres.ts';
import { FAULTS } from './faults.ts';
import { findFaults } from './find-faults.ts';
import { playAll } from './play-all.ts';

function refuse(message: string): never {
  console.error(message);
  process.exit(2);
}

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    runs: { type: 'string', default: '10000' },
    seed: { type: 'string', default: String(randomInt(1e8)) },
    // A worker and its PostgreSQL take turns, and so fill one core. Each holds up to 11 connections.
    workers: { type: 'string', default: String(Math.min(availableParallelism(), 24)) },
    faults: { type: 'boolean', default: false },
  },
});
if (!/^[1-9]\d{0,8}$/.test(values.runs) || !/^\d{1,9}$/.test(values.seed))
  refuse('--runs (from 1) and --seed (from 0) take whole numbers of at most nine digits.');
if (!/^([1-9]|1\d|2[0-4])$/.test(values.workers)) refuse('--workers takes a whole number from 1 to 24.');

const words = positionals.join(' ').toLowerCase();
const faults = FAULTS.filter(({ name }) => name.toLowerCase().includes(words));
if (words && !values.faults) refuse(`"${words}" is no option. For a number of schedules, use --runs.`);
if (faults.length === 0) refuse(`No fault matches "${words}".`);

const server = await startPostgres({ bySocket: true });
try {
  const [runs, firstSeed, workers] = [Number(values.runs), Number(values.seed), Number(values.workers)];
  const series = { serverUrl: server.url, runs, firstSeed, workers };
  const isSound = values.faults ? await findFaults(series, faults) : await playAll(series);
  process.exitCode = isSound ? 0 : 1;
} finally {
  await server.stop();
}

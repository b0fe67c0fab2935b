import { sweepOpenRecords } from '../../src/jobs/handlers.ts';
import { DAY_SECONDS, HOUR_SECONDS, secondsBetween } from '../../src/values/clock.ts';
import { Refusal } from '../../src/values/refusal.ts';
import { takeOverFetch } from './backend.ts';
import { dayAt, daysAfter, midnightOf } from './calendar.ts';
import { countBlocked, MAX_OPERATIONS } from './database.ts';
import { readEvidence } from './evidence.ts';
import { fileStatesIn, readFileEvidence } from './file-evidence.ts';
import { importDocument } from './files.ts';
import { takeOverIds } from './ids.ts';
import { dueJobs, runJob } from './jobs.ts';
import { judge, judgeFiles } from './judge.ts';
import type { Move, MoveOf, Schedule } from './moves.ts';
import { operate } from './operations.ts';
import { statesIn } from './reached.ts';
import { createGate, createScheduler, isOfTheSchedule, type Stop } from './scheduler.ts';
import type { Stage } from './stage.ts';
import { takeOverTime } from './time.ts';
import { createWorld, type World } from './world.ts';

/** Long enough for a resend, then for a late request, then for each due date, then for expiry and flagging. */
const SETTLING_SECONDS = [30, 3 * HOUR_SECONDS, ...[1, 1, 1, 6].map((days) => days * DAY_SECONDS)];

/** Between any two moves, so that rows ordered by time come in the same order on a replay. */
const INSTANT_SECONDS = 0.001;

/** Plays one schedule, lets everything settle, and throws if a guarantee broke. */
export async function play(stage: Stage, { provider, moves }: Schedule, note: (what: string) => void) {
  await stage.reset();
  const byFile = provider === 'bank-file';
  const time = takeOverTime();
  const releaseIds = takeOverIds();
  const world = createWorld(stage, provider, time, note);
  const releaseFetch = takeOverFetch(world);
  const scheduler = createScheduler(() => countBlocked(stage.db), note);

  function excuse(error: unknown) {
    if (error instanceof Refusal) return note(`refused: ${error.code}`);
    if (!isOfTheSchedule(error)) throw error;
  }

  async function start(move: Parameters<typeof operate>[2], stop?: Stop) {
    if (scheduler.underWay >= MAX_OPERATIONS) return;
    await scheduler.start(async (gate) => {
      const core = world.coreBehind(gate, 'weather' in move ? move.weather : {});
      await operate(world, core, move).catch(excuse);
      // An approval does not wait for the payment that it released.
      await Promise.all(core.workUnderWay);
    }, stop);
  }

  async function release(move: MoveOf<'release'>) {
    const before = scheduler.underWay;
    await start(move, move.stop);
    if (!move.twice) return;
    if (scheduler.underWay > before) note('two releases at once');
    await start(move);
  }

  /** A new policy takes a restart, before which the work under way finishes. */
  async function changeAccount({ to }: MoveOf<'change account'>) {
    await scheduler.finishAll();
    await world.bank.passTime(INSTANT_SECONDS);
    world.editions.unshift({ edition: to, since: world.clock() });
  }

  try {
    for (const move of moves) {
      await world.bank.passTime(Math.max(secondsBefore(move, world.clock()), INSTANT_SECONDS));
      if (move.kind === 'pass time') continue;
      if (move.kind === 'land late request') await world.bank.landOne();
      else if (move.kind === 'resume') await scheduler.resume(move.pick, move.fate, move.stop);
      else if (move.kind === 'release') await release(move);
      else if (move.kind === 'change account') await changeAccount(move);
      else await start(move, 'stop' in move ? move.stop : undefined);
    }
    await scheduler.finishAll();
    if (byFile) {
      judgeFiles(await readFileEvidence(world), []);
      await importTheRest(world);
    }
    await settle(world);
  } finally {
    time.release();
    releaseIds();
    releaseFetch();
  }

  const errors = [...scheduler.errors, ...world.loggedErrors];
  if (byFile) {
    const evidence = await readFileEvidence(world);
    for (const state of fileStatesIn(evidence)) note(state);
    if (!evidence.isAllImported) errors.push(new Error('A file of the bank’s could not be imported'));
    return judgeFiles(evidence, errors);
  }
  const evidence = await readEvidence(world);
  for (const state of statesIn(evidence)) note(state);
  judge(evidence, errors);
}

/** Newest first, which is the order that the bank least expects. */
async function importTheRest(world: World): Promise<void> {
  const core = world.coreBehind(createGate());
  world.fileBank.giveStatement('camt.053');
  for (const document of world.fileBank.documents) await importDocument(world, core, document);
}

function secondsBefore(move: Move, now: Date): number {
  if (move.kind !== 'release') return 'seconds' in move ? move.seconds : 0;
  return secondsBetween(now, midnightOf(daysAfter(dayAt(now), move.midnights))) + move.offset;
}

/** No more faults or crashes: only time, the jobs and the sweep. */
async function settle(world: World): Promise<void> {
  const core = world.coreBehind(createGate());
  async function runDueJobs() {
    for (const job of await dueJobs(core.db, core.clock())) await runJob(core, job);
  }

  await sweepOpenRecords(core);
  for (const seconds of SETTLING_SECONDS) {
    await world.bank.passTime(seconds);
    await runDueJobs();
  }
  await sweepOpenRecords(core);
  await world.bank.passTime(HOUR_SECONDS);
  await runDueJobs();
}

import type { Db } from '../../src/db/database.ts';
import { sweep } from '../../src/jobs/handlers.ts';
import { DAY_SECONDS, HOUR_SECONDS } from '../../src/values/clock.ts';
import { Refusal } from '../../src/values/refusal.ts';
import { countBlocked, MAX_OPERATIONS, resetDatabase } from './database.ts';
import { readEvidence } from './evidence.ts';
import { dueJobs, runJob } from './jobs.ts';
import { judge } from './judge.ts';
import type { Move } from './moves.ts';
import { operate } from './operations.ts';
import { statesIn } from './reached.ts';
import { createScheduler, InjectedError, type Gate } from './scheduler.ts';
import { takeOverTime } from './time.ts';
import { createWorld, type World } from './world.ts';

/** Long enough for a resend, then for a late request, then for expiry and flagging. */
const SETTLING_SECONDS = [30, 3 * HOUR_SECONDS, 6 * DAY_SECONDS];

/** Plays one schedule, lets everything settle, and throws if a guarantee broke. */
export async function play(db: Db, moves: Move[], note: (what: string) => void): Promise<void> {
  const time = takeOverTime();
  const world = createWorld(db, time, note);
  const scheduler = createScheduler(() => countBlocked(db), note);

  function excuse(error: unknown) {
    if (error instanceof Refusal) return note(`refused: ${error.code}`);
    const isRetried = error instanceof Error && error.message === 'The revocation is still owed';
    if (!isRetried && !(error instanceof InjectedError)) throw error;
  }

  try {
    await resetDatabase(db);
    for (const move of moves) {
      // Never zero, so that rows ordered by time come in the same order on a replay.
      await world.bank.passTime(('seconds' in move && move.seconds) || 0.001);
      if (move.kind === 'pass time') continue;
      if (move.kind === 'land late request') await world.bank.landOne();
      else if (move.kind === 'resume') await scheduler.resume(move.pick, move.fate, move.stop);
      else if (scheduler.underWay < MAX_OPERATIONS) {
        const weather = 'weather' in move ? move.weather : {};
        const work = (gate: Gate) => operate(world, world.coreBehind(gate, weather), move).catch(excuse);
        await scheduler.start(work, 'stop' in move ? move.stop : undefined);
      }
    }
    await scheduler.finishAll();
    await settle(world);
  } finally {
    time.release();
  }

  const evidence = await readEvidence(world);
  for (const state of statesIn(evidence)) note(state);
  judge(evidence, scheduler.errors);
}

/** No more faults or crashes: only time, the jobs and the sweep. */
async function settle(world: World): Promise<void> {
  const core = world.coreBehind({ async pass() {} });
  async function runDueJobs() {
    for (const job of await dueJobs(core.db, core.clock())) await runJob(core, job);
  }

  for (const seconds of SETTLING_SECONDS) {
    await world.bank.passTime(seconds);
    await runDueJobs();
  }
  await sweep(core);
  await world.bank.passTime(HOUR_SECONDS);
  await runDueJobs();
}

import * as fc from 'fast-check';
import { schedule } from './moves.ts';
import { play } from './play.ts';
import type { Stage } from './stage.ts';

/** How often each state, refusal and fault was met. */
export type Reached = Record<string, number>;

/** Plays the one schedule that `seed` makes. With `shrink`, a failure is cut down before it is thrown. */
export async function explore(stage: Stage, seed: number, reached: Reached, { shrink = false } = {}) {
  const note = (what: string) => void (reached[what] = (reached[what] ?? 0) + 1);
  const property = fc.asyncProperty(schedule, (drawn) => play(stage, drawn, note));
  try {
    await fc.assert(property, { seed, numRuns: 1, endOnFailure: !shrink });
  } catch (cause) {
    const replay = `npm run schedules -- --seed ${seed} --runs 1`;
    throw new Error(`Seed ${seed} failed. Replay and shrink it with: ${replay}`, { cause });
  }
}

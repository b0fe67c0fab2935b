import { once } from 'node:events';
import { inspect } from 'node:util';
import { Worker } from 'node:worker_threads';
import type { Reached } from '../../test/model/explore.ts';

/** A schedule takes well under a second. */
const HANG_MS = 120_000;
const NO_VERDICT = 'no verdict';

export interface Setting {
  serverUrl: string;
  /** A module of the product's, which the worker loads with this text. */
  planted?: { url: string; source: string };
  shrink?: boolean;
}

export interface Series extends Setting {
  firstSeed: number;
  runs: number;
  workers: number;
}

export interface Outcome {
  seed: number;
  reached: Reached;
  failure?: { broken: string[]; details: string };
}

/** Shares the seeds among worker threads, each with a database of its own. Each outcome goes to `until`, which may end the series. */
export async function playSeries(
  { firstSeed, runs, workers, ...setting }: Series,
  until: (outcome: Outcome) => boolean | void,
): Promise<void> {
  let [next, end] = [firstSeed, firstSeed + runs];

  /** Ends with a schedule that got no verdict, since that may have left locks and work behind. */
  async function useOneWorker(): Promise<void> {
    const worker = new Worker(new URL('worker.ts', import.meta.url), {
      workerData: setting,
      // Nearly all that a schedule allocates is garbage by its end.
      resourceLimits: { maxYoungGenerationSizeMb: 384 },
    });
    try {
      await once(worker, 'message');
      while (next < end) {
        const outcome = await ask(worker, next++, setting.shrink ? undefined : AbortSignal.timeout(HANG_MS));
        if (until(outcome)) end = next;
        if (outcome.failure?.broken.includes(NO_VERDICT)) return;
      }
    } finally {
      await worker.terminate();
    }
  }

  const lanes = Array.from({ length: Math.min(workers, runs) }, async () => {
    while (next < end) await useOneWorker();
  });
  await Promise.all(lanes);
}

async function ask(worker: Worker, seed: number, signal: AbortSignal | undefined): Promise<Outcome> {
  worker.postMessage(seed);
  try {
    const [outcome] = (await once(worker, 'message', { signal })) as [Outcome];
    return outcome;
  } catch (error) {
    const details = signal?.aborted ? `Seed ${seed} hung.` : inspect(error, { depth: 6 });
    return { seed, reached: {}, failure: { broken: [NO_VERDICT], details } };
  }
}

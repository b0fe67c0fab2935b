// Says once that it is ready, and then answers each seed with its outcome.
import { registerHooks } from 'node:module';
import { inspect } from 'node:util';
import { parentPort, workerData } from 'node:worker_threads';
import type { Reached } from '../../test/model/explore.ts';
import type { Outcome, Setting } from './series.ts';

const { serverUrl, planted, shrink } = workerData as Setting;

registerHooks({
  load(url, context, load) {
    const loaded = load(url, context);
    return url === planted?.url ? { ...loaded, source: planted.source } : loaded;
  },
});

// Only now, so that they get the planted module.
const { explore } = await import('../../test/model/explore.ts');
const { Verdict } = await import('../../test/model/judge.ts');
const { openStage } = await import('../../test/model/stage.ts');
const stage = await openStage(serverUrl);

async function outcomeOf(seed: number): Promise<Outcome> {
  const reached: Reached = {};
  try {
    await explore(stage, seed, reached, { shrink });
    return { seed, reached };
  } catch (error) {
    let cause = error;
    while (cause instanceof Error && !(cause instanceof Verdict)) cause = cause.cause;
    if (!(cause instanceof Verdict)) throw error;
    return {
      seed,
      reached,
      failure: { broken: cause.broken, details: inspect(shrink ? error : cause, { depth: 6 }) },
    };
  }
}

// A rejection ends the worker.
parentPort!.on(
  'message',
  (seed: number) => void outcomeOf(seed).then((outcome) => parentPort!.postMessage(outcome)),
);
parentPort!.postMessage('ready');

// Runs one target in a worker, and turns a worker that hangs or runs out of memory into a finding.
import { once } from 'node:events';
import { Worker } from 'node:worker_threads';

/** For one input. Time is measured as CPU time, so that a busy machine makes no finding. */
export const MAX_CPU_SECONDS = 2;
const HANG_CPU_SECONDS = 30;
const MAX_HEAP_MB = 512;
const MAX_INPUT_BYTES = 1024 * 1024;

export interface Job {
  name: string;
  seconds: number;
  seed: number;
  replay: Uint8Array | undefined;
  /** The input that is being checked, with its number and its length. */
  current: { bytes: Uint8Array; state: Uint32Array };
}

export interface Outcome {
  inputs: number;
  accepted: number;
  finding?: { input: Uint8Array; error: string };
}

export async function runTarget(job: Omit<Job, 'current'>): Promise<Outcome> {
  const bytes = new Uint8Array(new SharedArrayBuffer(MAX_INPUT_BYTES));
  const state = new Uint32Array(new SharedArrayBuffer(8));
  const worker = new Worker(new URL('worker.ts', import.meta.url), {
    workerData: { ...job, current: { bytes, state } } satisfies Job,
    resourceLimits: { maxOldGenerationSizeMb: MAX_HEAP_MB },
  });

  const hang = new AbortController();
  let last = { number: state[0], at: cpuSeconds() };
  const watch = setInterval(() => {
    if (state[0] !== last.number) last = { number: state[0], at: cpuSeconds() };
    if (cpuSeconds() - last.at > HANG_CPU_SECONDS) hang.abort();
  }, 1000);
  try {
    return (await once(worker, 'message', { signal: hang.signal }))[0];
  } catch (error) {
    const isOutOfMemory = (error as NodeJS.ErrnoException).code === 'ERR_WORKER_OUT_OF_MEMORY';
    if (!isOutOfMemory && !hang.signal.aborted) throw error;
    const fault = isOutOfMemory ? `It takes more than ${MAX_HEAP_MB} MB.` : 'It does not end.';
    return { inputs: state[0]!, accepted: 0, finding: { input: bytes.slice(0, state[1]), error: fault } };
  } finally {
    clearInterval(watch);
    await worker.terminate();
  }
}

export function cpuSeconds(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1e6;
}

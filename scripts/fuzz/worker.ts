// Fuzzes one target, in a thread whose memory is limited and which can be stopped if an input never ends.
import assert from 'node:assert/strict';
import { inspect } from 'node:util';
import { parentPort, workerData } from 'node:worker_threads';
import * as fc from 'fast-check';
import { cpuSeconds, MAX_CPU_SECONDS, type Job, type Outcome } from './run.ts';
import { TARGETS } from './targets.ts';

const RUNS_AT_ONCE = 200;
const SHRINKING_SECONDS = 3;

const { name, seconds, seed, replay, current } = workerData as Job;
const target = TARGETS[name]!;
const outcome: Outcome = { inputs: 0, accepted: 0 };
let end = cpuSeconds() + seconds;

/** After a finding, fast-check tries ever smaller inputs, so the last one that fails is the one to keep. */
async function judge(input: Buffer): Promise<void> {
  const before = cpuSeconds();
  if (before > end) return;
  current.bytes.set(input);
  current.state.set([++outcome.inputs, input.length]);
  try {
    if (await target.check(input)) outcome.accepted += 1;
    const spent = cpuSeconds() - before;
    assert(spent < MAX_CPU_SECONDS, `${input.length} bytes took ${spent.toFixed(1)} seconds of CPU`);
  } catch (error) {
    if (!outcome.finding) end = cpuSeconds() + SHRINKING_SECONDS;
    outcome.finding = {
      input: Uint8Array.from(input),
      error: inspect(error, { depth: 0, maxStringLength: 300 }),
    };
    throw error;
  }
}

try {
  if (replay) await judge(Buffer.from(replay));
  else
    for (let round = 0; cpuSeconds() < end; round++)
      await fc.assert(fc.property(target.inputs, judge), { seed: seed + round, numRuns: RUNS_AT_ONCE });
} catch (error) {
  if (!outcome.finding) throw error;
}
parentPort!.postMessage(outcome);

// Keeps `npm run fuzz` in working order. What it finds is tested beside the code that had the fault.
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { runTarget } from '../scripts/fuzz/run.ts';
import { TARGETS } from '../scripts/fuzz/targets.ts';

test.each(Object.entries(TARGETS))(
  '%s has no finding, and its parser accepts some inputs',
  async (name, target) => {
    const verdicts = [];
    for (const input of await fc.sample(target.inputs, { seed: 1, numRuns: 200 }))
      verdicts.push(await target.check(input));
    expect(verdicts, name).toContain(true);
  },
);

test('an error in a target is a finding, with its input', async () => {
  const replay = Buffer.from('no list of edits');
  const { finding } = await runTarget({ name: 'orders', seconds: 1, seed: 0, replay });
  expect(finding?.error).toContain('SyntaxError');
  expect(replay.equals(finding!.input)).toBe(true);
});

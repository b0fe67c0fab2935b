import { expect, test } from 'vitest';
import { FAULTS, plant } from '../../scripts/schedules/faults.ts';
import { playSeries, type Outcome } from '../../scripts/schedules/series.ts';
import { JUDGEMENTS } from './judge.ts';

test.each(FAULTS)('a fault still fits the source, and names a judgement: $name', (fault) => {
  expect(plant(fault).source).toContain(fault.edit[2]);
  expect(JUDGEMENTS).toContain(fault.judgement);
});

test('a schedule that ends its worker is reported, and the next seed is played all the same', async () => {
  const planted = plant({
    name: 'The sweep throws',
    judgement: '',
    edit: ['src/jobs/handlers.ts', 'await scheduleOverlooked(core)', `throw new Error('Planted')`],
  });
  const outcomes: Outcome[] = [];
  const series = { serverUrl: process.env.TEST_POSTGRES_URL!, firstSeed: 1, runs: 2, workers: 1, planted };
  await playSeries(series, (outcome) => void outcomes.push(outcome));
  const failure = { broken: ['no verdict'], details: expect.stringContaining('Planted') };
  expect(outcomes).toMatchObject([1, 2].map((seed) => ({ seed, failure })));
}, 120_000);

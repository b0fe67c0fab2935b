import type { Reached } from '../../test/model/explore.ts';
import { addTo } from '../../src/values/groups.ts';
import { playSeries, type Series } from './series.ts';

const PROGRESS_EVERY = 500;

/** Goes on after a failure. Prints progress, the failing seeds and what was reached, and says whether all held. */
export async function playAll(series: Series): Promise<boolean> {
  const { firstSeed, runs } = series;
  const reached: Reached = {};
  const seedsByJudgement = new Map<string, number[]>();
  const startedAt = performance.now();
  let [done, failed, shownAt] = [0, 0, startedAt];
  const elapsed = (): string => `${Math.round((performance.now() - startedAt) / 1000)} s`;

  function showProgress(): void {
    const speed = (PROGRESS_EVERY * 1000) / (performance.now() - shownAt);
    const memory = Math.round(process.memoryUsage.rss() / 2 ** 20);
    console.log(
      `${done} of ${runs} in ${elapsed()}, ${failed} failed; ${speed.toFixed(1)} a second, ${memory} MB`,
    );
    shownAt = performance.now();
  }

  console.log(`Playing seeds ${firstSeed} to ${firstSeed + runs - 1}`);
  await playSeries({ ...series, shrink: runs === 1 }, (outcome) => {
    const { seed, failure } = outcome;
    for (const [what, count] of Object.entries(outcome.reached)) reached[what] = (reached[what] ?? 0) + count;
    if (failure) {
      // A race may not come again on a replay, so the first of each kind is shown in full.
      const isNew = failure.broken.some((judgement) => !seedsByJudgement.has(judgement));
      console.log(`Seed ${seed} failed: ${failure.broken.join(', ')}`);
      if (isNew) console.log(failure.details);
      for (const judgement of failure.broken) addTo(seedsByJudgement, judgement, seed);
      failed += 1;
    }
    if (++done % PROGRESS_EVERY === 0) showProgress();
  });

  console.log('\nThey reached:');
  for (const what of Object.keys(reached).toSorted()) showCount(reached[what]!, what);
  console.log(`\n${failed || 'No schedule'} of ${runs} broke a guarantee (${elapsed()}).`);
  for (const [judgement, seeds] of seedsByJudgement)
    showCount(seeds.length, `${judgement}: seeds ${seeds.toSorted((a, b) => a - b).join(', ')}`);
  if (failed > 0 && runs > 1)
    console.log('Replay and shrink one with: npm run schedules -- --seed N --runs 1');
  return failed === 0;
}

function showCount(count: number, what: string): void {
  console.log(`${String(count).padStart(8)}  ${what}`);
}

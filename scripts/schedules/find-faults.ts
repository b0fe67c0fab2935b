import { plant, type Fault } from './faults.ts';
import { playSeries, type Series } from './series.ts';

/** Plants the faults one at a time, prints how each was found, and says whether all were. */
export async function findFaults(series: Series, faults: Fault[]): Promise<boolean> {
  console.log(`Playing up to ${series.runs} seeds from ${series.firstSeed} against each fault\n`);
  let found = 0;
  for (const fault of faults) if (await isFound(series, fault)) found += 1;
  console.log(`\n${found} of ${faults.length} planted faults were found.`);
  return found === faults.length;
}

/** Only its own judgement counts, and only on a seed that passes without the fault. */
async function isFound(series: Series, fault: Fault): Promise<boolean> {
  const { name, judgement } = fault;
  const seed = await firstToBreak({ ...series, planted: plant(fault) }, (broken) =>
    broken.includes(judgement),
  );
  if (seed === undefined) {
    console.log(`MISSED  ${name}\n        No seed broke ${judgement}.`);
    return false;
  }
  const isSound = (await firstToBreak({ ...series, firstSeed: seed, runs: 1 }, () => true)) === undefined;
  const how = isSound
    ? `by ${judgement}, in schedule ${seed - series.firstSeed + 1} (seed ${seed})`
    : `Seed ${seed} also fails without it.`;
  console.log(`${isSound ? 'found ' : 'UNSURE'}  ${name}\n        ${how}`);
  return isSound;
}

async function firstToBreak(
  series: Series,
  counts: (broken: string[]) => boolean,
): Promise<number | undefined> {
  const seeds: number[] = [];
  await playSeries(series, ({ seed, failure }) => {
    if (failure && counts(failure.broken)) seeds.push(seed);
    return seeds.length > 0;
  });
  return seeds.length > 0 ? Math.min(...seeds) : undefined;
}

import type { Figure } from './rig.ts';

export interface Pass {
  records: number;
  seconds: number;
  idleMb: number;
  peakMb: number;
}

/**
 * For work that reads every record, and may take `microsEach` for one. Linear time is a ratio of 1; deeper indexes and
 * colder caches add a little.
 */
export function growthFigures(
  key: string,
  name: string,
  small: Pass,
  large: Pass,
  microsEach: number,
): Figure[] {
  const ratio = large.seconds / large.records / (small.seconds / small.records);
  const ofSide = (side: string, { records, seconds, idleMb, peakMb }: Pass): Figure[] => [
    {
      key: `${key}_${side}_seconds`,
      label: `${name} of ${records} records, s`,
      value: seconds,
      ...(side === 'large' && { atMost: (microsEach * records) / 1e6 }),
    },
    { key: `${key}_${side}_mb`, label: '  peak memory over idle, MB', value: peakMb - idleMb, atMost: 100 },
  ];
  return [
    {
      key: `${key}_ratio`,
      label: `${name}, time for each record, large over small`,
      value: ratio,
      atMost: 1.5,
    },
    { key: `${key}_idle_mb`, label: `${name}, memory when idle, MB`, value: large.idleMb },
    ...ofSide('small', small),
    ...ofSide('large', large),
  ];
}

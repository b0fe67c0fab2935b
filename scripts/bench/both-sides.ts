import type { Side, Sides } from './history/sides.ts';
import type { Figure } from './rig.ts';

export interface Timed {
  name: string;
  work: () => Promise<unknown>;
}

/** The seconds of each piece of work, done once on the small history and once on the large. */
export async function figuresOnBothSides(
  sides: Sides,
  workOn: (side: Side) => Promise<Timed[]>,
): Promise<Figure[]> {
  const figures: Figure[] = [];
  for (const size of ['small', 'large'] as const) {
    for (const { name, work } of await workOn(sides[size])) {
      const startedAt = performance.now();
      const hasFailed = await work().then(
        () => false,
        (error: unknown) => {
          // One failure must not cost the other figures.
          console.error(name, error);
          process.exitCode = 1;
          return true;
        },
      );
      figures.push({
        key: `${name.toLowerCase().replaceAll(/\W+/g, '_')}_${size}_seconds`,
        label: `${name}, ${sides[size].records} records, s`,
        value: hasFailed ? Infinity : (performance.now() - startedAt) / 1000,
      });
    }
  }
  return figures;
}

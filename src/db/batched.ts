import DataLoader from 'dataloader';
import { sql, type SQL } from 'drizzle-orm';
import type { Db } from './database.ts';
import { isOutage } from './outage.ts';
import { preparedSql, slot, type Prepared, type RowOf, type Selection } from './prepared.ts';

const BATCHING = { cache: false, maxBatchSize: 50, batchScheduleFn: setImmediate };

/** What each call brings: names, and their SQL types. */
export type Fields = Record<string, string>;

/** Stands for each call's value of that name. */
export function field(name: string): SQL {
  return sql`call.${sql.identifier(name)}`;
}

/**
 * Lets the calls of one turn of the event loop share a statement, and so a round trip and a commit.
 * `build` is given the calls as a table. For each call it answers at most one row: that call's `place`,
 * and then the `selection`.
 */
export function batched<Selected extends Selection>(
  name: string,
  fields: Fields,
  selection: Selected,
  build: (calls: SQL) => SQL,
): Prepared<RowOf<Selected> | undefined> {
  const columns = Object.entries(fields).map(([column, type]) => `"${column}" ${type}`);
  const calls = sql`jsonb_to_recordset(${slot('calls')}::text::jsonb) as call (place integer, ${sql.raw(columns.join(', '))})`;
  const statement = preparedSql(name, build(calls), { place: sql<number>`place`, ...selection });
  type Answer = RowOf<Selected> | undefined;

  async function run(db: Db, batch: readonly object[]): Promise<Answer[]> {
    const numbered = batch.map((call, place) => ({ ...call, place }));
    const rows = await statement(db, { calls: JSON.stringify(numbered) });
    const byPlace = new Map(rows.map(({ place, ...row }) => [place, row as RowOf<Selected>]));
    return numbered.map(({ place }) => byPlace.get(place));
  }

  async function runOrSplit(db: Db, batch: readonly object[]): Promise<(Answer | Error)[]> {
    try {
      return await run(db, batch);
    } catch (error) {
      if (batch.length === 1 || isOutage(error)) return batch.map(() => error as Error);
      // Nothing was written. One call's bad value must not fail the others.
      return (await Promise.all(batch.map((call) => runOrSplit(db, [call])))).flat();
    }
  }

  const loaders = new WeakMap<Db, DataLoader<object, Answer>>();
  return (db, values) => {
    const loader = loaders.get(db) ?? new DataLoader((batch) => runOrSplit(db, batch), BATCHING);
    loaders.set(db, loader);
    const call: Record<string, unknown> = {};
    for (const column in fields) {
      if (!(column in values)) throw new Error(`${name} was given no ${column}`);
      const value: unknown = values[column as keyof object];
      call[column] = typeof value === 'bigint' ? String(value) : value;
    }
    return loader.load(call);
  };
}

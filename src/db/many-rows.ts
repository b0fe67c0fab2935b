// For a pass over a whole table. Drizzle's select works out each field's decoder anew for every cell, which takes
// longer than the driver needs to read the row. Here the driver makes the rows, and each decoder is found once.
import { Column, is, sql, type SQL, type SQLWrapper } from 'drizzle-orm';
import type { SelectResultFields } from 'drizzle-orm/query-builders/select.types';
import type { Db } from './database.ts';

export interface ManyRows<Row> {
  /** To select. */
  fields: Record<string, SQL.Aliased>;
  read(db: Db, select: SQLWrapper): Promise<Row[]>;
}

export type RowOf<Reader> = Reader extends ManyRows<infer Row> ? Row : never;

/** An expression's value is the driver's: its `mapWith` is not applied. */
export function manyRows<Fields extends Record<string, Column | SQL>>(
  fields: Fields,
): ManyRows<SelectResultFields<Fields>> {
  const entries = Object.entries(fields);
  const decoded = entries.flatMap(([name, field]) =>
    is(field, Column) && field.mapFromDriverValue !== Column.prototype.mapFromDriverValue
      ? { name, field }
      : [],
  );
  return {
    fields: Object.fromEntries(entries.map(([name, field]) => [name, sql`${field}`.as(name)])),
    async read(db, select) {
      type Rows = Record<string, unknown>[];
      const result = (await db.execute(select)) as Rows | { rows: Rows };
      const rows = Array.isArray(result) ? result : result.rows;
      for (const { name, field } of decoded)
        for (const row of rows) if (row[name] !== null) row[name] = field.mapFromDriverValue(row[name]);
      return rows as SelectResultFields<Fields>[];
    },
  };
}

// Many rows in one round trip. They travel as one JSON value, so that the statement is the same for any number
// of them, and is planned once.
import { getTableColumns, sql, type SQL } from 'drizzle-orm';
import type { PgTable } from 'drizzle-orm/pg-core';
import type { Db } from './database.ts';

/** Names and their SQL types. */
type Columns = Record<string, string>;
type Values = Record<string, unknown>;

/** Selects `value` once for each input, in their order. In it, `input.name` stands for an input's value. */
export async function selectForEach<Given extends Columns, Value>(
  db: Db,
  columns: Given,
  inputs: Record<keyof Given, unknown>[],
  value: SQL<Value>,
): Promise<Value[]> {
  const rows = await db
    .select({ value })
    .from(sql`rows from (${recordsOf(columns, inputs)}) with ordinality as input`)
    .orderBy(sql`ordinality`)
    .prepare('select_for_each')
    .execute();
  return rows.map((row) => row.value as Value);
}

/** An insert for `writeTogether`. A column that no row has a value for is left to its default. */
export function insertAll<Table extends PgTable>(
  table: Table,
  rows: Table['$inferInsert'][],
): SQL | undefined {
  if (rows.length === 0) return undefined;
  const columns: Columns = {};
  const names: string[] = [];
  for (const [member, column] of Object.entries(getTableColumns(table))) {
    if (rows.every((row: Values) => (row[member] ?? null) === null)) continue;
    columns[member] = column.getSQLType();
    names.push(`"${column.name}"`);
  }
  return sql`insert into ${table} (${sql.raw(names.join(', '))}) select * from rows from (${recordsOf(columns, rows)})`;
}

/** Makes several writes in one statement. None of them sees the rows of another. */
export async function writeTogether(db: Db, writes: (SQL | undefined)[]): Promise<void> {
  const parts = writes
    .filter((write) => write !== undefined)
    .map((write, place) => db.$with(`write_${place}`, {}).as(write));
  if (parts.length > 0)
    await db
      .with(...parts)
      .select({})
      .from(sql`(values (1)) as done`)
      .prepare('write_together')
      .execute();
}

function recordsOf(columns: Columns, rows: Values[]): SQL {
  const records = rows.map((row) => {
    const record: Values = {};
    for (const name in columns) record[name] = typeof row[name] === 'bigint' ? String(row[name]) : row[name];
    return record;
  });
  const list = Object.entries(columns).map(([name, type]) => `"${name}" ${type}`);
  return sql`jsonb_to_recordset(${JSON.stringify(records)}::text::jsonb) as (${sql.raw(list.join(', '))})`;
}

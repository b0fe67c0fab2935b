// Many rows in one round trip. They travel as one JSON value, so that the statement is the same for any number
// of them, and is built and planned once.
import { getTableColumns, getTableName, sql, type SQL } from 'drizzle-orm';
import type { PgTable } from 'drizzle-orm/pg-core';
import { builtOnce, type Statement } from './built-once.ts';
import type { Db } from './database.ts';

/** Names and their SQL types. */
type Columns = Record<string, string>;
type Values = Record<string, unknown>;

/** A part of `writeTogether`. Its rows go in at `ROWS`. */
export interface Write {
  text: string;
  json: string;
}

const ROWS = '$rows';
const BETWEEN_WRITES = ';';

const selections = new WeakMap<SQL, Statement<{ value: unknown }[]>>();

/**
 * Selects `value` once for each input, in their order. In it, `input.name` stands for an input's value, and a
 * placeholder for one of `common`. A `value` that is a constant is built only once.
 */
export async function selectForEach<Given extends Columns, Value>(
  db: Db,
  columns: Given,
  inputs: Record<keyof Given, unknown>[],
  value: SQL<Value>,
  common: Values = {},
): Promise<Value[]> {
  if (inputs.length === 0) return [];
  const select =
    selections.get(value) ??
    builtOnce(
      (one) =>
        one
          .select({ value })
          .from(withRows(`${recordsOf(columns)} with ordinality as input`, 'inputs'))
          .orderBy(sql`ordinality`),
      // The planner expects a hundred inputs, and would compile the statement for them.
      { needsSettings: true },
    );
  selections.set(value, select);
  const rows = await select(db, { ...common, inputs: jsonOf(columns, inputs) });
  return rows.map((row) => row.value as Value);
}

/** An insert for `writeTogether`. A column that no row has a value for is left to its default. */
export function insertAll<Table extends PgTable>(
  table: Table,
  rows: Table['$inferInsert'][],
  onConflict = '',
): Write | undefined {
  if (rows.length === 0) return undefined;
  const columns: Columns = {};
  const names: string[] = [];
  for (const [member, column] of Object.entries(getTableColumns(table))) {
    if (rows.every((row: Values) => (row[member] ?? null) === null)) continue;
    columns[member] = column.getSQLType();
    names.push(`"${column.name}"`);
  }
  return {
    text: `insert into "${getTableName(table)}" (${names.join(', ')}) select * from ${recordsOf(columns)} ${onConflict}`,
    json: jsonOf(columns, rows),
  };
}

const together = builtOnce(
  (db, texts) =>
    db
      .with(
        ...texts
          .split(BETWEEN_WRITES)
          .map((text, place) => db.$with(`write_${place}`, {}).as(withRows(text, String(place)))),
      )
      .select({})
      .from(sql`(values (1)) as done`),
  { needsSettings: true },
);

/** Makes several writes in one statement. None of them sees the rows of another. */
export async function writeTogether(db: Db, writes: (Write | undefined)[]): Promise<void> {
  const parts = writes.filter((write) => write !== undefined);
  if (parts.length === 0) return;
  const values = Object.fromEntries(parts.map(({ json }, place) => [place, json]));
  await together(db, values, parts.map(({ text }) => text).join(BETWEEN_WRITES));
}

function recordsOf(columns: Columns): string {
  const list = Object.entries(columns).map(([name, type]) => `"${name}" ${type}`);
  return `rows from (jsonb_to_recordset(${ROWS}::text::jsonb) as (${list.join(', ')}))`;
}

function withRows(text: string, placeholder: string): SQL {
  return sql.join(text.split(ROWS).map(sql.raw), sql`${sql.placeholder(placeholder)}`);
}

function jsonOf(columns: Columns, rows: Values[]): string {
  const names = Object.keys(columns);
  const records = rows.map((row) => {
    const record: Values = {};
    for (const name of names) {
      const value = row[name];
      // JSON.stringify is several times faster while it meets no object with a `toJSON`.
      record[name] =
        value instanceof Date ? value.toISOString() : typeof value === 'bigint' ? String(value) : value;
    }
    return record;
  });
  return JSON.stringify(records);
}

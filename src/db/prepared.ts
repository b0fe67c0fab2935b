import { is, Placeholder, sql, type Query, type SQL } from 'drizzle-orm';
import { PgDialect, type SelectedFieldsOrdered } from 'drizzle-orm/pg-core';
import type { Db as QueueDb } from 'pg-boss';
import type { Db } from './database.ts';

export type Prepared<Result> = (db: Db, values: object) => Promise<Result>;

interface Preparable<Result> {
  prepare(name: string): { execute(): Promise<Result>; getQuery(): Query };
}

/** What drizzle works out for reading a statement's rows. Both of its drivers keep it under these names. */
interface RowShape {
  fields?: SelectedFieldsOrdered;
  joinsNotNullableMap?: object;
}

/**
 * For statements on the path of every payment: built once here, and planned once on each connection.
 * Drizzle's own `prepare()` is tied to the pool, so it cannot run inside a transaction.
 * Those started together in a transaction share a round trip, and still run one by one, in that order.
 */
export function prepared<Result>(name: string, build: (db: Db) => Preparable<Result>): Prepared<Result> {
  let run: Prepared<Result> | undefined;
  return (db, values) => {
    if (!run) {
      const statement = build(db).prepare(name);
      run = runnerOf(name, statement.getQuery(), statement as RowShape);
    }
    return run(db, values);
  };
}

/** A statement's columns, in their order. */
export type Selection = Record<string, SQL>;
export type RowOf<Selected extends Selection> = { [Name in keyof Selected]: Selected[Name]['_']['type'] };

/** The same for SQL that the query builder can't express. */
export function preparedSql<Selected extends Selection>(
  name: string,
  statement: SQL,
  selection?: Selected,
): Prepared<RowOf<Selected>[]> {
  const fields = Object.entries(selection ?? {}).map(([column, field]) => ({ path: [column], field }));
  return runnerOf(name, new PgDialect().sqlToQuery(statement), { fields });
}

/** How pg-boss adds a job within our transaction. Its own drizzle adapter parses and plans the SQL each time. */
export function forQueue(db: Db): QueueDb {
  return {
    async executeSql(text, params = []) {
      const result = await db._.session
        .prepareQuery({ sql: text, params }, undefined, 'job', false)
        .execute();
      // postgres.js gives the rows, and PGlite an object that holds them.
      return Array.isArray(result) ? { rows: result } : (result as { rows: unknown[] });
    },
  };
}

/** Stands for the value of that name. */
export function slot(name: string): SQL {
  return sql`${sql.placeholder(name)}`;
}

export function slots<Name extends string>(names: readonly Name[]): Record<Name, SQL> {
  return Object.fromEntries(names.map((name) => [name, slot(name)])) as Record<Name, SQL>;
}

function runnerOf<Result>(
  name: string,
  query: Query,
  { fields, joinsNotNullableMap }: RowShape,
): Prepared<Result> {
  // Drizzle would send a slot once for each place where it stands.
  const slotNames = query.params.map((param) => (is(param, Placeholder) ? param.name : undefined));
  const firstUses = slotNames.map((slotName, at) => (slotName ? slotNames.indexOf(slotName) : at));
  const sent = [...new Set(firstUses)];
  const text = query.sql.replace(
    /\$(\d+)/g,
    (_, number: string) => `$${sent.indexOf(firstUses[Number(number) - 1] ?? -1) + 1}`,
  );

  return (db, values) => {
    const params = sent.map((at) => {
      const slotName = slotNames[at];
      if (slotName === undefined) return query.params[at];
      if (!(slotName in values)) throw new Error(`${name} was given no ${slotName}`);
      return encode(values[slotName as keyof object]);
    });
    const statement = db._.session.prepareQuery({ sql: text, params }, fields, name, true);
    return Object.assign(statement, { joinsNotNullableMap }).execute() as Promise<Result>;
  };
}

function encode(value: unknown): unknown {
  if (value === undefined || value === null) return null;
  if (value instanceof Date) return value.toISOString();
  if (typeof value === 'bigint') return String(value);
  return typeof value === 'object' ? JSON.stringify(value) : value;
}

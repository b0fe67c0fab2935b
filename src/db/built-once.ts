// Drizzle takes longer to build a statement than PostgreSQL to answer it, and ties a prepared one to a single pool or
// transaction. So these are prepared on a client of their own, which passes each call on to the caller's connection.
import { AsyncLocalStorage } from 'node:async_hooks';
import { drizzle } from 'drizzle-orm/postgres-js';
import type { Sql } from 'postgres';
import type { Db } from './database.ts';

export type Connection = Pick<Sql, 'unsafe'>;

/** Where a pool or a transaction of postgres.js keeps its connection. PGlite's have none, and prepare their own. */
export const CONNECTION = Symbol('connection');

/** `values` fill its placeholders. */
export type Statement<Result> = (db: Db, values?: Record<string, unknown>, shape?: string) => Promise<Result>;

interface Prepared<Result> {
  execute(values?: Record<string, unknown>): Promise<Result>;
}

const callers = new AsyncLocalStorage<Connection>();
const passingOn = drizzle({
  options: { parsers: {}, serializers: {} },
  unsafe: (...call: Parameters<Sql['unsafe']>) => callers.getStore()?.unsafe(...call),
} as Sql);

/**
 * For a statement on the path of every payment. One whose text varies is built once for each `shape`.
 * Outside a transaction it runs without the pool's settings, which a read by key has no need of, unless it asks.
 */
export function builtOnce<Result>(
  build: (db: Db, shape: string) => { prepare(name: string): Prepared<Result> },
  { needsSettings = false } = {},
): Statement<Result> {
  const byDb = new WeakMap<Db, Map<string, Prepared<Result>>>();
  function preparedOn(db: Db, shape: string): Prepared<Result> {
    const byShape = byDb.get(db) ?? new Map<string, Prepared<Result>>();
    // postgres.js names statements itself.
    const prepared = byShape.get(shape) ?? build(db, shape).prepare('');
    byDb.set(db, byShape.set(shape, prepared));
    return prepared;
  }
  return (db, values, shape = '') => {
    const connection = connectionOf(db, needsSettings);
    return connection
      ? callers.run(connection, () => preparedOn(passingOn, shape).execute(values))
      : preparedOn(db, shape).execute(values);
  };
}

/** A pool's `$client` sends the settings ahead. A transaction has none, since they are already in force. */
function connectionOf(
  db: Db & { [CONNECTION]?: Connection; $client?: Connection },
  needsSettings: boolean,
): Connection | undefined {
  const bare = db[CONNECTION];
  return bare && needsSettings ? (db.$client ?? bare) : bare;
}

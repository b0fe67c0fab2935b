import type { PgDatabase, PgQueryResultHKT } from 'drizzle-orm/pg-core';
import type { ConstructorOptions } from 'pg-boss';

/**
 * The pool or a transaction. The drivers disagree on what `execute()` returns and on row counts, so
 * code outside this folder reads rows from the query builder and counts changes with `returning()`.
 */
export type Db = PgDatabase<PgQueryResultHKT>;

/** Asked for where several writes must commit together. */
export type Tx = Parameters<Parameters<Db['transaction']>[0]>[0];

export interface Database {
  db: Db;
  /**
   * For the transaction that makes a request. It has connections of its own, so that a flood of requests
   * takes none from people who are confirming.
   */
  requestPool: Db;
  /** How pg-boss reaches the same database. */
  queueOptions: ConstructorOptions;
  /** `onListening` runs at the start and after each reconnect: notices sent in between are lost. */
  listen(channel: string, onNotice: (payload: string) => void, onListening: () => void): Promise<void>;
  migrate(): Promise<void>;
  close(): Promise<void>;
}

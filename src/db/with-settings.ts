import { AsyncLocalStorage } from 'node:async_hooks';
import { drizzle, type PostgresJsDatabase } from 'drizzle-orm/postgres-js';
import type { Sql, TransactionSql } from 'postgres';
import { CONNECTION } from './built-once.ts';

/** At a stricter level, what is read after waiting for a lock is from before the wait. */
const ISOLATION = "transaction_isolation = 'read committed'";

/** Drizzle does not say which connection a transaction has. */
const beginning = new AsyncLocalStorage<TransactionSql>();

/**
 * Drizzle on this pool, with these settings in force in every transaction and lone statement.
 * They travel ahead of it in the same round trip. Poolers refuse or drop start-up parameters, and postgres.js has
 * no hook for a new connection. A statement that can't run in a transaction, such as VACUUM, can't run here.
 */
export function withSettings(pool: Sql, settings: Record<string, string>): PostgresJsDatabase {
  const entries = Object.entries(settings);
  // A SELECT would take the snapshot, and the transaction could no longer ask for another isolation level.
  const inTransaction = [ISOLATION, ...entries.map(([name, value]) => `${name} = '${value}'`)]
    .map((setting) => `set local ${setting}`)
    .join('; ');
  // Without BEGIN, each SET LOCAL would put a warning in the server's log.
  const alone = [
    `set ${ISOLATION}`,
    `select from ${entries.map(([name, value]) => `set_config('${name}', '${value}', true) as ${name}`).join(', ')}`,
  ];

  function unsafe(text: string, values: never[], options?: { prepare?: boolean }): unknown {
    const query = pool.unsafe(text, values, options);
    // Sent a tick later, once Drizzle has said whether it wants the rows as arrays.
    const rows = Promise.resolve()
      .then(() => pool.batch([...alone.map((setting) => pool.unsafe(setting, [], { prepare: true })), query]))
      .then((results) => results.at(-1));
    return Object.assign(rows, { values: () => (void query.values(), rows) });
  }

  function begin(work: (tx: TransactionSql) => unknown): unknown {
    return pool.begin((tx) => {
      // If it fails, so does the transaction.
      tx.unsafe(inTransaction)
        .execute()
        .catch(() => {});
      return beginning.run(tx, work, tx);
    });
  }

  const db = drizzle({ options: pool.options, unsafe, begin } as Sql);
  const transact = db.transaction.bind(db);
  db.transaction = (work, config) =>
    transact((tx) => work(Object.assign(tx, { [CONNECTION]: beginning.getStore() })), config);
  return Object.assign(db, { [CONNECTION]: pool });
}

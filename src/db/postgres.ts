import { sql } from 'drizzle-orm';
import { migrate } from 'drizzle-orm/postgres-js/migrator';
import postgres from 'postgres';
import { packagePath } from '../values/package-path.ts';
import { readAddress, type Address } from './address.ts';
import type { Database } from './database.ts';
import { keepListening } from './listener.ts';
import { queueConnection } from './queue-connection.ts';
import { requireSessions } from './sessions.ts';
import { createSockets } from './sockets.ts';
import { withSettings } from './with-settings.ts';

/** Makes a pool, which is closed with the database. */
export type Connect = (options: postgres.Options<Record<string, postgres.PostgresType>>) => postgres.Sql;

const REQUEST_CONNECTIONS = 4;

const SETTINGS = {
  statement_timeout: '15s',
  // Compiling a statement takes longer than any of ours runs.
  jit: 'off',
  // A replica that froze mid-transaction must not hold a principal's lock for ever.
  idle_in_transaction_session_timeout: '30s',
};

/**
 * Every statement there looks up a few rows by their keys, so one plan fits all calls. It is kept while a young
 * table grows, and so must not scan a table that is small only now.
 */
const REQUEST_PLANS = { plan_cache_mode: 'force_generic_plan', enable_seqscan: 'off' };

/** Times are in seconds. */
const EVERY_CONNECTION = {
  onnotice: false,
  // Or PGDEBUG would put the values of a failed statement in the log.
  debug: false,
  connect_timeout: 5,
  keep_alive: 10,
  connection: { application_name: 'countersign' },
} as const;

const EVERY_POOL = {
  ...EVERY_CONNECTION,
  // A lost or overloaded database becomes a quick error, never a growing queue.
  queue_timeout: 5,
  query_timeout: 20,
  cancel_timeout: 5,
  // Before a firewall forgets the connection, and so that a pooler can give its session to another replica.
  idle_timeout: 20,
  // Queries fail at once between reconnects, and the default pause grows to 20 seconds.
  backoff: () => 0.5 + Math.random() / 2,
};

export function openPostgres(url: string, poolSize = 10, environment = process.env): Database {
  const address = readAddress(url, environment);
  const sockets = createSockets();
  const closing = new AbortController();
  const pools: postgres.Sql[] = [];
  const connect: Connect = (options) => {
    const pool = postgres(address.url, { ...EVERY_POOL, ssl: address.ssl, socket: sockets.open, ...options });
    pools.push(pool);
    return pool;
  };

  return {
    db: withSettings(connect({ max: poolSize }), SETTINGS),
    requestPool: withSettings(connect({ max: REQUEST_CONNECTIONS }), { ...SETTINGS, ...REQUEST_PLANS }),
    queueOptions: { db: queueConnection(connect) },
    requireSessions: () => requireSessions(connect),
    // All connections take one path. If the listener's went silent, no other is left to find that out for itself.
    listen: (channel, onNotice, onListening) =>
      keepListening(connect, {
        channel,
        onNotice,
        onListening,
        onSilence: sockets.dropAll,
        signal: closing.signal,
      }),
    migrate: () => migrateAlone(address),
    async close() {
      closing.abort();
      await Promise.all(pools.map((pool) => pool.end({ timeout: 5 })));
    },
  };
}

/** Drizzle's migrator takes no lock. This one ends with the transaction, so no pooler can keep it. */
async function migrateAlone({ url, ssl }: Address): Promise<void> {
  const session = postgres(url, { ...EVERY_CONNECTION, ssl, max: 1 });
  const { idle_in_transaction_session_timeout } = SETTINGS;
  try {
    await withSettings(session, { idle_in_transaction_session_timeout }).transaction(async (tx) => {
      await tx.execute(sql`select pg_advisory_xact_lock(hashtextextended('countersign migrations', 0))`);
      // Opening a table is what makes a session notice the schemas that were made while it waited.
      await tx.execute(sql`select from pg_namespace limit 0`);
      await migrate(tx, { migrationsFolder: packagePath('drizzle') });
    });
  } finally {
    await session.end({ timeout: 5 });
  }
}

import { drizzle } from 'drizzle-orm/postgres-js';
import { migrate } from 'drizzle-orm/postgres-js/migrator';
import postgres from 'postgres';
import { packagePath } from '../values/package-path.ts';
import type { Database } from './database.ts';

const ignoreNotice = (): void => {};

const REQUEST_CONNECTIONS = 4;

/**
 * Every statement there looks up a few rows by their keys, so one plan fits all calls. It is kept while a young
 * table grows, and so must not scan a table that is small only now.
 */
const REQUEST_PLANS = { plan_cache_mode: 'force_generic_plan', enable_seqscan: 'off' };

function connect(url: string, max: number, settings = {}): postgres.Sql {
  return postgres(url, {
    max,
    onnotice: ignoreNotice,
    // In seconds. A lost or overloaded database becomes a quick error, never a growing queue.
    connect_timeout: 5,
    queue_timeout: 5,
    query_timeout: 20,
    // Queries fail at once between reconnects, and the default pause grows to 20 seconds.
    backoff: () => 0.5 + Math.random() / 2,
    // Only this tells the idle LISTEN connection that the database's host has vanished.
    keep_alive: 10,
    connection: {
      application_name: 'countersign',
      statement_timeout: 15_000,
      // At a stricter level, what is read after waiting for a lock is from before the wait.
      default_transaction_isolation: 'read committed',
      // Compiling a statement takes longer than any of ours runs.
      jit: 'off',
      // A replica that froze mid-transaction must not hold a principal's lock for ever.
      idle_in_transaction_session_timeout: 30_000,
      ...settings,
    },
  });
}

export function openPostgres(url: string, poolSize = 10): Database {
  const [client, requestPool] = [connect(url, poolSize), connect(url, REQUEST_CONNECTIONS, REQUEST_PLANS)];
  return {
    db: drizzle(client),
    requestPool: drizzle(requestPool),
    queueOptions: { connectionString: url, max: 3, application_name: 'countersign jobs' },
    async listen(channel, onNotice, onListening) {
      await client.listen(channel, onNotice, onListening);
    },
    migrate: () => migrateAlone(url),
    async close() {
      await Promise.all([client.end({ timeout: 5 }), requestPool.end({ timeout: 5 })]);
    },
  };
}

/** Drizzle's migrator takes no lock. This one is held by the session, so it ends with the connection. */
async function migrateAlone(url: string): Promise<void> {
  const session = postgres(url, { max: 1, max_lifetime: null, connect_timeout: 5, onnotice: ignoreNotice });
  try {
    await session`select pg_advisory_lock(hashtextextended('countersign migrations', 0))`;
    await migrate(drizzle(session), { migrationsFolder: packagePath('drizzle') });
  } finally {
    await session.end();
  }
}

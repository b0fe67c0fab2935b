import { setTimeout as sleep } from 'node:timers/promises';
import postgres from 'postgres';
import { startDatabaseRelay } from '../../test/support/database-relay.ts';
import { startPostgres } from '../../test/support/postgres.ts';

/** PostgreSQL with durable commits, behind one address that outlives a failover. */
export interface ChaosDatabase {
  url: string;
  crash(): Promise<void>;
  silence(): void;
  /** Whether a transaction that began before this time is still open, and so may still hold locks. */
  hasTransactionFrom(time: Date): Promise<boolean>;
  /** Attaches a synchronous standby, and gives the function that kills the primary and promotes the standby. */
  prepareFailover(): Promise<() => Promise<void>>;
  stop(): Promise<void>;
}

export async function startDatabase(): Promise<ChaosDatabase> {
  let primary = await startPostgres({ durable: true });
  const relay = await startDatabaseRelay(primary.url);

  return {
    url: relay.url,
    crash: () => primary.restart('immediate'),
    silence: () => relay.silence(),
    async hasTransactionFrom(time) {
      const sql = postgres(primary.url, { max: 1 });
      const open = sql`select from pg_stat_activity where backend_type = 'client backend' and xact_start < ${time}`;
      return (await open.finally(() => sql.end())).length > 0;
    },
    async prepareFailover() {
      const standby = await startPostgres({ durable: true, standbyOf: primary.url });
      await makeSynchronous(primary.url);
      return async () => {
        // A host that dies closes no connection.
        relay.silence();
        await primary.halt('immediate');
        relay.redirect(standby.url);
        await primary.stop();
        await standby.promote();
        primary = standby;
      };
    },
    async stop() {
      await relay.close();
      await primary.stop();
    },
  };
}

async function makeSynchronous(primaryUrl: string): Promise<void> {
  const sql = postgres(primaryUrl, { max: 1 });
  try {
    await sql`alter system set synchronous_standby_names = '*'`;
    await sql`select pg_reload_conf()`;
    const isInStep = async () =>
      (await sql`select from pg_stat_replication where sync_state = 'sync' and state = 'streaming'`).length >
      0;
    while (!(await isInStep())) await sleep(100);
    // Returns once the standby has this commit, and so every earlier one.
    await sql`select pg_logical_emit_message(true, 'chaos', '')`;
  } finally {
    await sql.end();
  }
}

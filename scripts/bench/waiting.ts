import { setTimeout as sleep } from 'node:timers/promises';
import type { Figure, Rig } from './rig.ts';
import { watch } from './usage.ts';
import { releaseAll, startWaiters } from './waiters.ts';

const WAITERS = 10_000;
const IDLE_SECONDS = 8;
/** For the sealer and the job queue to finish with what came before. */
const SETTLE_MS = 1500;

export async function measureWaiting(rig: Rig): Promise<Figure[]> {
  const without = await idleStatements(rig);

  const starting = startWaiters(rig, WAITERS);
  const idling = starting.then(() => idleStatements(rig));
  const { peakMb } = await watch(rig.spare.pid, idling);
  const withWaiters = await idling;
  await releaseAll(await starting);

  const idle = `Statements in ${IDLE_SECONDS} idle seconds`;
  return [
    { key: 'waiting_mb', label: `${WAITERS} waiting calls, MB resident`, value: peakMb, atMost: 500 },
    { key: 'idle_statements', label: `${idle}, with no waiting call`, value: without },
    { key: 'waiting_statements', label: `${idle}, with ${WAITERS}`, value: withWaiters },
    {
      key: 'statements_per_waiter',
      label: 'The difference, for each waiting call',
      value: (withWaiters - without) / WAITERS,
      // Not 0, because the queue's upkeep falls into one window or the other.
      atMost: 0.1,
    },
  ];
}

/** Of both replicas, which poll for jobs and for events to seal. */
async function idleStatements({ sql }: Rig): Promise<number> {
  await sql`create extension if not exists pg_stat_statements`;
  await sql`alter system set pg_stat_statements.track = 'top'`;
  await sql`select pg_reload_conf()`;
  await sleep(SETTLE_MS);
  await sql`select pg_stat_statements_reset()`;
  await sleep(IDLE_SECONDS * 1000);
  const [{ calls }] = await sql<[{ calls: number }]>`select sum(calls)::int as calls from pg_stat_statements`;
  await sql`alter system set pg_stat_statements.track = 'none'`;
  await sql`select pg_reload_conf()`;
  return calls;
}

import { eq, sql } from 'drizzle-orm';
import { boolean, pgTable, serial, text } from 'drizzle-orm/pg-core';
import type { Core } from '../../src/authorizations/core.ts';
import { builtOnce } from '../../src/db/built-once.ts';
import { instant } from '../../src/db/columns.ts';
import type { Db } from '../../src/db/database.ts';
import type { JobName, Jobs } from '../../src/db/jobs.ts';
import { HANDLERS } from '../../src/jobs/handlers.ts';
import { addSeconds, type Clock } from '../../src/values/clock.ts';

export const JOB_TABLE = [
  `create table model_jobs (
     id serial primary key, name text, authorization_id text, due_at timestamptz, started boolean)`,
  // Like the real queues, it keeps one waiting job for each record.
  `create unique index on model_jobs (name, authorization_id) where not started`,
];

const jobs = pgTable('model_jobs', {
  id: serial().primaryKey(),
  name: text().$type<JobName>().notNull(),
  authorizationId: text('authorization_id').notNull(),
  dueAt: instant('due_at').notNull(),
  started: boolean().notNull(),
});

const given = sql.placeholder;
const add = builtOnce((db) =>
  db
    .insert(jobs)
    .values({ name: given('name'), authorizationId: given('id'), dueAt: given('dueAt'), started: false })
    .onConflictDoNothing(),
);
const readDue = builtOnce((db) =>
  db
    .select()
    .from(jobs)
    .where(sql`${jobs.dueAt} <= ${given('now')}`)
    .orderBy(jobs.id),
);
const start = builtOnce((db) =>
  db
    .update(jobs)
    .set({ started: true })
    .where(eq(jobs.id, given('id'))),
);
const remove = builtOnce((db) => db.delete(jobs).where(eq(jobs.id, given('id'))));

/** Stands in for pg-boss, whose delays follow the database's clock. */
export function createJobs(clock: Clock): Jobs {
  return {
    async enqueue(db, name, id, delaySeconds) {
      await add(db, { name, id, dueAt: addSeconds(clock(), delaySeconds) });
    },
  };
}

export function dueJobs(db: Db, now: Date) {
  return readDue(db, { now: now.toISOString() });
}

/** A job stays due until a run of it ends well, so it is retried, and may run twice at once. */
export async function runJob(core: Core, { id, name, authorizationId }: typeof jobs.$inferSelect) {
  await start(core.db, { id });
  await HANDLERS[name](core, authorizationId);
  await remove(core.db, { id });
}

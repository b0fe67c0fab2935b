import { eq, lte } from 'drizzle-orm';
import { boolean, pgTable, serial, text } from 'drizzle-orm/pg-core';
import type { Core } from '../../src/authorizations/core.ts';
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

/** Stands in for pg-boss, whose delays follow the database's clock. */
export function createJobs(clock: Clock): Jobs {
  return {
    async enqueue(db, name, authorizationId, delaySeconds) {
      const job = { name, authorizationId, dueAt: addSeconds(clock(), delaySeconds), started: false };
      await db.insert(jobs).values(job).onConflictDoNothing();
    },
  };
}

export function dueJobs(db: Db, now: Date) {
  return db.select().from(jobs).where(lte(jobs.dueAt, now)).orderBy(jobs.id);
}

/** A job stays due until a run of it ends well, so it is retried, and may run twice at once. */
export async function runJob(core: Core, { id, name, authorizationId }: typeof jobs.$inferSelect) {
  await core.db.update(jobs).set({ started: true }).where(eq(jobs.id, id));
  await HANDLERS[name](core, authorizationId);
  await core.db.delete(jobs).where(eq(jobs.id, id));
}

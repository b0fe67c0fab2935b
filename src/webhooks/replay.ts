// Every message is built from records that are never deleted, so any can be sent again, also one that was never sent.
import { count, sql, type SQL } from 'drizzle-orm';
import type { Core } from '../authorizations/core.ts';
import { APPROVAL_SUFFIX } from '../authorizations/telling.ts';
import type { Db } from '../db/database.ts';

/** A page at a time, so that a year's messages neither flood the receiver nor keep today's waiting. */
const PAGE_SIZE = 100;
const SECONDS_BETWEEN_PAGES = 5;

const SOURCES = {
  undelivered: sql`(select id, since as at from undelivered_webhooks)`,
  // An approval that has been given or has lapsed is left out: its message would call an approver to nothing.
  history: sql`(
    select id, finished_at as at from authorizations where finished_at is not null
    union all select id, recorded_at from adjustments
    union all select id || ${APPROVAL_SUFFIX}::text, signed_at from authorizations
      where status = 'awaiting_approval' and source_account_id is not null and run_id is null)`,
};

/** The messages of a span of time, without its end. What is left of it is the subject of the job. */
export interface Replay {
  source: keyof typeof SOURCES;
  /** ISO times. */
  start: string;
  end: string;
  /** Of the messages at exactly `start`, the last that has been queued. */
  afterId?: string;
}

function messagesOf({ source, start, end, afterId = '' }: Replay): SQL {
  return sql`${SOURCES[source]} as message
    where (at, id) > (${start}::timestamptz, ${afterId}::text) and at < ${end}::timestamptz`;
}

export async function countMessages(db: Db, replay: Replay): Promise<number> {
  const [row] = await db.select({ messages: count() }).from(messagesOf(replay));
  return row?.messages ?? 0;
}

export function scheduleReplay({ jobs }: Core, db: Db, replay: Replay, delaySeconds = 0): Promise<void> {
  return jobs.enqueue(db, 'webhook-catch-up', JSON.stringify(replay), delaySeconds);
}

/** The job. It queues the oldest page, and itself for the rest. */
export async function continueReplay(core: Core, subject: string): Promise<void> {
  const replay = JSON.parse(subject) as Replay;
  await core.db.transaction(async (tx) => {
    const page = await tx
      .select({ id: sql<string>`id`, at: sql`at`.mapWith((time: string) => new Date(time)) })
      .from(messagesOf(replay))
      .orderBy(sql`at, id`)
      .limit(PAGE_SIZE);
    await Promise.all(page.map(({ id }) => core.jobs.enqueue(tx, 'webhook', id, 0)));
    const last = page[PAGE_SIZE - 1];
    if (!last) return;
    const rest = { ...replay, start: last.at.toISOString(), afterId: last.id };
    await scheduleReplay(core, tx, rest, SECONDS_BETWEEN_PAGES);
  });
}

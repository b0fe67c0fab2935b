import { and, count, eq, lte, max, min, or, sql } from 'drizzle-orm';
import { SYSTEM } from '../audit/events.ts';
import { recordAndNotify, type Digest } from '../audit/notifications.ts';
import { builtOnce } from '../db/built-once.ts';
import { insertAll, writeTogether, type Write } from '../db/bulk.ts';
import type { Db, Tx } from '../db/database.ts';
import { HOUR_SECONDS, MINUTE_SECONDS, secondsBetween } from '../values/clock.ts';
import { groupBy } from '../values/groups.ts';
import { decimalAmount } from '../values/money.ts';
import { totalsOf } from '../values/totals.ts';
import type { Core } from './core.ts';
import { AWAITS_RELEASE, STILL_OPEN } from './expressions.ts';
import { AUTHORIZATION, authorizations, digestItems, type Authorization } from './tables.ts';
import type { RunTerms } from './terms.ts';

/** A mail waits until nothing has been added to it for this long. */
const QUIET_SECONDS: Record<Digest, number> = {
  unopened: 2 * MINUTE_SECONDS,
  held: 3,
  flagged: MINUTE_SECONDS,
  'not-paid': 3,
};
/** A burst that never pauses is still told of. */
const MAX_WAIT_SECONDS = 15 * MINUTE_SECONDS;
const RUN_QUIET_SECONDS = 2 * MINUTE_SECONDS;
const RUN_MAX_WAIT_SECONDS = HOUR_SECONDS;
/** So that a run's mail goes soon after the bank's last answer. */
const RECHECK_SECONDS = 15;
const MAX_LISTED = 20;

/** A digest's event names only its first records, so a run's also keeps the sums of them all. */
export interface RunDigest {
  id: string;
  causes: (Pick<Authorization, 'reason' | 'heldFor'> & Pick<RunTerms, 'count' | 'totals'>)[];
}

export async function addToDigest(core: Core, tx: Tx, kind: Digest, records: Authorization[]): Promise<void> {
  if (!core.mailer || records.length === 0) return;
  const items = records.map(({ id, principalId }) => ({
    authorizationId: id,
    kind,
    principalId,
    at: core.clock(),
  }));
  await writeTogether(tx, [insertAll(digestItems, items, 'on conflict do nothing')]);
  for (const subjectId of new Set(records.map((record) => subjectOf(kind, record))))
    await core.jobs.enqueue(tx, 'digest', subjectId, QUIET_SECONDS[kind]);
}

/** The write that has new company payments mailed to their payer, unless somebody opens them. The sweep finds them. */
export function remindersOf({ mailer }: Core, records: Authorization[]): Write | undefined {
  const items = records
    .filter(({ sourceAccountId, runId }) => mailer && sourceAccountId && !runId)
    .map(({ id, principalId, createdAt }) => ({
      authorizationId: id,
      kind: 'unopened' as const,
      principalId,
      at: createdAt,
    }));
  return insertAll(digestItems, items);
}

const deleteReminder = builtOnce(
  (db) =>
    db
      .delete(digestItems)
      .where(and(eq(digestItems.authorizationId, sql.placeholder('id')), eq(digestItems.kind, 'unopened'))),
  { needsSettings: true },
);

export async function noteOpened(db: Db, { id, sourceAccountId }: Authorization): Promise<void> {
  if (sourceAccountId) await deleteReminder(db, { id });
}

export async function scheduleDigests({ db, jobs }: Core): Promise<void> {
  const digests = await db
    .selectDistinct({
      kind: digestItems.kind,
      principalId: digestItems.principalId,
      runId: authorizations.runId,
    })
    .from(digestItems)
    .innerJoin(authorizations, eq(authorizations.id, digestItems.authorizationId));
  for (const digest of digests) await jobs.enqueue(db, 'digest', subjectOf(digest.kind, digest), 0);
}

/** The lines of a run gather apart from the person's other records. */
function subjectOf(
  kind: Digest,
  { principalId, runId }: Pick<Authorization, 'principalId' | 'runId'>,
): string {
  return [kind, principalId, runId].filter(Boolean).join(' ');
}

/** Turns what has gathered for one person, or one run, into one audited mail, or waits on if more may come. */
export function closeDigest(core: Core, subjectId: string): Promise<void> {
  const [kind, principalId, runId] = subjectId.split(' ') as [Digest, string, string?];
  const isItem = and(
    eq(digestItems.principalId, principalId),
    eq(digestItems.kind, kind),
    sql`(select run_id from authorizations where id = authorization_id) is not distinct from ${runId ?? null}`,
  );
  return core.db.transaction(async (tx) => {
    const now = core.clock();
    const [span] = await tx
      .select({ first: min(digestItems.at), last: max(digestItems.at) })
      .from(digestItems)
      .where(isItem);
    if (!span?.first || !span.last) return;
    const { quiet, longest } = await patienceFor(tx, kind, runId, now);
    const secondsLeft = Math.min(
      quiet - secondsBetween(span.last, now),
      longest - secondsBetween(span.first, now),
    );
    if (secondsLeft > 0)
      return core.jobs.enqueue(tx, 'digest', subjectId, Math.min(Math.ceil(secondsLeft), RECHECK_SECONDS));

    const taken = tx
      .$with('taken')
      .as(tx.delete(digestItems).where(isItem).returning({ id: digestItems.authorizationId }));
    const { id, status, reason, heldFor, sourceAccountId, amountMinor, currency, createdAt } = authorizations;
    const { isBookedLate } = AUTHORIZATION;
    const rows = await tx
      .with(taken)
      .select({ id, status, reason, heldFor, sourceAccountId, amountMinor, currency, isBookedLate })
      .from(taken)
      .innerJoin(authorizations, eq(id, taken.id))
      .orderBy(createdAt);
    const current = rows.filter(
      (row) =>
        ({
          unopened: row.status === 'pending',
          held: row.heldFor,
          flagged: row.status === 'processing',
          'not-paid': !row.isBookedLate,
        })[kind],
    );
    if (current.length === 0) return;
    const data = {
      kind,
      count: current.length,
      ids: current.slice(0, MAX_LISTED).map((row) => row.id),
      for_operators: kind !== 'unopened' && current.some((row) => row.sourceAccountId),
      of_run: runId && ({ id: runId, causes: byCause(current) } satisfies RunDigest),
    };
    await recordAndNotify(core, tx, { at: now, type: 'digest', principalId, actor: SYSTEM, data });
  });
}

/** More lines may follow while a run is open, and most of all while the bank has yet to answer for some. */
async function patienceFor(
  db: Db,
  kind: Digest,
  runId: string | undefined,
  now: Date,
): Promise<{ quiet: number; longest: number }> {
  const usual = { quiet: QUIET_SECONDS[kind], longest: MAX_WAIT_SECONDS };
  // Flagged lines are under way themselves, and nobody must pay them again in the meantime.
  if (!runId || kind === 'flagged') return usual;
  const isUnderWay = or(
    eq(authorizations.status, 'processing'),
    and(AWAITS_RELEASE, lte(authorizations.dueAt, now)),
  );
  const [lines] = await db
    .select({ open: count(), underWay: sql`count(*) filter (where ${isUnderWay})`.mapWith(Number) })
    .from(authorizations)
    .where(and(eq(authorizations.runId, runId), STILL_OPEN));
  if (!lines?.open) return usual;
  return { quiet: lines.underWay > 0 ? Infinity : RUN_QUIET_SECONDS, longest: RUN_MAX_WAIT_SECONDS };
}

function byCause(
  lines: Pick<Authorization, 'reason' | 'heldFor' | 'amountMinor' | 'currency'>[],
): RunDigest['causes'] {
  return [...groupBy(lines, ({ reason, heldFor }) => reason ?? heldFor).values()].map((group) => ({
    reason: group[0]?.reason ?? null,
    heldFor: group[0]?.heldFor ?? null,
    count: group.length,
    totals: totalsOf(
      group.map((line) => ({ minor: line.amountMinor ?? 0n, currency: line.currency ?? '' })),
    ).map((total) => ({ amount: decimalAmount(total), currency: total.currency })),
  }));
}

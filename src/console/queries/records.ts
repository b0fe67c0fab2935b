import { and, asc, desc, eq, gt, isNotNull, isNull, lt, not, or, sql } from 'drizzle-orm';
import { IS_NO_LINE, STAYS_PAID } from '../../authorizations/expressions.ts';
import {
  AUTHORIZATION,
  authorizations as records,
  revocations,
  type Authorization,
} from '../../authorizations/tables.ts';
import type { Db } from '../../db/database.ts';
import { pageOfRecords } from '../../search/page.ts';
import { addSeconds, MINUTE_SECONDS } from '../../values/clock.ts';

/** A run is approved as one. */
export function waitingApprovals(db: Db, now: Date, limit: number): Promise<Authorization[]> {
  return db
    .select(AUTHORIZATION)
    .from(records)
    .where(and(eq(records.status, 'awaiting_approval'), IS_NO_LINE, gt(records.expiresAt, now)))
    .orderBy(asc(records.expiresAt))
    .limit(limit);
}

/** Of one account or of all, longest due first. */
export function heldPayments(db: Db, limit: number, accountId?: string): Promise<Authorization[]> {
  return db
    .select(AUTHORIZATION)
    .from(records)
    .where(
      and(
        isNotNull(records.heldFor),
        accountId === undefined ? undefined : eq(records.sourceAccountId, accountId),
      ),
    )
    .orderBy(asc(records.dueAt))
    .limit(limit);
}

/** Newest first. Each identity is read in the order of its index, so that its scheduled payments are not all sorted. */
export async function latestRecordsOf(
  db: Db,
  principalIds: string[],
  limit: number,
): Promise<Authorization[]> {
  const pages = await Promise.all(
    principalIds.map((id) =>
      pageOfRecords(
        db,
        { where: and(eq(records.principalId, id), IS_NO_LINE), time: 'createdAt' },
        undefined,
        limit,
      ),
    ),
  );
  return pages
    .flatMap(({ items }) => items)
    .toSorted((a, b) => b.createdAt.getTime() - a.createdAt.getTime())
    .slice(0, limit);
}

/** By anyone, without those that the bank returned in full. */
export function latestPaidTo(db: Db, payeeAccount: string, limit: number): Promise<Authorization[]> {
  return db
    .select(AUTHORIZATION)
    .from(records)
    .where(and(eq(records.payeeAccount, payeeAccount), STAYS_PAID))
    .orderBy(desc(records.finishedAt))
    .limit(limit);
}

/**
 * Flagged ones first. A payment that the provider has accepted needs nobody until it is flagged. Company payments go
 * out by the thousand with nobody watching, so each gets a minute for its answer and its first look-ups. One in
 * a file has no answer to wait for, so it counts only once it is flagged.
 */
export function unknownOutcomes(db: Db, now: Date, limit: number): Promise<Authorization[]> {
  const hadItsTime = or(
    isNull(records.sourceAccountId),
    lt(records.processingAt, addSeconds(now, -MINUTE_SECONDS)),
  );
  return db
    .select(AUTHORIZATION)
    .from(records)
    .where(
      and(
        eq(records.status, 'processing'),
        or(and(isNull(records.statement), not(records.byFile), hadItsTime), isNotNull(records.flaggedAt)),
      ),
    )
    .orderBy(sql`${records.flaggedAt} nulls last`, asc(records.processingAt))
    .limit(limit);
}

export function owedRevocations(db: Db, limit: number): Promise<(typeof revocations.$inferSelect)[]> {
  return db.select().from(revocations).orderBy(asc(revocations.owedSince)).limit(limit);
}

import { and, asc, count, eq, exists, isNull, notExists, sql } from 'drizzle-orm';
import { AWAITS_RELEASE } from '../../authorizations/expressions.ts';
import { authorizations as records, columnsNamed, type Authorization } from '../../authorizations/tables.ts';
import { bankFiles, fileDownloads } from '../../books/tables.ts';
import type { Db } from '../../db/database.ts';
import type { Money } from '../../values/money.ts';

export interface WaitingDay extends Money {
  accountId: string;
  /** Null for payments that were to go as soon as they were signed. */
  day: string | null;
  payments: number;
}

export type UndownloadedFile = Pick<
  typeof bankFiles.$inferSelect,
  'id' | 'accountId' | 'count' | 'totals' | 'madeAt'
>;

/** What waits for a payment file, of one account or of all. A held payment waits for an operator instead. */
export function waitingByDay(db: Db, accountId?: string): Promise<WaitingDay[]> {
  const ofAccount = accountId === undefined ? undefined : eq(records.sourceAccountId, accountId);
  return db
    .select({
      accountId: sql<string>`${records.sourceAccountId}`,
      day: records.executeOn,
      currency: sql<string>`${records.currency}`,
      minor: sql`sum(${records.amountMinor})`.mapWith(BigInt),
      payments: count(),
    })
    .from(records)
    .where(and(AWAITS_RELEASE, records.byFile, ofAccount))
    .groupBy(records.sourceAccountId, records.executeOn, records.currency)
    .orderBy(sql`${records.executeOn} nulls first`, asc(records.currency));
}

/** Files that nobody has downloaded and that still hold an open payment, oldest first. */
export function undownloadedFiles(db: Db): Promise<UndownloadedFile[]> {
  const { id, accountId, totals, madeAt, voidedAt } = bankFiles;
  const downloads = db
    .select({ one: sql`1` })
    .from(fileDownloads)
    .where(eq(fileDownloads.fileId, id));
  const openPayments = db
    .select({ one: sql`1` })
    .from(records)
    .where(and(eq(records.fileId, id), isNull(records.finishedAt)));
  return db
    .select({ id, accountId, count: bankFiles.count, totals, madeAt })
    .from(bankFiles)
    .where(and(isNull(voidedAt), notExists(downloads), exists(openPayments)))
    .orderBy(asc(madeAt));
}

const STANDING = columnsNamed(
  'id',
  'status',
  'heldFor',
  'isBookedLate',
  'amountMinor',
  'currency',
  'adjustedMinor',
  'returnedMinor',
  'approvedAt',
  'flaggedAt',
  'resendsStoppedAt',
  'dueAt',
);
export type Standing = Pick<Authorization, keyof typeof STANDING>;

/** Enough to sort and add up a file's payments, which can be thousands. */
export function standingsIn(db: Db, fileId: string): Promise<Standing[]> {
  return db.select(STANDING).from(records).where(eq(records.fileId, fileId));
}

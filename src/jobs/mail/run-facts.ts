import { and, count, eq, sql, type SQL } from 'drizzle-orm';
import { termsAsSigned } from '../../authorizations/run-summary.ts';
import { bookedLateIn, talliesOfRun } from '../../authorizations/runs.ts';
import { STILL_OPEN } from '../../authorizations/expressions.ts';
import { authorizations as records } from '../../authorizations/tables.ts';
import { totalsIn, type Run } from '../../authorizations/terms.ts';
import type { Notification } from '../../audit/notifications.ts';
import type { Db } from '../../db/database.ts';
import { counted } from '../../values/counted.ts';
import type { Money } from '../../values/money.ts';
import { displayTotals } from '../../values/totals.ts';

/** The lines that a mail is about: those that were approved, those that ended with the run, or those still open. */
export async function runFacts(db: Db, notification: Notification, run: Run): Promise<object> {
  const common = { isRun: true, from: run.terms.from_account.name };
  if (notification !== 'approved') {
    const which = run.reason ? eq(records.reason, run.reason) : STILL_OPEN;
    const isBookedLate = bookedLateIn(await talliesOfRun(db, run.id)) > 0;
    return { ...common, isBookedLate, payments: await linesInWords(db, run, which) };
  }
  const approved = await termsAsSigned(db, run.id, 'approved');
  return {
    ...common,
    payments: paymentsInWords(approved.count, totalsIn(approved)),
    rejected: await linesInWords(db, run, eq(records.reason, 'rejected_by_approver')),
  };
}

export function paymentsInWords(number: number, amounts: Money[]): string {
  return `${counted(number, 'payment')} for ${displayTotals(amounts)}`;
}

async function linesInWords(db: Db, { id }: Run, which: SQL): Promise<string | undefined> {
  const sums = await db
    .select({
      currency: sql<string>`${records.currency}`,
      minor: sql`sum(${records.amountMinor})::text`.mapWith(BigInt),
      lines: count(),
    })
    .from(records)
    .where(and(eq(records.runId, id), which))
    .groupBy(records.currency)
    .orderBy(records.currency);
  const number = sums.reduce((sum, { lines }) => sum + lines, 0);
  return number > 0 ? paymentsInWords(number, sums) : undefined;
}

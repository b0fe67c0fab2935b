// What the statements say of a period.
import { and, between, eq, isNotNull, sql } from 'drizzle-orm';
import { sumOf } from '../values/totals.ts';
import { bankEntries, bankStatements } from '../books/tables.ts';
import type { Db } from '../db/database.ts';
import { addDays } from '../values/calendar-date.ts';
import { gapsIn, inOrder, type StatementSpan } from './coverage.ts';
import type { Period } from './period.ts';

/** Of one account in one currency. */
export interface BankSide {
  accountId: string;
  currency: string;
  /** Unknown if no statement covers the period's first or last day. */
  opening: bigint | undefined;
  closing: bigint | undefined;
  debits: bigint;
  credits: bigint;
  gaps: Period[];
}

/** Empty for an account with no camt.053 at all, and no entry in the period. */
export async function bankSidesOf(db: Db, accountId: string, period: Period): Promise<BankSide[]> {
  const statements = await statementsOf(db, accountId);
  const touching = statements.filter(({ first, last }) => first <= period.last && last >= period.first);
  const edges = [period, ...touching].flatMap(({ first, last }) => [first, last]).toSorted();
  const days = await db
    .select({
      day: bankEntries.day,
      currency: bankEntries.currency,
      debits: sql`coalesce(sum(amount_minor) filter (where is_debit), 0)`.mapWith(BigInt),
      credits: sql`coalesce(sum(amount_minor) filter (where not is_debit), 0)`.mapWith(BigInt),
    })
    .from(bankEntries)
    .where(
      and(
        eq(bankEntries.accountId, accountId),
        between(bankEntries.day, edges[0] ?? period.first, edges.at(-1) ?? period.last),
        isNotNull(bankEntries.movement),
      ),
    )
    .groupBy(bankEntries.day, bankEntries.currency);

  return [...new Set([...statements, ...days].map(({ currency }) => currency))].map((currency) => {
    const sum = (side: 'debits' | 'credits', { first, last }: Period): bigint =>
      sumOf(
        days
          .filter((one) => one.currency === currency && one.day >= first && one.day <= last)
          .map((one) => one[side]),
      );
    const change = (first: string, last: string): bigint =>
      sum('credits', { first, last }) - sum('debits', { first, last });

    const own = inOrder(statements.filter((statement) => statement.currency === currency));
    const gaps = gapsIn(period, own);
    // A statement may reach beyond the period, so its entries lead from its balance to the period's.
    const head = gaps[0]?.first === period.first ? undefined : own.find(({ last }) => last >= period.first);
    const tail =
      gaps.at(-1)?.last === period.last
        ? undefined
        : own
            .filter(({ first }) => first <= period.last)
            .toSorted((a, b) => a.last.localeCompare(b.last))
            .at(-1);
    return {
      accountId,
      currency,
      opening:
        !head || head.opening === null
          ? undefined
          : head.opening + change(head.first, addDays(period.first, -1)),
      closing:
        !tail || tail.closing === null
          ? undefined
          : tail.closing - change(addDays(period.last, 1), tail.last),
      debits: sum('debits', period),
      credits: sum('credits', period),
      gaps,
    };
  });
}

/** Only a camt.053 is the bank's last word on its days. One that was imported twice counts once. */
function statementsOf(db: Db, accountId: string): Promise<(StatementSpan & { currency: string })[]> {
  const { fromDay, toDay, currency } = bankStatements;
  return db
    .selectDistinct({
      first: sql<string>`${fromDay}::text`,
      last: sql<string>`${toDay}::text`,
      currency: sql<string>`${currency}`,
      sequence: bankStatements.sequence,
      opening: bankStatements.openingMinor,
      closing: bankStatements.closingMinor,
    })
    .from(bankStatements)
    .where(
      and(
        eq(bankStatements.accountId, accountId),
        eq(bankStatements.message, 'camt.053'),
        ...[fromDay, toDay, currency].map((column) => isNotNull(column)),
      ),
    );
}

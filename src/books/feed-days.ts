// Which days of each account's transaction list are still to be imported.
import { and, eq, like, min, sql } from 'drizzle-orm';
import { SYSTEM } from '../audit/events.ts';
import type { Core } from '../authorizations/core.ts';
import { authorizations } from '../authorizations/tables.ts';
import type { AccountPolicy } from '../policy/policy.ts';
import { findRail } from '../providers/choose.ts';
import { addDays } from '../values/calendar-date.ts';
import { addSeconds, HOUR_SECONDS } from '../values/clock.ts';
import { dayIn } from '../values/time-zone.ts';
import { bankImports, bankStatements } from './tables.ts';

/** A bank may list a booking a little after its time. */
const SETTLING_SECONDS = HOUR_SECONDS;
/** Starts the name of each statement that was fetched. */
export const FETCHED = 'Transaction list of ';

/** `db` may be a transaction. */
export type Books = Pick<Core, 'db' | 'policy' | 'clock' | 'providers'>;

/** Days in a row that have ended, and are not imported. */
export interface MissingDays {
  accountId: string;
  first: string;
  last: string;
  /** They are more than the latest day, which has had no time to fail yet. */
  isBehind: boolean;
  /** False until the account's list has one day, from which all later ones count. */
  hasBegun: boolean;
}

export async function allMissingDays(books: Books): Promise<MissingDays[]> {
  const missing = [];
  for (const account of books.policy.accounts.values())
    missing.push(...(await missingDaysOf(books, account)));
  return missing;
}

/** Oldest first. The list begins on the day of the account's first payment, or else yesterday. */
export async function missingDaysOf(books: Books, account: AccountPolicy): Promise<MissingDays[]> {
  const { id: accountId, time_zone: zone } = account.source;
  if (!findRail(books.providers, account.provider)?.transactions) return [];
  const lastEnded = addDays(dayIn(zone, addSeconds(books.clock(), -SETTLING_SECONDS)), -1);
  const fetched = await fetchedDays(books, accountId);
  const daysFrom = (first: string, last: string): MissingDays[] =>
    first <= last
      ? [{ accountId, first, last, isBehind: first < lastEnded, hasBegun: fetched.length > 0 }]
      : [];

  if (fetched.length > 0)
    return fetched.flatMap((day, place) => {
      const next = fetched[place + 1];
      return daysFrom(addDays(day, 1), next ? addDays(next, -1) : lastEnded);
    });
  const firstPaid = await firstPaymentDay(books, account);
  return daysFrom(firstPaid && firstPaid < lastEnded ? firstPaid : lastEnded, lastEnded);
}

async function fetchedDays({ db }: Books, accountId: string): Promise<string[]> {
  const rows = await db
    .select({ day: bankStatements.toDay })
    .from(bankStatements)
    // The name alone would not do, because an uploaded statement chooses its own.
    .innerJoin(
      bankImports,
      and(eq(bankImports.id, bankStatements.importId), eq(bankImports.signedBy, SYSTEM)),
    )
    .where(and(eq(bankStatements.accountId, accountId), like(bankStatements.name, `${FETCHED}%`)))
    .orderBy(bankStatements.toDay);
  return rows.flatMap(({ day }) => day ?? []);
}

async function firstPaymentDay(
  { db }: Books,
  { source, provider }: AccountPolicy,
): Promise<string | undefined> {
  const [paid] = await db
    .select({ first: min(authorizations.processingAt) })
    .from(authorizations)
    .where(and(eq(authorizations.sourceAccountId, source.id), sql`terms ->> 'provider' = ${provider}`));
  return paid?.first ? dayIn(source.time_zone, paid.first) : undefined;
}

// Pairs a debit that has no id with the payments that it may be. Only an operator's signature makes that a match.
import { and, inArray, isNotNull, sql, type SQL } from 'drizzle-orm';
import type { Core } from '../authorizations/core.ts';
import { AUTHORIZATION, authorizations } from '../authorizations/tables.ts';
import { isTransfer, moneyOf, type Transfer } from '../authorizations/terms.ts';
import { dayNumber } from '../values/calendar-date.ts';
import { dayIn } from '../values/time-zone.ts';
import { isPayee, type EntryRow } from './match.ts';
import { IS_FOREIGN_DEBIT } from './rules.ts';
import { bankEntries } from './tables.ts';

export interface Suggestion {
  entry: EntryRow;
  payment: Transfer;
  /** Between the payment's day and the booking. */
  daysApart: number;
}

/** `db` may be a transaction. */
type Source = Pick<Core, 'db' | 'policy'>;

/** A bank may move a payment that is due on a holiday to the working day before. */
const DAYS_EARLY = 3;
const DAYS_LATE = 14;
/** Bounds the work for one page. Confirming a match reads its own two rows, whatever this cuts off. */
const MAX_CANDIDATES = 5000;

const HAS_NO_DEBIT = sql`not exists (
  select from bank_entries debit
  where debit.authorization_id = authorizations.id and debit.is_debit and debit.movement is not null)`;
const PAY_DAY = sql`greatest(authorizations.execute_on, (authorizations.processing_at at time zone 'UTC')::date)`;

/** The payments that each of these entries may be, the nearest in time first. */
export async function suggestPayments(source: Source, entries: EntryRow[]): Promise<Suggestion[]> {
  const fits = entries.map(
    ({ accountId, amountMinor, chargesMinor, day }) => sql`(source_account_id = ${accountId}
      and amount_minor in (${amountMinor}, ${amountMinor - chargesMinor})
      and ${PAY_DAY} between ${day}::date - ${DAYS_LATE + 1}::int and ${day}::date + ${DAYS_EARLY + 1}::int)`,
  );
  if (fits.length === 0) return [];
  // By the indexes on unanswered payments and on the amounts of ended ones, and not through all of an account's.
  const amounts = entries.flatMap(({ amountMinor, chargesMinor }) => [
    amountMinor,
    amountMinor - chargesMinor,
  ]);
  const hasAmount = sql`amount_minor = any(${sql.param(amounts.map(String))}::text[]::bigint[])`;
  const isCandidate = sql`id = any(array(
    select id from (
      select * from authorizations where status = 'processing' and ${hasAmount}
      union all select * from authorizations where finished_at is not null and ${hasAmount} offset 0) as authorizations
    where ${anyOf(fits)}))`;
  return pairsOf(source, entries, await unbookedPayments(source, isCandidate));
}

/** The debits that each of these payments may be, even those that a rule sets aside or that were explained. */
export async function suggestDebits(source: Source, paymentIds: string[]): Promise<Suggestion[]> {
  if (paymentIds.length === 0) return [];
  const payments = await unbookedPayments(source, inArray(authorizations.id, paymentIds));
  const fits = payments.map((payment) => {
    const day = daysOf(source, payment).due;
    return sql`(account_id = ${payment.sourceAccountId} and ${payment.amountMinor} in (amount_minor, amount_minor - charges_minor)
      and day between ${day}::date - ${DAYS_EARLY}::int and ${day}::date + ${DAYS_LATE}::int)`;
  });
  return fits.length === 0 ? [] : pairsOf(source, await unmatchedDebits(source, anyOf(fits)), payments);
}

/** Gives the pair only if it would be suggested now. */
export async function findSuggestion(
  source: Source,
  { accountId, movement, paymentId }: { accountId: string; movement: string; paymentId: string },
): Promise<Suggestion | undefined> {
  const entries = await unmatchedDebits(source, sql`account_id = ${accountId} and movement = ${movement}`);
  return pairsOf(source, entries, await unbookedPayments(source, sql`authorizations.id = ${paymentId}`))[0];
}

function anyOf(conditions: SQL[]): SQL {
  return sql`(${sql.join(conditions, sql` or `)})`;
}

/** Sent, whatever became of them: a payment that ended unpaid may have been booked all the same. */
async function unbookedPayments({ db }: Source, condition: SQL): Promise<Transfer[]> {
  const records = await db
    .select(AUTHORIZATION)
    .from(authorizations)
    .where(and(condition, isNotNull(authorizations.processingAt), HAS_NO_DEBIT))
    .orderBy(authorizations.id)
    .limit(MAX_CANDIDATES);
  return records.filter(isTransfer);
}

function unmatchedDebits({ db }: Source, condition: SQL): Promise<EntryRow[]> {
  return db
    .select()
    .from(bankEntries)
    .where(and(condition, isNotNull(bankEntries.movement), IS_FOREIGN_DEBIT))
    .orderBy(bankEntries.movement)
    .limit(MAX_CANDIDATES);
}

function pairsOf(source: Source, entries: EntryRow[], payments: Transfer[]): Suggestion[] {
  return payments
    .flatMap((payment) => {
      const { sent, due } = daysOf(source, payment);
      return entries
        .filter((entry) => entry.day >= sent && mayBe(entry, payment))
        .map((entry) => ({ entry, payment, daysApart: dayNumber(entry.day) - dayNumber(due) }));
    })
    .filter(({ daysApart }) => daysApart >= -DAYS_EARLY && daysApart <= DAYS_LATE)
    .toSorted((a, b) => Math.abs(a.daysApart) - Math.abs(b.daysApart));
}

function daysOf({ policy }: Source, payment: Transfer): { sent: string; due: string } {
  const { sourceAccountId, processingAt, createdAt, executeOn } = payment;
  const zone = policy.accounts.get(sourceAccountId ?? '')?.source.time_zone ?? 'UTC';
  const sent = dayIn(zone, processingAt ?? createdAt);
  return { sent, due: executeOn && executeOn > sent ? executeOn : sent };
}

function mayBe(entry: EntryRow, { sourceAccountId, terms }: Transfer): boolean {
  const { amountMinor, chargesMinor, counterpartyName: name, counterpartyAccount: number } = entry;
  const signed = moneyOf(terms);
  // A direct debit of the same amount by the same payee is a second payment, and must not pass for ours.
  const isOtherKind = entry.isReturn || entry.category === 'direct_debit' || entry.category === 'fee';
  return (
    !isOtherKind &&
    entry.accountId === sourceAccountId &&
    entry.currency === signed.currency &&
    [amountMinor, amountMinor - chargesMinor].includes(signed.minor) &&
    isPayee({ name: name ?? undefined, account: number ? { number } : undefined }, terms.payee)
  );
}

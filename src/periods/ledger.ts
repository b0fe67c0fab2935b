// Countersign's side of a period: each time that money moved, on the day on which it was booked.
import { sql, type SQL } from 'drizzle-orm';
import { BOOKED_ON, BOOKING_DATE, IS_TRANSFER } from '../authorizations/expressions.ts';
import type { adjustments } from '../authorizations/tables.ts';
import type { Db } from '../db/database.ts';
import { addDays } from '../values/calendar-date.ts';
import { isKnownCurrency, minorDigits } from '../values/currency.ts';
import type { Money } from '../values/money.ts';
import { edgeOfDay, isAround, isDuring, isInScope, isOneOf, type Period, type Scope } from './period.ts';

export type MovementKind = 'payment' | 'fee' | (typeof adjustments.$inferSelect)['kind'];

export interface Sum extends Money {
  count: number;
}

interface LedgerSum extends Sum {
  line: 'paid' | 'cameBack' | 'fees';
}

const FINISHED_AT = sql`authorizations.finished_at`;

/**
 * Joins the record with this id, by its key. Right after a large import the planner's statistics are stale, and it
 * would compare every row of one side with every row of the other.
 */
export function recordWith(id: SQL): SQL {
  return sql`lateral (select * from authorizations where id = ${id} offset 0) as authorizations`;
}

/** The completed payments of the period, as what follows `from`. */
function paidIn(scope: Scope, period: Period): SQL {
  const { first, last } = period;
  const columns = sql`authorizations.id, source_account_id, status, currency, amount_minor, statement, finished_at`;
  const isPayment = sql`authorizations.status = 'completed' and ${IS_TRANSFER} and ${isInScope(scope)}`;
  // No index holds the day itself, but one holds each of the three things that it can come from. Few payments are
  // found only by their entry, and only those are fetched one by one.
  return sql`(
      with near as materialized (
        select ${columns} from authorizations
        where ${isPayment} and (statement is not null and ${BOOKING_DATE} between ${first} and ${last}
          or finished_at is not null and ${isAround(FINISHED_AT, period)}))
      select * from near
      union all
      select ${columns} from (
        select authorization_id from bank_entries
        where ${isOneOf(sql`account_id`, scope.zones)} and day between ${first} and ${last} and is_debit and movement is not null
        except select id from near where source_account_id is not null) as booked, ${recordWith(sql`booked.authorization_id`)}
      where ${isPayment} and source_account_id is not null
    ) as authorizations
    where coalesce(${BOOKED_ON} between ${first} and ${last}, ${isDuring(FINISHED_AT, scope, period)})`;
}

/**
 * A query for the period's payments and adjustments, where `minor` is positive for money that left. A payment's row
 * also has the fee that its provider reported, as a decimal.
 */
export function ledgerOf(scope: Scope, period: Period): SQL {
  const recordedAt = sql`adjustment.recorded_at`;
  return sql`
    select id, id as authorization_id, source_account_id as account_id, 'payment' as kind, currency, amount_minor as minor,
      null as reference, statement #>> '{fees,amount}' as fee, statement #>> '{fees,currency}' as fee_currency
    from ${paidIn(scope, period)}
    union all
    select adjustment.id, authorizations.id, source_account_id, kind, currency,
      case when kind in ('return', 'refund', 'chargeback') then -adjustment.amount_minor else adjustment.amount_minor end,
      reference, null, null
    from adjustments adjustment, ${recordWith(sql`adjustment.authorization_id`)}
    where ${isInScope(scope)} and (booking_date between ${period.first} and ${period.last}
      or booking_date is null and ${isAround(recordedAt, period)} and ${isDuring(recordedAt, scope, period)})`;
}

/** Providers report fees as decimals. One in a currency that does not exist can't be counted. */
export function feeOf(amount: string, currency: string): Money | undefined {
  if (!isKnownCurrency(currency)) return undefined;
  const [whole = '', fraction = ''] = amount.split('.');
  const places = minorDigits(currency);
  return { minor: BigInt(whole + fraction.slice(0, places).padEnd(places, '0')), currency };
}

export interface LedgerGroup extends LedgerSum {
  accountId: string | null;
}

/** What came back is positive here, and net of reversals. A line may come more than once for an account. */
export async function ledgerSums(db: Db, scope: Scope, period: Period): Promise<LedgerGroup[]> {
  const rows = await db.select({
    accountId: sql<string | null>`account_id`,
    line: sql<LedgerSum['line']>`line`,
    currency: sql<string>`currency`,
    amount: sql<string>`amount::text`,
    count: sql`count`.mapWith(Number),
  }).from(sql`(with ledger as (${ledgerOf(scope, period)})
      select account_id, case when kind in ('payment', 'late_booking') then 'paid' else 'cameBack' end as line,
        currency, sum(minor) as amount, count(*) from ledger group by 1, 2, 3
      union all
      select account_id, 'fees', fee_currency, fee::numeric, count(*) from ledger where fee::numeric <> 0 group by 1, 3, 4
    ) as sums`);
  return rows.flatMap(({ amount, ...row }) => {
    if (row.line !== 'fees') return { ...row, minor: row.line === 'paid' ? BigInt(amount) : -BigInt(amount) };
    const each = feeOf(amount, row.currency);
    return each ? { ...row, minor: each.minor * BigInt(row.count) } : [];
  });
}

/** How long after a provider's word that it has paid a statement may still book the payment. */
const MAX_BOOKING_DELAY_DAYS = 31;

/** Sent by the period's end, and by then neither booked nor ended. What became of it later changes nothing. */
export function inFlightSums(db: Db, scope: Scope, { last }: Period): Promise<Sum[]> {
  const end = edgeOfDay(scope, last, 'end');
  return db
    .select({
      currency: sql<string>`currency`,
      minor: sql`sum(amount_minor)`.mapWith(BigInt),
      count: sql`count(*)`.mapWith(Number),
    })
    .from(sql`authorizations`)
    .where(
      sql`${IS_TRANSFER} and ${isInScope(scope)}
        and (finished_at is null or finished_at >= ${`${addDays(last, -MAX_BOOKING_DELAY_DAYS)}T00:00:00Z`}::timestamptz)
        and processing_at < ${`${addDays(last, 2)}T00:00:00Z`}::timestamptz and processing_at < ${end}
        and case when finished_at is null then true
          when status = 'completed' then coalesce(${BOOKED_ON} > ${last}, finished_at >= ${end})
          else finished_at >= ${end} and not exists (
            select from adjustments late
            where late.authorization_id = authorizations.id and kind = 'late_booking' and booking_date <= ${last}) end`,
    )
    .groupBy(sql`currency`);
}

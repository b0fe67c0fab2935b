// Conditions and derived values of a record, in SQL.
// A query uses a partial index or an indexed expression only if it repeats it, so both take it from here.
import { sql, type SQL } from 'drizzle-orm';

export const IS_TRANSFER = sql`(currency is not null)`;

/**
 * For one principal's open or recent records. Asked `finished_at is null`, a planner whose statistics date
 * from a quiet hour would read everyone's open records instead.
 */
export const OPEN_UNTIL = sql`coalesce(finished_at, 'infinity')`;
export const STILL_OPEN = sql`${OPEN_UNTIL} = 'infinity'`;

/**
 * Every record but the company payments that were signed and approved, or ended other than by a decline. A payer may
 * have thousands of those, so they count in `budget_totals`, and no request or page reads through them.
 */
export const IS_WITH_PERSON = sql`(source_account_id is null or status in ('pending', 'awaiting_approval', 'declined'))`;
/** A run stands for its lines wherever requests are counted or listed. */
export const IS_NO_LINE = sql`(run_id is null)`;
export const IS_UNNUMBERED = sql`(external_key is null)`;
export const AWAITS_RELEASE = sql`(status = 'scheduled' and held_for is null)`;

/** `search_forms` and `trigrams` are defined in `drizzle/0004_search.sql`. */
function searchForms(...paths: string[]): SQL {
  return sql.raw(paths.map((path) => `search_forms(terms #>> '{${path}}')`).join(' || '));
}

/** Where an invoice's number may stand. */
export const INVOICE_TEXT = searchForms('external_id', 'reference', 'creditor_reference');
export const SEARCHED_TEXT = sql`${INVOICE_TEXT} || ${searchForms('payee,address,street', 'payee,address,postcode', 'payee,address,town')}`;
export const SEARCHED_TRIGRAMS = sql`trigrams(${SEARCHED_TEXT})`;
export const BOOKING_DATE = sql`(statement ->> 'bookingDate')`;

/** The sum of a record's adjustments of these kinds, less their reversals. A late booking is money that left. */
export function cameBack(kinds: string): SQL<bigint> {
  return sql
    .raw(
      `(case when authorizations.finished_at is not null then (
    select coalesce(sum(case when kind like 'reversed%' then -back.amount_minor else back.amount_minor end), 0)
    from adjustments back where back.authorization_id = authorizations.id and kind like '${kinds}' and kind <> 'late_booking') else 0 end)::bigint`,
    )
    .mapWith(BigInt);
}

export const RETURNED = cameBack('%return');

/** Paid, and not returned in full. A refund or a chargeback leaves a payment made. */
export const STAYS_PAID = sql`(authorizations.status = 'completed' and ${RETURNED} < authorizations.amount_minor)`;

/** It ended as unpaid, the bank booked it all the same, and has not returned it in full. */
export const BOOKED_LATE = sql<boolean>`(case when authorizations.finished_at is not null and authorizations.status <> 'completed' then (
  select true from adjustments late where late.authorization_id = authorizations.id and kind = 'late_booking'
    and ${RETURNED} < authorizations.amount_minor limit 1) is not null
  else false end)`;

/** An imported statement has the last word. Otherwise it is the day that the provider or an operator gave, if any. */
export const BOOKED_ON = sql<string | null>`coalesce(
  case when authorizations.source_account_id is not null and authorizations.status = 'completed' then (
    select min(day)::text from bank_entries booking
    where booking.authorization_id = authorizations.id and is_debit and movement is not null) end,
  authorizations.statement ->> 'bookingDate')`;

/** Open or paid: it holds its invoice and its share of the budgets. `stands` says the same of a record in hand. */
export const STANDS = sql`(authorizations.finished_at is null or ${STAYS_PAID} or ${BOOKED_LATE})`;

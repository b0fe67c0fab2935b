// Each kind of exception, as a query over what was signed and what was imported. No finding is stored, so the order of
// imports does not matter, and an exception leaves when its cause does.
import { sql, type SQL } from 'drizzle-orm';
import { FROM_STATEMENT } from '../../payments/adjustments.ts';
import type { MissingDays } from '../feed-days.ts';
import { IS_FOREIGN_DEBIT, IS_SET_ASIDE } from '../rules.ts';

/** The most urgent first. Debits that nobody authorized can be thousands, so they would bury whatever came after. */
export const KINDS = [
  'booked_unpaid',
  'differs',
  'booked_twice',
  'changed_at_bank',
  'unsplit_batch',
  'accepted_unpaid',
  'doubtful_rejection',
  'rejected_booked',
  'name_check',
  'needs_attention',
  'payee_correction',
  'overdue',
  'not_on_statement',
  'returned_in_part',
  'unmarked_credit',
  'early_credit',
  'stray_return',
  'list_behind',
  'gap',
  'unauthorized',
] as const;

export type Kind = (typeof KINDS)[number];

/** A bank may book a payment this long after its day, over a weekend. */
export const DAYS_TO_APPEAR = 3;

/** The ids of the payments whose status reports contradict what else is known. */
export type Contradicted = Record<'accepted_unpaid' | 'doubtful_rejection' | 'rejected_booked', string[]>;

export interface Setting {
  /** A condition on a column that holds an account's id. */
  inScope(column: SQL): SQL;
  /** The day of a payment's instant, in its account's zone. */
  dayOf(instant: SQL): SQL;
  contradicted: Contradicted;
  missingDays: MissingDays[];
}

/** `booked` has a row for each payment that the books name, with its debits and credits added up. */
export function bookedPayments(setting: Setting): SQL {
  return sql`booked as (
    select sums.*, payment.status, payment.currency, payment.amount_minor as signed,
      debits * payment.amount_minor > returned as is_out
    from (
      select authorization_id as id,
        count(*) filter (where is_debit) as debits,
        count(*) filter (where not is_debit) as credits,
        count(*) filter (where match = 'differs') as differing,
        count(*) filter (where is_debit and amount_minor = 0) as unknown_shares,
        count(*) filter (where match = 'came_back') as unmarked,
        coalesce(sum(returned_minor), 0) as returned,
        sum(case when is_debit then amount_minor else -amount_minor end) as net,
        min(day) filter (where is_debit) as first_debit,
        min(day) filter (where not is_debit) as first_credit,
        max(day) as last_day, account_id
      from bank_entries
      where authorization_id is not null and movement is not null and ${setting.inScope(sql`account_id`)}
      group by authorization_id, account_id) sums
    join authorizations payment on payment.id = sums.id)`;
}

/**
 * Gives `account_id`, `key`, `day`, `authorization_id`, `entry_id` and `gap`. A key holds the number of bookings that
 * caused the exception, so that explaining a second debit does not hide a third.
 */
export function queryOf(kind: Kind, setting: Setting): SQL {
  const ofBooked = (bookings: SQL, condition: SQL): SQL => sql`
    select account_id, ${kind}::text || ' ' || id || ' ' || ${bookings}, last_day, id, null::text, null::jsonb
    from booked where ${condition}`;
  const ofEntries = (condition: SQL): SQL => sql`
    select account_id, movement, day, null::text, id, null::jsonb
    from bank_entries where movement is not null and ${setting.inScope(sql`account_id`)} and ${condition}`;
  const sentOn = sql`greatest(payment.execute_on, ${setting.dayOf(sql`payment.processing_at`)})`;
  const ofPayments = (condition: SQL, cause: SQL = sql`''`): SQL => sql`
    select source_account_id, ${kind}::text || ' ' || id || ${cause}, ${sentOn}, id, null::text, null::jsonb
    from authorizations payment
    where source_account_id is not null and ${setting.inScope(sql`source_account_id`)} and ${condition}`;
  const ofNoticed = (condition: SQL): SQL =>
    ofPayments(
      sql`id in (${noticed(kind)}) and ${condition}`,
      sql`' ' || (select count(*) from provider_notices where authorization_id = payment.id and kind = ${kind})`,
    );
  const isAmong = (ids: string[]): SQL => sql`payment.id = any(${sql.param(ids)}::text[])`;

  switch (kind) {
    // A matching debit completes a payment that was sent. One that is still `processing` was booked before that, or waits at the bank.
    case 'booked_unpaid':
      return sql.join(
        [
          ofBooked(
            sql`debits`,
            sql`is_out and status <> 'completed' and (status <> 'processing' or (debits > differing and id not in (${noticed('needs_attention')})))`,
          ),
          ofPayments(sql`${IS_BOOKED_LATE} and not ${HAS_DEBIT}`, sql`' 0'`),
          ofEntries(IS_LUMP_OF_UNPAID),
        ],
        sql` union all `,
      );
    case 'differs':
      return ofBooked(
        sql`differing`,
        sql`differing > 0 and ${IS_STILL_OUT} and not (${IS_UNDONE} and unknown_shares = 0)`,
      );
    case 'booked_twice':
      return ofBooked(sql`debits`, sql`(debits - 1) * signed > returned and not (${IS_UNDONE})`);
    case 'returned_in_part':
      return ofBooked(sql`credits`, sql`returned % signed <> 0 and net > 0`);
    case 'unmarked_credit':
      return ofBooked(sql`unmarked`, sql`unmarked > 0 and not ${ARE_CREDITS_RECORDED}`);
    case 'early_credit':
      return ofBooked(sql`credits`, sql`first_credit < first_debit or returned > debits * signed`);
    case 'unsplit_batch':
      return ofEntries(sql`batch_of is not null and not ${IS_LUMP_OF_UNPAID}`);
    case 'stray_return':
      return ofEntries(sql`not is_debit and is_return and authorization_id is null and batch_of is null`);
    case 'unauthorized':
      return ofEntries(sql`${IS_FOREIGN_DEBIT} and not ${IS_SET_ASIDE}`);
    case 'accepted_unpaid':
    case 'doubtful_rejection':
      return ofPayments(
        sql`${isAmong(setting.contradicted[kind])} and not ${HAS_DEBIT} and not ${IS_BOOKED_LATE}`,
      );
    case 'rejected_booked':
      return ofPayments(sql`${isAmong(setting.contradicted[kind])}
        and id in (select id from booked where is_out and status in ('processing', 'completed'))`);
    case 'name_check':
      return ofPayments(
        sql`id in (select authorization_id from bank_statuses where ${IS_NAME_IN_DOUBT})
          and (status in ('processing', 'completed') or ${HAS_DEBIT})`,
        sql`' ' || (select string_agg(distinct code, ' ' order by code) from bank_statuses
          where authorization_id = payment.id and ${IS_NAME_IN_DOUBT})`,
      );
    case 'needs_attention':
      return ofNoticed(sql`status = 'processing'`);
    case 'changed_at_bank':
    case 'payee_correction':
      return ofNoticed(sql`true`);
    // A doubtful rejection, a debit that differs or a sum that fits no payments also flags a payment, and says more.
    case 'overdue':
      return ofPayments(sql`status = 'processing' and flagged_at is not null
        and (not ${isAmong(setting.contradicted.doubtful_rejection)} or ${HAS_DEBIT})
        and id not in (select id from booked where ${IS_STILL_OUT}) and id not in (${UNDER_OPEN_LUMPS})`);
    case 'not_on_statement':
      return ofPayments(sql`status = 'completed' and not ${HAS_DEBIT} and ${isCovered(setting)}`);
    // Its key has the last missing day, so that no explanation hides a list that falls further behind.
    case 'list_behind':
      return sql`
        select "accountId", 'list_behind ' || last, first, null::text, null::text, null::jsonb
        from jsonb_to_recordset(${JSON.stringify(setting.missingDays)}::text::jsonb)
          as missing ("accountId" text, first date, last date, "isBehind" boolean)
        where "isBehind" and ${setting.inScope(sql`"accountId"`)}`;
    case 'gap':
      return sql`
        select account_id, 'gap ' || currency || ' ' || reach || ' ' || start || ' ' || coalesce(difference, 0),
          start, null::text, null::text,
          jsonb_build_object('currency', currency, 'after', reach, 'before', start,
            'difference', difference::text, 'skipped', skipped)
        from seams where is_gap`;
  }
}

function noticed(kind: Kind): SQL {
  return sql`select authorization_id from provider_notices where kind = ${kind}`;
}

/** Whether an operator has explained a payment's debits as they now are, or that it has none. By the keys above. */
export function isPaymentExplained(id: SQL, hasDebit: SQL): SQL {
  return sql`exists (
    select from bank_decisions decision, (
      select count(*) as debits, count(*) filter (where match = 'differs') as differing from bank_entries
      where bank_entries.authorization_id = ${id} and is_debit and movement is not null) as sums
    where decision.account_id = (select source_account_id from authorizations where id = ${id})
      and decision.key = any(case when ${hasDebit}
        then array['booked_twice ' || ${id} || ' ' || debits, 'differs ' || ${id} || ' ' || differing]
        else array['not_on_statement ' || ${id}] end))`;
}

/** The wrong debit came back, and one other, which is the payment, is all that is left. */
const IS_UNDONE = sql`debits - differing = 1 and credits >= differing and net = signed`;
/** An entry whose details don't add up leaves each of its payments a row of zero, which no sum shows. */
const IS_STILL_OUT = sql`(net > 0 or (unknown_shares > 0 and is_out))`;
/** Also by a report that calls it settled, before any statement has it. */
const IS_BOOKED_LATE = sql`payment.id in (select authorization_id from adjustments where kind = 'late_booking')`;

/** Once the sum is explained, nothing else shows that these payments are still open. */
const UNDER_OPEN_LUMPS = sql`
  select unnest(authorization_ids) from bank_batches batch where exists (
    select from bank_entries lump
    where lump.batch_of is not null and lump.batch_of in (batch.id, batch.file_id) and lump.is_debit
      and lump.movement is not null and not exists (
        select from bank_decisions decision where decision.account_id = lump.account_id and decision.key = lump.movement))`;

/** One sum for a file or a batch of which nothing was to be paid any more, as after voiding. */
const IS_LUMP_OF_UNPAID = sql`(batch_of is not null and is_debit and batch_of not in (
  select unnest(array[batch.id, batch.file_id]) from bank_batches batch
  where batch.file_id in (
      select named.file_id from bank_entries lump
      join bank_batches named on lump.batch_of in (named.id, named.file_id) where lump.batch_of is not null)
    and exists (
      select from authorizations where id = any(batch.authorization_ids) and status in ('processing', 'completed'))))`;

/**
 * For a row of `booked`: its adjustments cover all that came back, in its own currency. A reversal that a statement
 * brought has a debit of its own, so it leaves the credit recorded.
 */
const ARE_CREDITS_RECORDED = sql`(
  select bool_and(credit.match = 'returned' or credit.currency = booked.currency)
    and sum(coalesce(credit.returned_minor, credit.amount_minor)) <= (
      select coalesce(sum(case when not starts_with(kind, 'reversed_') then amount_minor
        when starts_with(reference, ${FROM_STATEMENT}) then 0 else -amount_minor end), 0)
      from adjustments where authorization_id = booked.id and kind <> 'late_booking')
  from bank_entries credit
  where credit.authorization_id = booked.id and not credit.is_debit and credit.movement is not null)`;

const NAME_DOUBTS = ['RVMC', 'RVNM', 'RVNA'];
const IS_NAME_IN_DOUBT = sql.raw(`code in (${NAME_DOUBTS.map((code) => `'${code}'`).join(', ')})`);

/** For a query over `authorizations payment`. */
const HAS_DEBIT = sql`exists (
  select from bank_entries debit
  where debit.authorization_id = payment.id and debit.is_debit and debit.movement is not null)`;

/** A payment in a currency in which the account has no statements is booked in one of the account's own. */
function isCovered(setting: Setting): SQL {
  const day = (otherwise: SQL): SQL =>
    sql`coalesce((payment.statement ->> 'bookingDate')::date, ${setting.dayOf(otherwise)})`;
  return sql`exists (
    select from spans
    where spans.account_id = payment.source_account_id
      and spans.from_day <= ${day(sql`payment.processing_at`)}
      and spans.to_day >= ${day(sql`payment.finished_at`)} + ${DAYS_TO_APPEAR}::int
      and (spans.currency = payment.currency or payment.currency <> all(spans.currencies)))`;
}

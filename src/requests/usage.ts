import { sql } from 'drizzle-orm';
import type { Core } from '../authorizations/core.ts';
import { expireOverdue } from '../authorizations/expire.ts';
import { IS_WITH_PERSON, OPEN_UNTIL, STAYS_PAID, IS_NO_LINE } from '../authorizations/expressions.ts';
import { selectForEach } from '../db/bulk.ts';
import type { Db } from '../db/database.ts';
import { identitiesOf } from '../identity/links.ts';
import type { Spending, Usage } from '../policy/limits.ts';
import type { Policy } from '../policy/policy.ts';
import { dayNumber } from '../values/calendar-date.ts';
import { addSeconds, DAY_SECONDS, HOUR_SECONDS } from '../values/clock.ts';
import { groupBy } from '../values/groups.ts';
import type { Money } from '../values/money.ts';
import { dayIn } from '../values/time-zone.ts';
import { loadBudgets, type Budgets, type Spender } from './budgets.ts';

/** Whose usage is wanted, and for what. Sums are in `currency`. */
export interface Subject {
  identities: readonly string[];
  clientId: string;
  currency: string | null;
  /** The keys of the accounts that the payee has had. */
  accounts?: readonly string[] | undefined;
  amountMinor?: bigint | null;
  /** For a line: that of its call. A run is often declined for one line's sake, so only the same call must wait. */
  runFingerprint?: string | undefined;
  sourceAccountId?: string | null;
  executeOn?: string | null;
}

export interface Measured extends Usage {
  /** Some open record is past its deadline, and counts until it is expired. */
  hasOverdue: boolean;
}

const INPUT = {
  identities: 'text[]',
  client: 'text',
  currency: 'text',
  accounts: 'text[]',
  from_account: 'boolean',
  run: 'text',
};

type Sums = [account: string, minor: string, currency: string][];
type Row = [[boolean, number, Sums, string, string, string, string, Sums], [number, number], Sums];

const given = sql.placeholder;
// `offset 0` has each row's conditions worked out once, and not again for every sum.
const RECENT = sql`(
  select json_build_array(
    count(*) filter (where is_overdue) > 0,
    count(*) filter (where is_open),
    coalesce(json_agg(array[payee_account, amount_minor::text, currency]) filter (where to_payee and is_declined), '[]'),
    coalesce(sum(amount_minor) filter (where in_currency and counts and in_day), 0)::text,
    coalesce(sum(amount_minor) filter (where in_currency and counts), 0)::text,
    coalesce(sum(amount_minor) filter (where in_currency and counts and by_client and in_day), 0)::text,
    coalesce(sum(amount_minor) filter (where in_currency and counts and by_client), 0)::text,
    coalesce(json_agg(array[payee_account, amount_minor::text, currency]) filter (where to_payee and counts and in_day), '[]'))
  from (
    select payee_account, amount_minor, currency,
      finished_at is null and ${IS_NO_LINE} as is_open,
      finished_at is null and status <> 'processing' and expires_at <= ${given('now')} as is_overdue,
      source_account_id is null and (finished_at is null or (processing_at > ${given('monthAgo')} and ${STAYS_PAID})) as counts,
      finished_at is null or processing_at > ${given('dayAgo')} as in_day,
      client_id = input.client as by_client,
      currency = input.currency as in_currency,
      payee_account = any(input.accounts) as to_payee,
      reason = 'declined_by_person' and (run_id is null or input.run is null or fingerprint = input.run)
        and finished_at > ${given('coolDownAgo')} as is_declined
    from authorizations
    where principal_id = any(input.identities) and ${OPEN_UNTIL} > ${given('monthAgo')} and ${IS_WITH_PERSON}
    offset 0) as recent)`;
// For each identity on its own, or a young table's plan would go through everyone's last hour.
const LAST_HOUR = sql`(
  select json_build_array(count(*), count(*) filter (where client_id = input.client))
  from unnest(input.identities) as identity, lateral (
    select client_id from authorizations
    where principal_id = identity and created_at > ${given('hourAgo')} and ${IS_NO_LINE} offset 0) as own)`;
// Everyone's for a company payment, and only the person's for one of their own.
const FROM_ACCOUNTS_TO_PAYEE = sql`(
  select coalesce(json_agg(array[payee_account, total::text, currency]), '[]') from (
    select payee_account, sum(amount_minor) as total, currency from authorizations
    where payee_account = any(input.accounts)
      and ${OPEN_UNTIL} > ${given('dayAgo')} and source_account_id is not null
      and (finished_at is null or (processing_at > ${given('dayAgo')} and ${STAYS_PAID}))
      and (input.from_account or principal_id = any(input.identities))
    group by payee_account, currency) as totals)`;
const USAGE = sql<Row>`json_build_array(${RECENT}, ${LAST_HOUR}, ${FROM_ACCOUNTS_TO_PAYEE})`;

/** `usageOf` tells what a subject has used of a person's limits, with all that was added to `budgets` since. */
export async function loadUsage(
  db: Db,
  policy: Policy,
  subjects: Subject[],
  now: Date,
): Promise<{ usageOf: (subject: Subject) => Measured; budgets: Budgets }> {
  const [recentOf, budgets] = await Promise.all([
    loadRecent(db, policy, subjects, now),
    loadBudgets(
      db,
      subjects.flatMap((subject) => spenderOf(policy, subject, now) ?? []),
      'claimed',
    ),
  ]);
  function usageOf(subject: Subject): Measured {
    const [own, spender] = [recentOf(subject), spenderOf(policy, subject, now)];
    return spender ? withCompanyPayments(own, budgets.ofPerson(spender), spender.daysAhead) : own;
  }
  return { usageOf, budgets };
}

/** None where there are no company accounts. A person's own payment counts on the first account's today. */
function spenderOf(
  { accounts }: Policy,
  subject: Subject,
  now: Date,
): (Spender & { daysAhead: number }) | undefined {
  const { identities, clientId, currency, sourceAccountId, executeOn } = subject;
  const [account] = sourceAccountId ? [accounts.get(sourceAccountId)] : accounts.values();
  if (!account || !currency) return undefined;
  const today = dayIn(account.source.time_zone, now);
  const day = executeOn ?? today;
  return {
    identities,
    clientId,
    accountId: sourceAccountId ?? undefined,
    currency,
    day,
    daysAhead: dayNumber(day) - dayNumber(today),
  };
}

/** A person's own recent payments weigh on a later day only while it is within their window. */
export function withCompanyPayments(own: Measured, company: Spending, daysAhead: number): Measured {
  const [inDay, inMonth] = [daysAhead < 1 ? 1n : 0n, daysAhead < 30 ? 1n : 0n];
  return {
    ...own,
    last24Hours: own.last24Hours * inDay + company.last24Hours,
    last30Days: own.last30Days * inMonth + company.last30Days,
    clientLast24Hours: own.clientLast24Hours * inDay + company.clientLast24Hours,
    clientLast30Days: own.clientLast30Days * inMonth + company.clientLast30Days,
  };
}

/**
 * One pass over a person's open records and those that ended within 30 days. Open records always count, and paid
 * ones count from when they entered `processing`. So whichever open records are paid, no window passes its budget.
 */
export async function loadRecent(
  db: Db,
  policy: Policy,
  subjects: Subject[],
  now: Date,
): Promise<(subject: Subject) => Measured> {
  const ago = (seconds: number): string => addSeconds(now, -seconds).toISOString();
  // A run's lines share a pass.
  const passOf = ({ identities, clientId, currency, sourceAccountId, runFingerprint }: Subject): string =>
    JSON.stringify([identities, clientId, currency, Boolean(sourceAccountId), runFingerprint]);
  const passes = groupBy(subjects, passOf);
  const inputs = [...passes.values()].map((group) => ({
    identities: group[0]?.identities,
    client: group[0]?.clientId,
    currency: group[0]?.currency,
    accounts: [...new Set(group.flatMap(({ accounts = [] }) => accounts))],
    from_account: Boolean(group[0]?.sourceAccountId),
    run: group[0]?.runFingerprint,
  }));

  const rows = await selectForEach(db, INPUT, inputs, USAGE, {
    now: ago(0),
    hourAgo: ago(HOUR_SECONDS),
    dayAgo: ago(DAY_SECONDS),
    monthAgo: ago(30 * DAY_SECONDS),
    coolDownAgo: ago(policy.lifetimes.declineCoolDownSeconds),
  });
  const rowOf = new Map([...passes.keys()].map((pass, place) => [pass, rows[place]]));
  return (subject) => measuredIn(rowOf.get(passOf(subject)), subject);
}

function measuredIn(row: Row | undefined, { accounts = [], amountMinor, currency }: Subject): Measured {
  if (!row) throw new Error('That subject was not measured');
  const [recent, [requestsLastHour, clientRequestsLastHour], fromAccounts] = row;
  const toThisPayee = (sums: Sums): Money[] =>
    sums
      .filter(([account]) => accounts.includes(account))
      .map((sum) => ({ minor: BigInt(sum[1]), currency: sum[2] }));
  const [hasOverdue, openRecords, declined, day, month, clientDay, clientMonth, toPayee] = recent;
  return {
    hasOverdue,
    openRecords,
    requestsLastHour,
    clientRequestsLastHour,
    recentDeclines: toThisPayee(declined).filter(
      (one) => one.minor === amountMinor && one.currency === currency,
    ).length,
    last24Hours: BigInt(day),
    last30Days: BigInt(month),
    clientLast24Hours: BigInt(clientDay),
    clientLast30Days: BigInt(clientMonth),
    payeeLast24Hours: [...toThisPayee(toPayee), ...toThisPayee(fromAccounts)],
  };
}

/** What a person has used of each limit, under both their identities, for each of these currencies. */
export async function usageByCurrency(
  core: Core,
  { principalId, clientId }: { principalId: string; clientId: string },
  currencies: string[],
): Promise<[currency: string, Usage][]> {
  const identities = await identitiesOf(core.db, principalId);
  for (const id of identities) await expireOverdue(core, id);
  const subjects = currencies.map((currency) => ({ identities, clientId, currency }));
  // That pool's connections plan this statement by the index, whatever share of all records is this person's.
  const { usageOf } = await loadUsage(core.requestPool, core.policy, subjects, core.clock());
  return subjects.map((subject) => [subject.currency, usageOf(subject)]);
}

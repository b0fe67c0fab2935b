import { sql } from 'drizzle-orm';
import type { Core } from '../authorizations/core.ts';
import { expireOverdue } from '../authorizations/expire.ts';
import { OPEN_UNTIL, STAYS_PAID } from '../authorizations/tables.ts';
import { selectForEach } from '../db/bulk.ts';
import type { Db } from '../db/database.ts';
import { identitiesOf } from '../identity/links.ts';
import type { Usage } from '../policy/limits.ts';
import type { Policy } from '../policy/policy.ts';
import { addSeconds, DAY_SECONDS, HOUR_SECONDS } from '../values/clock.ts';

/** Whose usage is wanted, and for what. Sums are in `currency`. */
export interface Subject {
  identities: readonly string[];
  clientId: string;
  currency: string | null;
  payeeAccount?: string | null;
  amountMinor?: bigint | null;
}

export interface Measured extends Usage {
  /** Some open record is past its deadline, and counts until it is expired. */
  hasOverdue: boolean;
}

const INPUT = { identities: 'text[]', client: 'text', currency: 'text', account: 'text', amount: 'bigint' };

type Row = [boolean, number, number, number, number, string, string, string, string, [string, string][]];

/**
 * One pass over a person's open records and those that ended within 30 days. Open records always count, and paid
 * ones count from when they entered `processing`. So whichever open records are paid, no window passes its budget.
 */
export function loadUsage(db: Db, policy: Policy, subjects: Subject[], now: Date): Promise<Measured[]> {
  const ago = (seconds: number): string => addSeconds(now, -seconds).toISOString();
  const inputs = subjects.map(({ identities, clientId, currency, payeeAccount, amountMinor }) => ({
    identities,
    client: clientId,
    currency,
    account: payeeAccount,
    amount: amountMinor,
  }));

  // `offset 0` has each row's conditions worked out once, and not again for every sum.
  const usage = sql`(
    select json_build_array(
      count(*) filter (where is_overdue) > 0,
      count(*) filter (where is_open),
      count(*) filter (where in_hour),
      count(*) filter (where in_hour and by_client),
      count(*) filter (where is_declined and in_currency and to_payee),
      coalesce(sum(amount_minor) filter (where in_currency and counts and in_day), 0)::text,
      coalesce(sum(amount_minor) filter (where in_currency and counts), 0)::text,
      coalesce(sum(amount_minor) filter (where in_currency and counts and by_client and in_day), 0)::text,
      coalesce(sum(amount_minor) filter (where in_currency and counts and by_client), 0)::text,
      coalesce(json_agg(array[amount_minor::text, currency]) filter (where to_payee and counts and in_day), '[]'))
    from (
      select amount_minor, currency,
        finished_at is null as is_open,
        finished_at is null and status <> 'processing' and expires_at <= ${ago(0)} as is_overdue,
        finished_at is null or (processing_at > ${ago(30 * DAY_SECONDS)} and ${STAYS_PAID}) as counts,
        finished_at is null or processing_at > ${ago(DAY_SECONDS)} as in_day,
        created_at > ${ago(HOUR_SECONDS)} as in_hour,
        client_id = input.client as by_client,
        currency = input.currency as in_currency,
        payee_account = input.account as to_payee,
        reason = 'declined_by_person' and amount_minor = input.amount
          and finished_at > ${ago(policy.lifetimes.declineCoolDownSeconds)} as is_declined
      from authorizations where principal_id = any(input.identities) and ${OPEN_UNTIL} > ${ago(30 * DAY_SECONDS)}
      offset 0) as recent)`;
  return selectForEach(db, INPUT, inputs, usage.mapWith(measuredIn));
}

function measuredIn(row: Row): Measured {
  const [
    hasOverdue,
    openRecords,
    requestsLastHour,
    clientRequestsLastHour,
    recentDeclines,
    day,
    month,
    clientDay,
    clientMonth,
    toPayee,
  ] = row;
  return {
    hasOverdue,
    openRecords,
    requestsLastHour,
    clientRequestsLastHour,
    recentDeclines,
    last24Hours: BigInt(day),
    last30Days: BigInt(month),
    clientLast24Hours: BigInt(clientDay),
    clientLast30Days: BigInt(clientMonth),
    payeeLast24Hours: toPayee.map(([minor, currency]) => ({ minor: BigInt(minor), currency })),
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
  const usages = await loadUsage(core.requestPool, core.policy, subjects, core.clock());
  return usages.map((usage, place) => [currencies[place] ?? '', usage]);
}

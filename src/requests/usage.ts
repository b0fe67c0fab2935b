import { and, eq, gt, isNull, or, sql, type SQL } from 'drizzle-orm';
import { batched, field, type Fields } from '../db/batched.ts';
import type { Db } from '../db/database.ts';
import type { Prepared, RowOf, Selection } from '../db/prepared.ts';
import type { Caller } from '../identity/principal.ts';
import type { Usage } from '../policy/limits.ts';
import type { Policy } from '../policy/policy.ts';
import { addSeconds, DAY_SECONDS, HOUR_SECONDS } from '../values/clock.ts';
import type { Money } from '../values/money.ts';
import { authorizations as records, OPEN_UNTIL } from '../authorizations/tables.ts';

const FIELDS = {
  principalId: 'text',
  clientId: 'text',
  currency: 'text',
  payeeAccount: 'text',
  amountMinor: 'bigint',
  hourAgo: 'timestamptz',
  dayAgo: 'timestamptz',
  monthAgo: 'timestamptz',
  coolDownAgo: 'timestamptz',
};

const open = isNull(records.finishedAt);
const byClient = eq(records.clientId, field('clientId'));
const lastHour = gt(records.createdAt, field('hourAgo'));
const inCurrency = eq(records.currency, field('currency'));
const toPayee = eq(records.payeeAccount, field('payeeAccount'));

/**
 * Open records always count; paid ones count from when they entered `processing`. So whichever open
 * records go on to be paid, no window passes its budget.
 */
const spentSince = (time: 'dayAgo' | 'monthAgo'): SQL | undefined =>
  and(inCurrency, or(open, and(eq(records.status, 'completed'), gt(records.processingAt, field(time)))));

const declinedAlike = and(
  inCurrency,
  toPayee,
  eq(records.amountMinor, field('amountMinor')),
  eq(records.reason, 'declined_by_person'),
  gt(records.finishedAt, field('coolDownAgo')),
);

const count = (condition: SQL | undefined): SQL<number> =>
  sql`count(*) filter (where ${condition})`.mapWith(Number);
const total = (condition: SQL | undefined): SQL<bigint> =>
  sql`coalesce(sum(${records.amountMinor}) filter (where ${condition}), 0)::text`.mapWith(BigInt);

export const USAGE = {
  openRecords: count(open),
  requestsLastHour: count(lastHour),
  clientRequestsLastHour: count(and(lastHour, byClient)),
  recentDeclines: count(declinedAlike),
  last24Hours: total(spentSince('dayAgo')),
  last30Days: total(spentSince('monthAgo')),
  clientLast24Hours: total(and(spentSince('dayAgo'), byClient)),
  clientLast30Days: total(and(spentSince('monthAgo'), byClient)),
  payeeLast24Hours: total(and(spentSince('dayAgo'), toPayee)),
};

const recent = and(eq(records.principalId, field('principalId')), gt(OPEN_UNTIL, field('monthAgo')));

/** A statement that aggregates over the principal's open records, and those that ended within 30 days. */
export function overRecent<Selected extends Selection>(
  name: string,
  aggregates: Selected,
  moreFields: Fields = {},
): Prepared<RowOf<Selected>> {
  const list = sql.join(Object.values(aggregates), sql`, `);
  const select = batched(
    name,
    { ...FIELDS, ...moreFields },
    aggregates,
    (calls) =>
      sql`select place, own.* from ${calls}, lateral (select ${list} from ${records} where ${recent}) as own`,
  );
  return async (db, values) => {
    const row = await select(db, values);
    if (!row) throw new Error('An aggregate gives one row');
    return row;
  };
}

const selectUsage = overRecent('usage', USAGE);

/** What the principal has used of each limit, with sums in the currency of `transfer`. */
export function loadUsage(
  db: Db,
  policy: Policy,
  { principal, clientId }: Caller,
  now: Date,
  transfer?: { money: Money },
): Promise<Usage> {
  const about = {
    principalId: principal.id,
    clientId,
    currency: transfer?.money.currency,
    payeeAccount: null,
    amountMinor: null,
  };
  return selectUsage(db, { ...about, ...windowsAt(policy, now) });
}

export function windowsAt(policy: Policy, now: Date): Record<string, Date> {
  return {
    hourAgo: addSeconds(now, -HOUR_SECONDS),
    dayAgo: addSeconds(now, -DAY_SECONDS),
    monthAgo: addSeconds(now, -30 * DAY_SECONDS),
    coolDownAgo: addSeconds(now, -policy.lifetimes.declineCoolDownSeconds),
  };
}

// The operator's short list (G7): counted by kind, and read a page at a time.
import { sql, type SQL } from 'drizzle-orm';
import type { Actor } from '../../audit/tables.ts';
import { dayIn, startOfDay } from '../../values/time-zone.ts';
import { allMissingDays, type Books } from '../feed-days.ts';
import { contradictedPayments } from './contradictions.ts';
import { coverage, type Gap } from './coverage.ts';
import { bookedPayments, KINDS, queryOf, type Kind, type Setting } from './kinds.ts';

export interface Exception {
  /** Its account and its key. It is the same in any order of imports. */
  id: string;
  kind: Kind;
  accountId: string;
  /** As in `bank_decisions`. */
  key: string;
  day: string;
  authorizationId: string | null;
  /** For an entry that names no payment. */
  entryId: string | null;
  gap: Gap | null;
  explanation: { note: string | null; actor: Actor; at: string } | null;
}

export interface Scope {
  accountId?: string | undefined;
  kind?: Kind | undefined;
  /** Those that an operator has explained, in place of the open ones. */
  isExplained?: boolean | undefined;
}

/** In the order of urgency, and without the kinds that have none. */
export async function countExceptions(source: Books, scope: Scope = {}): Promise<Map<Kind, number>> {
  const rows = await source.db
    .select({ kind: sql<Kind>`kind`, count: sql`count(*)`.mapWith(Number) })
    .from(await exceptionsIn(source, scope))
    .groupBy(sql`rank, kind`)
    .orderBy(sql`rank`);
  return new Map(rows.map(({ kind, count }) => [kind, count]));
}

/** The most urgent kind first, and within a kind the oldest. */
export async function listExceptions(
  source: Books,
  scope: Scope,
  { limit, offset = 0, ids }: { limit: number; offset?: number; ids?: string[] },
): Promise<Exception[]> {
  const id = sql<string>`account_id || ' ' || key`;
  return source.db
    .select({
      id,
      kind: sql<Kind>`kind`,
      accountId: sql<string>`account_id`,
      key: sql<string>`key`,
      day: sql<string>`day::text`,
      authorizationId: sql<string | null>`authorization_id`,
      entryId: sql<string | null>`entry_id`,
      gap: sql<Gap | null>`gap`,
      explanation: sql<Exception['explanation']>`explanation`,
    })
    .from(await exceptionsIn(source, scope))
    .where(ids && sql`${id} = any(${sql.param(ids)}::text[])`)
    .orderBy(sql`rank, exceptions.day, account_id collate "C", key collate "C"`)
    .limit(limit)
    .offset(offset);
}

async function exceptionsIn(source: Books, scope: Scope): Promise<SQL> {
  const setting = await settingOf(source, scope.accountId);
  const queries = (scope.kind ? [scope.kind] : KINDS).map(
    (kind) => sql`select ${KINDS.indexOf(kind)}::int as rank, ${kind}::text as kind, *
      from (${queryOf(kind, setting)}) found (account_id, key, day, authorization_id, entry_id, gap)`,
  );
  return sql`(
    with ${bookedPayments(setting)}, ${coverage(setting.inScope(sql`account_id`))}
    select found.*, case when decision.key is not null then
      jsonb_build_object('note', decision.note, 'actor', decision.actor, 'at', decision.at) end as explanation
    from (${sql.join(queries, sql` union all `)}) found
    left join bank_decisions decision on decision.account_id = found.account_id and decision.key = found.key
    where decision.key is ${scope.isExplained ? sql`not null` : sql`null`}) as exceptions`;
}

async function settingOf(source: Books, accountId: string | undefined): Promise<Setting> {
  const inScope = (column: SQL): SQL => (accountId ? sql`${column} = ${accountId}` : sql`true`);
  const offset = sql`coalesce((${JSON.stringify(offsetsOf(source))}::text::jsonb ->> payment.source_account_id)::int, 0)`;
  return {
    inScope,
    dayOf: (instant) => sql`((${instant} at time zone 'UTC') + ${offset} * interval '1 millisecond')::date`,
    contradicted: await contradictedPayments(source.db, inScope(sql`bank_statuses.account_id`)),
    missingDays: await allMissingDays(source),
  };
}

/**
 * How far each account's zone is ahead of UTC today, in milliseconds. PostgreSQL does not know every name that Node.js
 * does, and reads "+01:00" as west of Greenwich. The hour that summer time makes is small beside `DAYS_TO_APPEAR`.
 */
function offsetsOf({ policy, clock }: Books): Record<string, number> {
  const today = dayIn('UTC', clock());
  return Object.fromEntries(
    [...policy.accounts].map(([id, { source }]) => [
      id,
      Date.parse(today) - startOfDay(today, source.time_zone).getTime(),
    ]),
  );
}

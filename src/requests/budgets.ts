// Company payments count on their day, in running totals, so a check costs the same however many there are.
import { eq, sql, type SQL } from 'drizzle-orm';
import { moneyOf, payDayOf, type Transfer } from '../authorizations/terms.ts';
import { selectForEach, insertAll, writeTogether } from '../db/bulk.ts';
import type { Db, Tx } from '../db/database.ts';
import type { DayTotals, Spending } from '../policy/limits.ts';
import { dayNumber } from '../values/calendar-date.ts';
import { dayIn } from '../values/time-zone.ts';
import { budgetClaims } from './tables.ts';

/** Whoever adds to the totals holds this from reading them to the commit. Their trigger takes it too. */
export const BUDGETS_LOCK = 'budgets';
const WINDOW_DAYS = 30;

export type BudgetClaim = typeof budgetClaims.$inferSelect;

/** Whose budgets are asked about, and for which day. */
export interface Spender {
  identities: readonly string[];
  clientId: string;
  accountId?: string | undefined;
  currency: string;
  day: string;
}

export interface Budgets {
  ofAccount(spender: Spender): DayTotals;
  ofPerson(spender: Spender): Spending;
  /** Counts a claim that is not yet stored. */
  add(claim: BudgetClaim): void;
}

const INPUT = { scope: 'text', currency: 'text', day: 'date' };

const REACH = sql.raw(String(WINDOW_DAYS - 1));
const daysAround = (column: string): SQL<[day: number, minor: string][]> => sql`(
  select coalesce(json_agg(json_build_array(day - date '1970-01-01', ${sql.raw(column)}::text)), '[]') from budget_totals
  where scope = input.scope and currency = input.currency and day between input.day - ${REACH} and input.day + ${REACH})`;
const DAYS = { claimed: daysAround('claimed'), released: daysAround('released') };

/** `claimed` is all that is open or paid, and `released` what was sent. */
export async function loadBudgets(
  db: Db,
  spenders: Spender[],
  which: 'claimed' | 'released',
): Promise<Budgets> {
  const wanted = spenders.flatMap((one) =>
    scopesOf(one).map((scope) => ({ scope, currency: one.currency, day: one.day })),
  );
  const inputs = [...new Map(wanted.map((input) => [Object.values(input).join(' '), input])).values()];
  const rows = await selectForEach(db, INPUT, inputs, DAYS[which]);

  const totals = new Map<string, Map<number, bigint>>();
  const daysOf = (scope: string, currency: string): Map<number, bigint> => {
    const found = totals.get(`${currency} ${scope}`) ?? new Map<number, bigint>();
    totals.set(`${currency} ${scope}`, found);
    return found;
  };
  for (const [place, { scope, currency }] of inputs.entries())
    for (const [day, minor] of rows[place] ?? []) daysOf(scope, currency).set(day, BigInt(minor));
  const totalsOf = (scopes: string[], { currency, day }: Spender): DayTotals =>
    totalsAround(
      dayNumber(day),
      scopes.map((scope) => daysOf(scope, currency)),
    );

  return {
    ofAccount: (spender) => totalsOf(accountScopes(spender), spender),
    ofPerson(spender) {
      const [person, client] = [
        totalsOf(personScopes(spender), spender),
        totalsOf(clientScopes(spender), spender),
      ];
      return {
        last24Hours: person.onDay,
        last30Days: person.in30Days,
        clientLast24Hours: client.onDay,
        clientLast30Days: client.in30Days,
      };
    },
    add({ scopes, currency, day, amountMinor }) {
      for (const found of scopes.map((scope) => daysOf(scope, currency)))
        found.set(dayNumber(day), (found.get(dayNumber(day)) ?? 0n) + amountMinor);
    },
  };
}

/** A payment must fit into every 30 days that include its own, also those in which later payments are due. */
export function totalsAround(day: number, scopes: ReadonlyMap<number, bigint>[]): DayTotals {
  const on = (one: number): bigint => scopes.reduce((sum, days) => sum + (days.get(one) ?? 0n), 0n);
  let [window, in30Days] = [0n, 0n];
  for (let last = day - WINDOW_DAYS + 1; last < day + WINDOW_DAYS; last++) {
    window += on(last) - (last > day ? on(last - WINDOW_DAYS) : 0n);
    if (last >= day && window > in30Days) in30Days = window;
  }
  return { onDay: on(day), in30Days };
}

/** As the record stands. None for a person's own payment. */
export function budgetClaimsOf(record: Transfer): BudgetClaim[] {
  const { id, terms, principalId, clientId, createdAt, processingAt } = record;
  if (!terms.from_account) return [];
  const { id: accountId, time_zone: zone } = terms.from_account;
  const { minor, currency } = moneyOf(terms);
  const day = (processingAt ? payDayOf(terms, processingAt) : terms.execute_on) ?? dayIn(zone, createdAt);
  const scopes = scopesOf({ identities: [principalId], clientId, accountId, currency, day });
  return [
    { authorizationId: id, scopes, currency, day, amountMinor: minor, isReleased: processingAt !== null },
  ];
}

/** After their release, or after a return was reversed. */
export async function renewBudgetClaims(tx: Tx, records: Transfer[]): Promise<void> {
  const renewal =
    'on conflict (authorization_id) do update set day = excluded.day, is_released = excluded.is_released';
  await writeTogether(tx, [insertAll(budgetClaims, records.flatMap(budgetClaimsOf), renewal)]);
}

export async function freeBudget(tx: Tx, { id }: Transfer): Promise<void> {
  await tx.delete(budgetClaims).where(eq(budgetClaims.authorizationId, id));
}

const scopesOf = (spender: Spender): string[] => [
  ...accountScopes(spender),
  ...personScopes(spender),
  ...clientScopes(spender),
];
const accountScopes = ({ accountId }: Spender): string[] => (accountId ? [`account ${accountId}`] : []);
const personScopes = ({ identities }: Spender): string[] => identities.map((id) => `person ${id}`);
const clientScopes = ({ identities, clientId }: Spender): string[] =>
  identities.map((id) => `client ${id} ${clientId}`);

import { desc, sql, type SQL } from 'drizzle-orm';
import { authorizations as records } from '../authorizations/tables.ts';
import type { Db } from '../db/database.ts';
import { conditionOf, type Search } from './page.ts';

export interface ListTotals {
  /** The list's rows, where a run is one. */
  records: number;
  /** Of the payments that those rows stand for, each counted once. */
  currencies: { currency: string; payments: number; all: bigint; paid: bigint; open: bigint }[];
}

/** As much as a page adds up before it is shown. */
export const QUICK = { records: 1000, payments: 10_000 };

/** Takes a search whose lines are folded. With `limits`, it stops reading at them, and then gives nothing. */
export async function totalsOfList(
  db: Db,
  search: Search,
  limits?: typeof QUICK,
): Promise<ListTotals | undefined> {
  const { id, isRun, currency, amountMinor, status, finishedAt } = records;
  const matching = db
    .select({ id, isRun, currency, amountMinor, status, finishedAt })
    .from(records)
    .where(conditionOf(search));
  // In the list's own order, so that the same index serves it. Scattered matches would all be read to be sorted.
  const order = search.isScattered ? [] : [desc(records[search.time]), desc(id)];
  const listed = limits ? matching.orderBy(...order).limit(limits.records + 1) : matching;
  const sum = (which: SQL): SQL<bigint> =>
    sql`coalesce(sum(amount_minor) filter (where ${which}), 0)`.mapWith(BigInt);
  const rows = await db.transaction(async (tx) => {
    // With no order, the planner would hope to reach the limit among the oldest records, and might read them all.
    if (limits) await tx.execute(sql`set local enable_seqscan = off`);
    return tx
      .select({
        currency: sql<string | null>`currency`,
        listed: sql`count(*) filter (where is_listed)`.mapWith(Number),
        payments: sql`count(amount_minor)`.mapWith(Number),
        all: sum(sql`true`),
        paid: sum(sql`status = 'completed'`),
        open: sum(sql`finished_at is null`),
      })
      .from(
        sql`(with listed as ${listed}
      select true as is_listed, currency, amount_minor, status, finished_at from listed
      union all
      (select false, line.* from listed run, lateral (
          select currency, amount_minor, status, finished_at from authorizations where run_id = run.id offset 0) line
        where run.is_run limit ${limits ? limits.payments + 1 : null})) as counted`,
      )
      .groupBy(sql`currency`)
      .orderBy(sql`currency`);
  });

  const count = (name: 'listed' | 'payments'): number => rows.reduce((total, row) => total + row[name], 0);
  if (limits && (count('listed') > limits.records || count('payments') > limits.payments)) return undefined;
  return {
    records: count('listed'),
    currencies: rows.flatMap((row) => (row.currency ? [{ ...row, currency: row.currency }] : [])),
  };
}

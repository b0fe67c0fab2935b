// A run is a record of its own, and each of its lines is a transfer that names it.
import { and, eq, inArray, not, sql } from 'drizzle-orm';
import { SYSTEM } from '../audit/events.ts';
import { builtOnce } from '../db/built-once.ts';
import type { Db, Tx } from '../db/database.ts';
import { addTo } from '../values/groups.ts';
import type { Money } from '../values/money.ts';
import { totalsOf } from '../values/totals.ts';
import { isFinal, type Status } from './status.ts';
import type { Step, Taken } from './store.ts';
import { STILL_OPEN } from './expressions.ts';
import { AUTHORIZATION, authorizations, type Authorization } from './tables.ts';
import { isTransfer, type Transfer } from './terms.ts';
import { waitsForLater, type Event } from './lifecycle.ts';

const byRun = builtOnce(
  (db, which) =>
    db
      .select(AUTHORIZATION)
      .from(authorizations)
      .where(
        and(eq(authorizations.runId, sql.placeholder('runId')), which === 'open' ? STILL_OPEN : undefined),
      ),
  { needsSettings: true },
);

/** All that it was requested with, or those that have not ended. */
export async function linesOf(db: Db, runId: string, which: 'all' | 'open'): Promise<Transfer[]> {
  return (await byRun(db, { runId }, which)).filter(isTransfer);
}

/** Keeps runs and lines together: a run that ends takes its lines with it, and a run ends with its last line. */
export async function stepsThatFollow(tx: Tx, taken: Taken[]): Promise<Step[]> {
  const steps: Step[] = [];
  const lastOfRun = new Map<string, Taken>();
  for (const one of taken) {
    const { id, runId, reason } = one.record;
    if (reason && runId) lastOfRun.set(runId, one);
    if (!reason || !one.record.isRun || one.event.type === 'closed') continue;
    const event: Event =
      one.event.type === 'assertion_failed'
        ? { type: 'stopped', reason: 'too_many_failed_assertions' }
        : one.event;
    for (const from of await linesOf(tx, id, 'open')) steps.push({ from, event, cause: one.cause });
  }

  for (const [runId, { event, cause }] of lastOfRun) {
    const [from] = await runWithNoOpenLine(tx, { runId });
    if (from?.status === 'active') steps.push({ from, event: { type: 'closed' }, cause: { actor: SYSTEM } });
    else if (from) steps.push({ from, event, cause });
  }
  return steps;
}

const runWithNoOpenLine = builtOnce((db) => {
  const runId = sql.placeholder('runId');
  const hasOpenLine = sql`exists (select from authorizations where run_id = ${runId} and ${STILL_OPEN})`;
  return db
    .select(AUTHORIZATION)
    .from(authorizations)
    .where(and(eq(authorizations.id, runId), not(hasOpenLine)));
});

/** A run's lines that are alike in these. */
export interface Tally extends Money {
  status: Status;
  /** Held, accepted by the bank or flagged: what comes next may take days. */
  isStalled: boolean;
  count: number;
  /** What came back from them. */
  adjustedMinor: bigint;
  /** How many of them ended as unpaid, and were booked all the same. */
  bookedLate: number;
}

const IS_STALLED = sql<boolean>`(finished_at is null and num_nonnulls(held_for, statement, flagged_at) > 0)`;

/** For lists, which must not read every line into memory. */
export async function talliesOf(db: Db, runIds: string[]): Promise<Map<string, Tally[]>> {
  const { runId, status, currency, amountMinor } = authorizations;
  const byRun = new Map<string, Tally[]>();
  if (runIds.length === 0) return byRun;
  const rows = await db
    .select({
      run: sql<string>`${runId}`,
      status,
      currency: sql<string>`${currency}`,
      isStalled: IS_STALLED,
      count: sql`count(*)`.mapWith(Number),
      minor: sql`sum(${amountMinor})::text`.mapWith(BigInt),
      adjustedMinor: sql`sum(${AUTHORIZATION.adjustedMinor})::text`.mapWith(BigInt),
      bookedLate: sql`count(*) filter (where ${AUTHORIZATION.isBookedLate})`.mapWith(Number),
    })
    .from(authorizations)
    .where(inArray(runId, runIds))
    .groupBy(runId, status, currency, IS_STALLED)
    .orderBy(currency);
  for (const { run, ...tally } of rows) addTo(byRun, run, tally);
  return byRun;
}

export function countIn(tallies: Tally[]): number {
  return tallies.reduce((sum, { count }) => sum + count, 0);
}

export function heldIn(tallies: Tally[]): number {
  return countIn(tallies.filter(({ status, isStalled }) => status === 'scheduled' && isStalled));
}

export function bookedLateIn(tallies: Tally[]): number {
  return tallies.reduce((sum, { bookedLate }) => sum + bookedLate, 0);
}

/** Whether its lines may differ. A run that was never signed ends as one, unless the bank paid a line all the same. */
export function isToldByLines({ status }: Authorization, tallies: Tally[]): boolean {
  return status === 'active' || status === 'closed' || bookedLateIn(tallies) > 0;
}

/** Whether the run's outcome is moments away. */
export function isUnderWay(run: Authorization, tallies: Tally[]): boolean {
  return (
    run.status === 'active' &&
    !waitsForLater(run) &&
    tallies.some(({ status, isStalled }) => !isFinal(status) && !isStalled)
  );
}

/** Less what came back. */
export function paidIn(tallies: Tally[]): Money[] {
  return totalsOf(
    tallies
      .filter(({ status }) => status === 'completed')
      .map(({ minor, adjustedMinor, currency }) => ({ minor: minor - adjustedMinor, currency })),
  );
}

export async function talliesOfRun(db: Db, runId: string): Promise<Tally[]> {
  return (await talliesOf(db, [runId])).get(runId) ?? [];
}

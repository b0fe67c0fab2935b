// Which days the statements of one account and currency speak for. All of it is pure.
// A month closes only on days that are proved covered. The exceptions ask the opposite: which are proved missing.
import { dayNumber, addDays } from '../values/calendar-date.ts';
import type { Period } from './period.ts';

/** The days, the number and the balances of a camt.053. */
export interface StatementSpan extends Period {
  sequence: number | null;
  opening: bigint | null;
  closing: bigint | null;
}

/** A weekend between two holidays. */
const MAX_DAYS_CLOSED = 4;

/** Oldest first. Of several on one day, the numbers decide, or else the balances. */
export function inOrder(statements: readonly StatementSpan[]): StatementSpan[] {
  return statements.toSorted(
    (a, b) =>
      a.first.localeCompare(b.first) ||
      a.last.localeCompare(b.last) ||
      (a.sequence ?? 0) - (b.sequence ?? 0) ||
      Number(b.closing === a.opening) - Number(a.closing === b.opening),
  );
}

/** The days of the period that no statement speaks for. Takes the statements in order. */
export function gapsIn(period: Period, statements: readonly StatementSpan[]): Period[] {
  const gaps: Period[] = [];
  let latest: StatementSpan | undefined;
  const afterLatest = (): string => (latest ? addDays(latest.last, 1) : period.first);
  for (const statement of statements) {
    if (!latest || !follows(statement, latest))
      gaps.push({ first: afterLatest(), last: addDays(statement.first, -1) });
    if (!latest || statement.last >= latest.last) latest = statement;
  }
  return [...gaps, { first: afterLatest(), last: period.last }]
    .map(({ first, last }) => ({
      first: first > period.first ? first : period.first,
      last: last < period.last ? last : period.last,
    }))
    .filter(({ first, last }) => first <= last);
}

/** Banks send nothing for days without a booking. Equal balances alone could hide a debit and its return. */
function follows(next: StatementSpan, before: StatementSpan): boolean {
  if (before.closing === null || before.closing !== next.opening) return false;
  if (before.sequence !== null && next.sequence === before.sequence + 1) return true;
  // Many banks start again at 1 each year.
  const isUnnumbered = before.sequence === null || next.sequence === null || next.sequence === 1;
  return isUnnumbered && dayNumber(next.first) - dayNumber(before.last) - 1 <= MAX_DAYS_CLOSED;
}

import { moneyOf, type Transfer } from '../authorizations/terms.ts';
import { isFromStatement, type Adjustment } from '../payments/adjustments.ts';
import { sumOf } from '../values/totals.ts';
import type { EntryRow } from './match.ts';

/** In what has come back: positive for a return, and negative for a reversal. */
interface Change {
  day: string | null;
  minor: bigint;
}

/** The next return or reversal that a paid payment's record lacks. Takes its entries oldest first. */
export function nextChangeOf(
  record: Transfer,
  entries: EntryRow[],
  earlier: Adjustment[],
): Change | undefined {
  const { returnedMinor: recorded, terms } = record;
  const returns = earlier.filter(({ kind }) => kind === 'return' || kind === 'reversed_return');
  if (returns.every(isFromStatement)) {
    // A later day may have been imported first, and a record never has more back than was paid, or less than nothing.
    const room = moneyOf(terms).minor - recorded;
    return lackingByDay(record, entries, returns)
      .map(({ day, minor }) => ({ day, minor: minor > room ? room : larger(minor, -recorded) }))
      .find(({ minor }) => minor !== 0n);
  }

  // What somebody else reported may be any of the bookings, so only the totals can be compared.
  const { atLeast, atMost } = returnedOf(record, entries, earlier);
  const lastDay = (isIt: (row: EntryRow) => boolean): string | null => entries.findLast(isIt)?.day ?? null;
  if (recorded < atLeast)
    return { day: lastDay(({ match }) => match === 'returned'), minor: atLeast - recorded };
  return recorded > atMost ? { day: lastDay(({ isDebit }) => isDebit), minor: atMost - recorded } : undefined;
}

/** Day by day, so that a month's figures do not depend on how the statements were grouped or ordered. */
function lackingByDay(record: Transfer, entries: EntryRow[], returns: Adjustment[]): Change[] {
  const lacking = new Map<string | null, bigint>();
  let before = 0n;
  for (const day of new Set(entries.map((row) => row.day))) {
    const { atLeast } = returnedOf(
      record,
      entries.filter((row) => row.day <= day),
      [],
    );
    lacking.set(day, atLeast - before);
    before = atLeast;
  }
  for (const { kind, bookingDate: day, amountMinor } of returns)
    lacking.set(day, (lacking.get(day) ?? 0n) - (kind === 'return' ? amountMinor : -amountMinor));
  return [...lacking].map(([day, minor]) => ({ day, minor }));
}

/**
 * How much has come back and stayed back. An operator or the provider may have reported the same return or reversal
 * as a statement, or one whose statement is not imported yet, so the two accounts are compared and not added up.
 */
function returnedOf(
  { terms }: Transfer,
  entries: EntryRow[],
  earlier: Adjustment[],
): { atLeast: bigint; atMost: bigint } {
  const { minor: signed, currency } = moneyOf(terms);
  const reported = (kind: Adjustment['kind'], among: Adjustment[]): bigint =>
    sumOf(
      among.filter((one) => one.kind === kind && !isFromStatement(one)).map(({ amountMinor }) => amountMinor),
    );
  const debited = (isReversal: boolean): bigint =>
    sumOf(
      entries
        .filter(({ isDebit, isReturn }) => isDebit && isReturn === isReversal)
        // A row of zero is an unknown share of its entry, which may be all that was signed.
        .map((row) => (row.match === 'differs' && row.currency === currency && row.amountMinor) || signed),
    );

  // The return of a second booking, or a return that was reversed, leaves the payee paid.
  const paidAgain = larger(debited(false) - signed, 0n) + debited(true);
  const undone = larger(paidAgain, reported('reversed_return', earlier));
  const booked = sumOf(entries.map(({ returnedMinor }) => returnedMinor ?? 0n));
  const all = reported('return', earlier);
  // What was reported on top of a statement's return, such as the fee that it lacked, is more of it.
  const onTop = earlier.some(isFromStatement)
    ? reported('return', earlier.slice(earlier.findIndex(isFromStatement)))
    : 0n;
  const net = (returned: bigint): bigint =>
    returned - undone > signed ? signed : larger(returned - undone, 0n);
  return { atLeast: net(larger(booked, all)), atMost: net(larger(booked, all - onTop) + onTop) };
}

function larger(a: bigint, b: bigint): bigint {
  return a > b ? a : b;
}

import { camt, type EntryInput, type StatementInput } from '../iso20022/files.ts';

/** Next year, so that every payment that a test makes is older than its booking. */
export const YEAR = new Date().getUTCFullYear() + 1;
export const day = (monthAndDay: string) => `${YEAR}-${monthAndDay}`;
export const JANUARY = { first: day('01-01'), last: day('01-31') };

const endToEndIdOf = (id: string) => id.slice(-32).toUpperCase();

export function debit(id: string, amount: string, on: string, detail: object = {}): EntryInput {
  return { amount, day: day(on), details: [{ endToEndId: endToEndIdOf(id), ...detail }] };
}

export function returned(id: string, amount: string, on: string): EntryInput {
  return { ...debit(id, amount, on, { returnReason: 'AC04' }), isDebit: false };
}

/** Days are `MM-DD`. */
export function statement(
  account: string,
  [from, to]: [string, string],
  [opening, closing]: [string, string],
  entries: EntryInput[],
  more: Partial<StatementInput> = {},
) {
  return camt({
    account,
    id: `${from} to ${to}`,
    period: { from: day(from), to: day(to) },
    opening: { amount: opening, day: day(from) },
    closing: { amount: closing, day: day(to) },
    entries,
    ...more,
  });
}

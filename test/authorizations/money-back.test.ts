import { expect, test } from 'vitest';
import { idAndStatus, moneyBackOf } from '../../src/authorizations/money-back.ts';
import type { Authorization } from '../../src/authorizations/tables.ts';

const PAID = {
  id: 'a',
  status: 'completed',
  amountMinor: 1000n,
  currency: 'EUR',
  adjustedMinor: 0n,
  returnedMinor: 0n,
};

test.each<[Partial<Authorization>, string | undefined, string]>([
  [{}, undefined, 'a (completed)'],
  [{ adjustedMinor: 999n, returnedMinor: 999n }, 'part', 'a (completed, but 9.99 EUR came back)'],
  [{ adjustedMinor: 1000n, returnedMinor: 999n }, 'all', 'a (completed, but 10.00 EUR came back)'],
  [{ adjustedMinor: 1000n, returnedMinor: 1000n }, 'returned', 'a (completed, but 10.00 EUR came back)'],
  [{ status: 'failed', isBookedLate: true }, undefined, 'a (failed, but the bank paid it all the same)'],
])('of a payment with %o, what came back is %s', (changes, extent, words) => {
  const record = { ...PAID, ...changes } as Authorization;
  expect([moneyBackOf(record)?.extent, idAndStatus(record)]).toEqual([extent, words]);
});

import { expect, test } from 'vitest';
import type { Transfer } from '../../src/authorizations/terms.ts';
import type { EntryRow } from '../../src/books/match.ts';
import { choicesAmong, splitLump } from '../../src/books/split.ts';
import { ACME, paymentOf, rowsFor, STRANGER } from './rows.ts';

const [a, b, c] = [paymentOf('a', 1000), paymentOf('b', 2000), paymentOf('c', 4000)];

interface Case {
  /** The payments of the batch or file that the entry names. */
  named?: Transfer[];
  /** Each is the ids of a batch or of the file. */
  groups?: string[];
  rejected?: string;
  lump?: Partial<EntryRow>;
}

function split(cents: number, { named = [c, a, b], groups = ['ab', 'c', 'abc'], rejected = '', lump }: Case) {
  const choices = choicesAmong(
    named,
    groups.map((ids) => ids.split('')),
    ({ id }) => !rejected.includes(id),
  );
  return splitLump({ ...rowsFor([{ batchId: 'B' }])[0]!, amountMinor: BigInt(cents), ...lump }, choices);
}

const elsewhere = paymentOf('b', 2000, { payee: { ...ACME, iban: STRANGER } });
const toAcme = { counterpartyAccount: ACME.iban };

test.each<[string, string | undefined, number, Case]>([
  ['the whole file', 'abc', 7000, {}],
  ['one batch', 'ab', 3000, {}],
  ['a batch of one', 'c', 4000, {}],
  ['a cent more', undefined, 3001, {}],
  ['payments of two batches', undefined, 5000, {}],
  ['one payment of a batch', undefined, 1000, {}],
  ['the file less what was rejected', 'ac', 5000, { rejected: 'b' }],
  ['a batch with what was rejected', 'ab', 3000, { rejected: 'b' }],
  ['nothing, where all was rejected', undefined, 0, { rejected: 'abc' }],
  ['the part of a batch that it names', undefined, 1000, { named: [a, c], groups: ['ab', 'ac'] }],
  [
    'either of two batches',
    undefined,
    3000,
    { named: [a, b, paymentOf('c', 1500), paymentOf('d', 1500)], groups: ['ab', 'cd'] },
  ],
  [
    'a batch, or one payment of another',
    undefined,
    3000,
    { named: [a, b, paymentOf('c', 3000), paymentOf('d', 1)], groups: ['ab', 'cd'] },
  ],
  [
    'a batch, or a payment that was rejected',
    'ab',
    3000,
    { named: [a, b, paymentOf('c', 3000), paymentOf('d', 1)], groups: ['ab', 'cd'], rejected: 'c' },
  ],
  ['a batch and its charges', 'ab', 3030, { lump: { chargesMinor: 30n } }],
  ['a batch whose charges are booked apart', 'ab', 3000, { lump: { chargesMinor: 30n } }],
  ['a return with charges on top', undefined, 3030, { lump: { chargesMinor: 30n, isDebit: false } }],
  ['a batch in another currency', undefined, 3000, { lump: { currency: 'USD' } }],
  ['a batch, to its payee', 'ab', 3000, { lump: toAcme }],
  ['a batch, to only one of its payees', undefined, 3000, { named: [a, elsewhere], lump: toAcme }],
  ['a return, from any account', 'ab', 3000, { lump: { counterpartyAccount: STRANGER, isDebit: false } }],
])('the sum of %s is for %s', (_case, ids, cents, given) => {
  const rows = split(cents, given);
  expect(rows?.map(({ authorizationId }) => authorizationId).join('')).toBe(ids);
});

test('a debit pays each payment, and the first bears the charges', () => {
  const paid = { match: 'paid', returnedMinor: null, batchOf: null };
  expect(split(3030, { lump: { chargesMinor: 30n } })).toMatchObject([
    { ...paid, id: 'S.1.0-0', amountMinor: 1030n, chargesMinor: 30n, identity: '2027-03-01 debit a' },
    { ...paid, id: 'S.1.0-1', amountMinor: 2000n, chargesMinor: 0n, identity: '2027-03-01 debit b' },
  ]);
});

test('a credit returns each payment in full', () => {
  expect(split(3000, { lump: { isDebit: false } })).toMatchObject([
    { match: 'returned', returnedMinor: 1000n },
    { match: 'returned', returnedMinor: 2000n },
  ]);
});

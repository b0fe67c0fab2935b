import { describe, expect, test } from 'vitest';
import { isAccount, isPayee } from '../../src/books/match.ts';
import type { AccountId, Detail, Entry } from '../../src/iso20022/documents.ts';
import { ACME, eur, OURS, rowsFor, STRANGER, usd } from './rows.ts';

type Given = Partial<Detail>;

const to = (iban: string): Given => ({ counterparty: { name: undefined, account: { iban } } });
const named = (name: string): Given => ({ counterparty: { name, account: undefined } });
const [a, b] = [{ endToEndId: 'a' }, { endToEndId: 'b' }];

/** Each row as its amount, and its payment and match or its batch. */
const inBrief = (details: Given[], cents: number) =>
  rowsFor(details, { money: eur(cents) }).map(({ amountMinor, authorizationId, match, batchOf }) =>
    [amountMinor, authorizationId, match, batchOf].filter((one) => one !== null).join(' '),
  );

test.each<[string, string, Entry['money'], Given]>([
  ['as signed', 'paid', eur(1000), to(ACME.iban)],
  ['of a cent more', 'differs', eur(1001), {}],
  ['of a cent less', 'differs', eur(999), {}],
  ['with its charges', 'paid', eur(1150), { charges: eur(150) }],
  ['whose charges are booked apart', 'paid', eur(1000), { charges: eur(150) }],
  ['less its charges', 'differs', eur(850), { charges: eur(150) }],
  ['of the same figure in dollars', 'differs', usd(1000), {}],
  ['that was ordered in dollars', 'differs', eur(1000), { instructed: usd(1100) }],
  ['in dollars, ordered as signed', 'paid', usd(1100), { instructed: eur(1000) }],
  ['in dollars, of another order', 'differs', usd(1100), { instructed: eur(1001) }],
  ['in dollars, ordered in dollars', 'differs', usd(1000), { instructed: usd(1000) }],
  ['to another account', 'differs', eur(1000), to(STRANGER)],
  ['to another name', 'differs', eur(1000), named('Other AG')],
  ['to the company itself', 'differs', eur(1000), to(OURS)],
  ['that reverses a return, and names the company', 'paid', eur(1000), { ...to(OURS), isReturn: true }],
  ['that reverses a return, and has only a name', 'paid', eur(1000), { ...named('We Ltd'), isReturn: true }],
  ['that reverses a return, to another account', 'differs', eur(1000), { ...to(STRANGER), isReturn: true }],
])('a debit %s: %s', (_case, match, money, detail) => {
  expect(rowsFor([{ ...a, ...detail }], { money })).toMatchObject([{ match, returnedMinor: null }]);
});

test.each<[string, bigint | null, Entry['money'], Given]>([
  ['in full', 1000n, eur(1000), {}],
  ['in part', 900n, eur(900), {}],
  ['less its charges', 1000n, eur(900), { charges: eur(100) }],
  ['less more than its charges', 800n, eur(800), { charges: eur(100) }],
  ['of more than was paid', null, eur(1001), {}],
  ['that is not marked as a return', null, eur(1000), { isReturn: false }],
  ['in dollars, with what was ordered', 1000n, usd(1100), { instructed: eur(1000) }],
  ['in dollars alone', null, usd(1000), {}],
  ['in dollars, ordered in dollars', null, usd(1000), { instructed: usd(1000) }],
])('a credit %s returns %s', (_case, returnedMinor, money, detail) => {
  expect(rowsFor([{ ...a, isReturn: true, ...detail }], { money, isDebit: false })).toMatchObject([
    { match: returnedMinor ? 'returned' : 'came_back', returnedMinor },
  ]);
});

test.each<[string, Given[], number, string[]]>([
  [
    'shares that add up',
    [
      { ...a, money: eur(1000) },
      { ...b, money: eur(2000) },
    ],
    3000,
    ['1000 a paid', '2000 b paid'],
  ],
  [
    'shares that are swapped',
    [
      { ...a, money: eur(2000) },
      { ...b, money: eur(1000) },
    ],
    3000,
    ['2000 a differs', '1000 b differs'],
  ],
  ['only what was ordered', [{ ...a, instructed: eur(1100) }, b], 3100, ['1100 a differs', '2000 b paid']],
  ['no shares, and the signed sum', [a, b], 3000, ['1000 a paid', '2000 b paid']],
  ['no shares, and another sum', [a, b], 3001, ['0 a differs', '0 b differs', '3001']],
  [
    'one share, and another sum',
    [{ ...a, money: eur(1000) }, b],
    3001,
    ['0 a differs', '0 b differs', '3001'],
  ],
  [
    'more than its shares',
    [
      { ...a, money: eur(1000) },
      { ...b, money: eur(2000) },
    ],
    3050,
    ['1000 a paid', '2000 b paid', '50'],
  ],
  [
    'less than its shares',
    [
      { ...a, money: eur(1000) },
      { ...b, money: eur(2000) },
    ],
    2999,
    ['0 a differs', '0 b differs', '2999'],
  ],
  ['a share in another currency', [a, { endToEndId: 'usd' }], 4000, ['0 a differs', '0 usd differs', '4000']],
  ['a share of somebody else', [a, { money: eur(500) }], 1500, ['1000 a paid', '500']],
  ['an unknown share of somebody else', [a, {}], 1000, ['0 a differs', '1000']],
  ['no payment of ours', [{ money: eur(100) }, { money: eur(200) }], 300, ['300']],
  ['a payment and its batch', [{ ...a, batchId: 'B' }], 1000, ['1000 a paid']],
  ['only a batch', [{ batchId: 'B' }, { batchId: 'B' }], 3000, ['3000 B']],
  ['only a file', [{ messageId: 'F' }, { messageId: 'F' }], 3000, ['3000 F']],
  ['two batches', [{ batchId: 'B' }, { batchId: 'C' }], 3000, ['3000']],
  ['a fee for a payment', [{ ...a, category: 'fee' }], 999, ['999']],
  ['a fee for a batch', [{ batchId: 'B', category: 'fee' }], 50, ['50']],
  ['a payment that is called a fee', [{ ...a, category: 'fee' }], 1000, ['1000 a paid']],
  ['a payment and its fee', [a, { ...a, category: 'fee', money: eur(50) }], 1050, ['1000 a paid', '50']],
])('an entry with %s', (_case, details, cents, rows) => {
  expect(inBrief(details, cents)).toEqual(rows);
});

describe('a row', () => {
  test('keeps what the bank said', () => {
    const counterparty = { name: 'Acme', account: { number: '532013000' } };
    const detail = {
      ...a,
      counterparty,
      charges: eur(5),
      returnReason: 'AC04',
      text: 'INV-1',
      category: 'payroll',
    } as const;
    expect(rowsFor([detail], { reference: 'R-1' })).toMatchObject([
      {
        id: 'S.1.0',
        reference: 'R-1',
        counterpartyName: 'Acme',
        counterpartyAccount: '532013000',
        chargesMinor: 5n,
        text: 'AC04 INV-1',
        category: 'payroll',
      },
    ]);
    expect(rowsFor([{}])).toMatchObject([
      { reference: null, counterpartyName: null, counterpartyAccount: null, text: '', isReturn: false },
    ]);
  });

  test('for a whole entry keeps what its details share, and a stranger’s account', () => {
    const shared = { category: 'payroll', isReturn: true, text: 'March' } as const;
    expect(
      rowsFor([
        { ...shared, ...to(ACME.iban) },
        { ...shared, ...to(STRANGER) },
      ]),
    ).toMatchObject([{ ...shared, counterpartyAccount: STRANGER }]);
    expect(rowsFor([{ ...shared, ...to(ACME.iban) }, {}])).toMatchObject([
      { category: null, isReturn: false, text: '2 payments, booked as one', counterpartyAccount: null },
    ]);
  });

  test('for what is left over says so', () => {
    expect(rowsFor([a, b]).at(-1)).toMatchObject({ id: 'S.1.2', text: expect.stringContaining('beyond') });
  });

  // Operators' decisions are stored under these.
  test.each<[string, Given, boolean]>([
    ['2027-03-01 debit a', a, true],
    ['2027-03-01 debit a reversal', { ...a, isReturn: true }, true],
    ['2027-03-01 credit a', { ...a, isReturn: true }, false],
    ['2027-03-01 debit 1000 EUR -', { isReturn: true }, true],
    [`2027-03-01 debit 1000 EUR ${STRANGER}`, to(STRANGER), true],
  ])('is known as %s', (identity, detail, isDebit) => {
    expect(rowsFor([detail], { isDebit })).toMatchObject([{ identity }]);
  });
});

test.each([
  ['ACME', true],
  ['Acme Handel GmbH & Co', true],
  ['Acme Ha', true],
  ['Acme Handel Nord', true],
  ['Handel', false],
  ['New Acme Handel', false],
])('with no account, %s is Acme Handel: %s', (name, is) => {
  expect(isPayee({ name, account: undefined }, { ...ACME, name: 'Acme Handel' })).toBe(is);
});

const SHORT = { iban: OURS };
const LOCAL = { account: { country: 'GB', bank_code: '200000', number: '05779911' } };

test.each<[AccountId, object, boolean]>([
  [{ iban: ACME.iban }, ACME, true],
  [{ iban: STRANGER }, ACME, false],
  [{ iban: '370400440532013000' }, ACME, false],
  [{ number: 'de89 3704 0044 0532 0130 00' }, ACME, true],
  [{ number: '0532013000' }, ACME, true],
  [{ number: '000532013000' }, ACME, true],
  [{ number: '37040044/0532013000' }, ACME, true],
  [{ number: '32013000' }, ACME, true],
  [{ number: '2013000' }, ACME, false],
  [{ number: '532013001' }, ACME, false],
  [{ number: '202051' }, SHORT, true],
  [{ number: '12345' }, { iban: 'DE00120300000000012345' }, false],
  [{ number: '05779911' }, LOCAL, true],
  [{ number: '5779911' }, LOCAL, true],
  [{ number: '0005779911' }, LOCAL, true],
  [{ number: '100' }, { account: { bank_code: '200000', number: '00100' } }, true],
  [{ number: '10203' }, { account: { bank_code: '200000', number: '10203' } }, true],
  [{ number: '20-00-00 05779911' }, LOCAL, true],
  [{ iban: 'GB33BUKB20000005779911' }, LOCAL, true],
  [{ number: '30-00-00 05779911' }, LOCAL, false],
  [{ number: '20-00-00 057799110' }, LOCAL, false],
  [{ number: '05779911' }, {}, false],
])('%j is the account %j: %s', (given, own, is) => {
  expect(isAccount(given, own)).toBe(is);
});

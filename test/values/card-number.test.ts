import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { refuseCardNumber } from '../../src/values/card-number.ts';
import { foldDigitsAndWidth } from '../../src/values/digits.ts';
import { refusalOf } from './refusal-of.ts';

const check = (text: string) => () => refuseCardNumber('reference', text);

test.each([
  '4111111111111111',
  'card4111111111111111',
  'Pay with 5555 5555 5555 4444 please',
  '4111-1111-1111-1111',
  '4111.1111.1111.1111',
  '4111 \u2013 1111 \u2013 1111 \u2013 1111',
  '4111\u00a01111\n1111     1111',
  '4111\u200b1111\u200d1111\u200e1111',
  'order 12 3782 822463 10005',
  '3056 930902 5904',
  '6200 0000 0000 0005',
  '41 11 11 11 11 11 11 11',
  '4 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1',
  '4111 1111 1111 1111 12/28 123',
  '2026 4111 1111 1111 1111 123',
  '411111111111111112/28',
  '41111111111111111228123',
  '4111111111111111123',
  '４１１１１１１１１１１１１１１１',
  '٤١١١ ١١١١ ١١١١ ١١١١',
  '४१११११११११११११११',
  'DE89 3704 0044 0532 0130 00 4111 1111 1111 1111',
  'DE00 4111 1111 1111 1111 00',
  'RF00 4111 1111 1111 1111',
])('refuses %j without repeating it', (text) => {
  const { code, message, remedy } = refusalOf(check(text));
  expect(code).toBe('card_number_refused');
  expect(message).toContain('reference');
  expect(message + remedy).not.toMatch(/\p{Nd}/u);
});

test.each([
  ['a wrong check digit', '4111111111111112'],
  ['UnionPay with a wrong check digit', '6200000000000006'],
  ['Luhn with no issuer', 'INV-1234567812345670'],
  ['Luhn with the wrong length', '42222222222226'],
  ['a timestamp', '20261231153705 1798731425000'],
  ['a time in microseconds', '1800000000000000'],
  ['a UUID', '41111111-1111-1111-8abc-def012345678'],
  ['a record id', 'auth_4111111111111111abcdef0123456789'],
  ['a printed IBAN', 'to de95 4111 1111 1111 1111 00 thanks'],
  ['a creditor reference', 'RF56 4111 1111 1111 1111 2026'],
])('accepts %s', (_kind, text) => {
  expect(check(text)).not.toThrow();
});

test('accepts ids, date ranges and order numbers whatever their digits', async () => {
  const digits = (length: number) => fc.stringMatching(new RegExp(`^[0-9]{${length}}$`));
  const day = fc.integer({ min: 10, max: 28 });
  const harmless = fc.oneof(
    fc.uuid(),
    fc.stringMatching(/^auth_[0-9a-f]{32}$/),
    fc.tuple(day, day).map(([from, to]) => `${from}.01.2026 - ${to}.02.2026`),
    fc.tuple(digits(3), digits(7), digits(7)).map((groups) => groups.join('-')),
  );
  await fc.assert(
    fc.property(harmless, (text) => {
      expect(check(text)).not.toThrow();
    }),
    { seed: 7812, numRuns: 2000 },
  );
});

test('folds the digits of every numbering system', () => {
  const written = Intl.supportedValuesOf('numberingSystem')
    .map((numberingSystem) => (1234567890).toLocaleString('en', { numberingSystem, useGrouping: false }))
    .filter((text) => /^\p{Nd}+$/u.test(text));
  expect(new Set(written.map(foldDigitsAndWidth))).toEqual(new Set(['1234567890']));
});

test.each(['1', '1 ', '1000 ', 'RF18 ', 'IBANDE89', 'a', '\u0301\u0316'])(
  'takes linear time on a long run of %j',
  (unit) => {
    const before = process.cpuUsage();
    expect(check(unit.repeat(100_000 / unit.length))).not.toThrow();
    // Seconds of processor time, which a busy machine does not stretch.
    expect(process.cpuUsage(before).user / 1e6).toBeLessThan(10);
  },
);

test.each([
  '4242/4242/4242/4242',
  '4242, 4242, 4242, 4242',
  '3782,822463,10005',
  '4242:4242:4242:4242',
  '5555+5555+5555+4444',
  '4111%201111%201111%201111',
  'ref 2027: 4111/1111/1111/1111',
  'Order 1001, 4111, 1111, 1111, 1111',
])('%s is a card number', (text) => {
  expect(() => refuseCardNumber('reference', text)).toThrow('payment card number');
});

test('a list of invoices is no card, though its digits would pass as one', () => {
  expect(() => refuseCardNumber('reference', '2394 2403 2409 2420')).toThrow('payment card number');
  expect(() => refuseCardNumber('reference', 'Invoices 2394, 2403, 2409, 2420')).not.toThrow();
});

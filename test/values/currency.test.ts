import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { expect, test } from 'vitest';
import { isKnownCurrency, minorDigits, parseCurrency, refuseIfWithdrawn } from '../../src/values/currency.ts';
import { refusalOf } from './refusal-of.ts';

test.each([
  [' eur\n', 'EUR', 2],
  ['Jpy', 'JPY', 0],
  ['KWD', 'KWD', 3],
  ['XOF', 'XOF', 0],
  ['EUR'.padEnd(32), 'EUR', 2],
])('reads %j as %s with %i decimals', (text, code, digits) => {
  expect(parseCurrency(text)).toBe(code);
  expect(minorDigits(code)).toBe(digits);
});

test.each([
  ['XAU', 'precious metal'],
  ['XDR', 'unit of account'],
  ['UYW', 'unit of account'],
  ['CLF', 'fund'],
  ['XTS', 'testing'],
  ['$', 'symbol'],
  ['euro', 'three-letter'],
  ['', 'three-letter'],
  ['u\u017fd', 'three-letter'],
  ['BTC', 'ISO 4217'],
  [`${' '.repeat(40)}EUR`, 'too long'],
])('refuses %j: %s', (text, cause) => {
  const { code, message } = refusalOf(() => parseCurrency(text));
  expect(code).toBe('invalid_currency');
  expect(message).toContain(cause);
});

test('refuses every fund, and every code without a minor unit, in the ISO list', () => {
  const path = createRequire(import.meta.url).resolve('currency-codes/iso-4217-list-one.xml');
  const codes = readFileSync(path, 'utf8')
    .split('<CcyNtry>')
    .filter((entry) => /IsFund|>N\.A\.</.test(entry))
    .map((entry) => /<Ccy>(\w+)/.exec(entry)?.[1] ?? '');
  expect(codes.length).toBeGreaterThan(20);
  for (const code of codes) expect(refusalOf(() => parseCurrency(code)).message).toContain("can't be paid");
});

test('has no default number of decimals', () => {
  expect(() => minorDigits('eur')).toThrow('parsed currency');
});

test.each([
  ['BGN', 'EUR'],
  ['ANG', 'XCG'],
])('%s is withdrawn, and the refusal names %s', (withdrawn, successor) => {
  expect(refusalOf(() => refuseIfWithdrawn(withdrawn))).toMatchObject({
    code: 'invalid_currency',
    message: expect.stringContaining(successor),
    remedy: expect.stringContaining('Do not convert'),
  });
  expect(() => refuseIfWithdrawn(successor)).not.toThrow();
});

test('a bank’s code is known only as ISO 4217 writes it', () => {
  expect(['EUR', 'eur', 'EURO', ''].map(isKnownCurrency)).toEqual([true, false, false, false]);
});

import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { refuseCardNumber } from '../../src/values/card-number.ts';
import { decimalAmount, displayAmount, displayMoney, parseMoney } from '../../src/values/money.ts';
import { refusalOf } from './refusal-of.ts';

const RUNS = { seed: 4217, numRuns: 300 };

test.each<[string | number, string, bigint]>([
  [12.5, 'eur', 1250n],
  [19.99, 'EUR', 1999n],
  [1.125, 'KWD', 1125n],
  [' 12.50 ', 'EUR', 1250n],
  ['12,50', 'EUR', 1250n],
  ['.5', 'EUR', 50n],
  ['0.500', 'EUR', 50n],
  ['12.5000', 'EUR', 1250n],
  ['1,250.00', 'EUR', 125000n],
  ['1.250,00', 'EUR', 125000n],
  ['1 250,00', 'EUR', 125000n],
  ['1\u00a0250', 'EUR', 125000n],
  ['1\u202f250,00\u00a0€', 'EUR', 125000n],
  ['1.250.000', 'EUR', 125000000n],
  ['CHF 1\u2019250.\u2013', 'CHF', 125000n],
  ['1.250,-', 'KWD', 1250000n],
  ['₹12,34,567.89', 'INR', 123456789n],
  ['１２．５０', 'EUR', 1250n],
  ['\u200f١٬٢٥٠٫٥٠', 'EGP', 125050n],
  ['۱۲۵۰', 'IRR', 125000n],
  [' €12', 'EUR', 1200n],
  ['.5 EUR', 'EUR', 50n],
  ['12.50eur', 'EUR', 1250n],
  ['US$ 5', 'USD', 500n],
  ['100', 'JPY', 100n],
  ['100.00', 'JPY', 100n],
  ['1,000,000円', 'JPY', 1000000n],
  ['1.250', 'KWD', 1250n],
  ['0,250', 'KWD', 250n],
  ['1,250.500', 'KWD', 1250500n],
  ['1250,500', 'KWD', 1250500n],
  ['1,234,567.89', 'EUR', 123456789n],
  ['1,23,456', 'INR', 12345600n],
  ['1,23,45,678', 'INR', 1234567800n],
  ['12,--', 'EUR', 1200n],
  ['1 250:- kr', 'SEK', 125000n],
  ['500/- INR', 'INR', 50000n],
  ['12.50/- Rs.', 'INR', 1250n],
  ['1250.500', 'EUR', 125050n],
  [`${'0'.repeat(63)}1`, 'EUR', 100n],
  ['999999999999.999', 'KWD', 999999999999999n],
  ['9999999999999.99', 'EUR', 999999999999999n],
])('reads %j %s', (amount, currency, minor) => {
  expect(parseMoney(amount, currency)).toEqual({ minor, currency: currency.toUpperCase() });
});

test.each<[string | number, string, string]>([
  ['0', 'EUR', 'greater than zero'],
  ['0,00', 'EUR', 'greater than zero'],
  [-5, 'EUR', 'greater than zero'],
  [0, 'EUR', 'greater than zero.'],
  ['\u22125', 'EUR', 'greater than zero'],
  ['5-', 'EUR', 'greater than zero'],
  ['5/--', 'INR', 'greater than zero'],
  ['(5.00)', 'EUR', 'greater than zero'],
  ['12.50 CR', 'EUR', 'a credit'],
  ['12.50CR', 'EUR', 'a credit'],
  ['5 Cr', 'INR', 'letters'],
  ['5 CRC', 'EUR', 'letters'],
  ['1e3', 'EUR', 'exponent'],
  ['1e-3', 'EUR', 'exponent'],
  ['1250.50/-0', 'INR', 'not a decimal number'],
  ['EUR 1.25.00', 'EUR', 'misplaced'],
  ['US$. 5', 'USD', 'currency sign'],
  [NaN, 'EUR', 'finite'],
  ['10.5', 'JPY', 'JPY has no decimal places'],
  ['0.001', 'EUR', 'EUR has 2 decimal places'],
  [1.255, 'EUR', 'too precise'],
  [0.1 + 0.2, 'EUR', 'too precise'],
  [1e-7, 'EUR', 'too precise'],
  [1e21, 'EUR', 'too large'],
  ['10000000000000', 'JPY', 'too large'],
  ['1000000000000', 'KWD', 'too large'],
  [`${'0'.repeat(64)}1`, 'EUR', 'longer than 64'],
  ['12\u201950', 'CHF', 'misplaced'],
  ['12 50', 'EUR', 'misplaced'],
  ['1,25.00', 'EUR', 'misplaced'],
  ['1,250,00', 'EUR', 'misplaced'],
  ['1 250,000.00', 'EUR', 'misplaced'],
  ['0,250.00', 'EUR', 'misplaced'],
  ['1000,000', 'EUR', 'misplaced'],
  ['1,0000', 'JPY', 'misplaced'],
  ['12.', 'EUR', 'misplaced'],
  ['1.23,45,678', 'INR', 'misplaced'],
  ['1,23,4567', 'INR', 'misplaced'],
  ['12.-5', 'EUR', 'not a decimal number'],
  ['12 USD', 'EUR', 'currency sign'],
  ['€12', 'USD', 'currency sign'],
  ['$12', 'EUR', 'currency sign'],
  ['EUR.50', 'EUR', 'letters'],
  ['5k', 'EUR', 'letters'],
  ['0x10', 'EUR', 'letters'],
  ['10²', 'EUR', 'not a decimal number'],
  [' ', 'EUR', 'no digits'],
])('refuses %j %s: %s', (amount, currency, cause) => {
  const { code, message } = refusalOf(() => parseMoney(amount, currency));
  expect(code).toBe('invalid_amount');
  expect(message).toContain(cause);
});

test.each([
  ['1,250', 'EUR', ['1250.00', '1.25']],
  ['€1.250', 'EUR', ['1250.00', '1.25']],
  ['1.255', 'EUR', ['1255.00']],
  ['125.500', 'EUR', ['125500.00', '125.50']],
  ['125,250,500', 'KWD', ['125250500.000', '125250.500']],
  ['1,000', 'JPY', ['1000', '1']],
  ['1.000', 'JPY', ['1000', '1']],
  ['1,250', 'KWD', ['1250.000', '1.250']],
  ['1.250.000', 'TND', ['1250000.000', '1250.000']],
])('refuses %j %s as ambiguous, and offers forms that it accepts', (amount, currency, readings) => {
  const { code, remedy } = refusalOf(() => parseMoney(amount, currency));
  expect(code).toBe('ambiguous_amount');
  expect(remedy.match(/(?<=")[\d.]+(?=")/g)).toEqual(readings);
  expect(readings.map((reading) => decimalAmount(parseMoney(reading, currency)))).toEqual(readings);
});

test.each(
  Object.entries({
    A$: 'AUD',
    AU$: 'AUD',
    R$: 'BRL',
    CA$: 'CAD',
    '£': 'GBP',
    HK$: 'HKD',
    '₪': 'ILS',
    'JP¥': 'JPY',
    '₦': 'NGN',
    NZ$: 'NZD',
    zł: 'PLN',
    '฿': 'THB',
    '₺': 'TRY',
    '₴': 'UAH',
    '₫': 'VND',
  }),
)('reads the sign %s as %s, and not as another currency', (sign, currency) => {
  expect(parseMoney(`${sign}12`, currency)).toEqual(parseMoney('12', currency));
  expect(refusalOf(() => parseMoney(`${sign}12`, 'USD')).code).toBe('invalid_amount');
});

test.each(['4111 1111 1111 1111', '378282246310005', 378282246310005])(
  'refuses the card number %j as an amount',
  (amount) => {
    expect(refusalOf(() => parseMoney(amount, 'JPY')).code).toBe('card_number_refused');
  },
);

test.each([
  [0n, 'EUR', '0.00', '0.00 EUR'],
  [0n, 'JPY', '0', '0 JPY'],
  [5n, 'KWD', '0.005', '0.005 KWD'],
  [-5n, 'EUR', '-0.05', '-0.05 EUR'],
  [125000n, 'EUR', '1250.00', '1\u00a0250.00 EUR'],
  [100000000n, 'JPY', '100000000', '100\u00a0000\u00a0000 JPY'],
])('writes %s minor units of %s', (minor, currency, decimal, display) => {
  expect(decimalAmount({ minor, currency })).toBe(decimal);
  expect(displayMoney({ minor, currency })).toBe(display);
});

const anyMoney = fc.record({
  minor: fc.bigInt(1n, 10n ** 13n - 1n),
  currency: fc.constantFrom('EUR', 'JPY', 'KWD'),
});

test('reads back whatever it writes, also as a JSON number', async () => {
  await fc.assert(
    fc.property(anyMoney, (money) => {
      for (const written of [decimalAmount(money), Number(decimalAmount(money)), displayAmount(money)]) {
        expect(parseMoney(written, money.currency)).toEqual(money);
      }
    }),
    RUNS,
  );
});

test.each(['en-US', 'de-DE', 'de-CH', 'fr-FR', 'en-IN', 'ar-EG', 'fa-IR', 'bn-BD'])(
  'reads euros as %s formats them',
  async (locale) => {
    const format = new Intl.NumberFormat(locale, { minimumFractionDigits: 2 });
    await fc.assert(
      fc.property(fc.integer({ min: 1 }), (cents) => {
        expect(parseMoney(format.format(cents / 100), 'EUR').minor).toBe(BigInt(cents));
      }),
      RUNS,
    );
  },
);

test.each(['6759000000005', 6759000000005])(
  'reads %j, which is in range, though it could be a card number',
  (amount) => {
    expect(refusalOf(() => refuseCardNumber('reference', String(amount))).code).toBe('card_number_refused');
    expect(parseMoney(amount, 'JPY').minor).toBe(6759000000005n);
  },
);

test.each([
  ['Fr. 120.50', 'CHF', '120.50'],
  ["SFr.1'250.-", 'CHF', '1250.00'],
  ['12 500 Ft', 'HUF', '12500.00'],
  ['₹1,250.00/-', 'INR', '1250.00'],
  ['Rs. 1,25,000/-', 'INR', '125000.00'],
  ['Rs.500/-', 'INR', '500.00'],
  ['1 250:-', 'SEK', '1250.00'],
  ['K5', 'MMK', '5.00'],
  ['12 US$', 'USD', '12.00'],
  ['12 Euro', 'EUR', '12.00'],
  ['C$12', 'CAD', '12.00'],
  ['S$12', 'SGD', '12.00'],
  ['RMB 12', 'CNY', '12.00'],
  ['￥12元', 'CNY', '12.00'],
  ['￥1200', 'JPY', '1200'],
  ['12 Dkr', 'DKK', '12.00'],
  ['Nkr 12', 'NOK', '12.00'],
  ['12 Skr', 'SEK', '12.00'],
  ['Fr 120.50', 'CHF', '120.50'],
  ['99,50 kr.', 'DKK', '99.50'],
  ['1 250 Kč', 'CZK', '1250.00'],
  ['$12', 'USD', '12.00'],
  ['12.5', 'XCG', '12.50'],
  ['12.5', 'BGN', '12.50'],
])('%j fits %s, and is %s', (amount, currency, expected) => {
  expect(decimalAmount(parseMoney(amount, currency))).toBe(expected);
});

test.each([
  ['Fr. 120.50', 'EUR'],
  ['Fr.50', 'CHF'],
  ['Rs .500', 'INR'],
  ['€. 50', 'EUR'],
  ['5k', 'MMK'],
  ['₹5 Cr', 'INR'],
  ['US$12', 'CAD'],
  ['12 A$', 'USD'],
  ['12 NKr', 'SEK'],
])('%j is not read as %s', (amount, currency) => {
  expect(() => parseMoney(amount, currency)).toThrow('amount holds letters or a currency sign');
});

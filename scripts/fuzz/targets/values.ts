// What people and agents type: amounts, days, lines of text and invoice numbers.
import assert from 'node:assert/strict';
import { idFromName, parsePayeeId } from '../../../src/payees/ids.ts';
import { nameKey } from '../../../src/payees/name-key.ts';
import { toLatin } from '../../../src/providers/bank-file/latin.ts';
import { readingsOf } from '../../../src/search/typed-amount.ts';
import { addDays, displayDay, parseCalendarDate } from '../../../src/values/calendar-date.ts';
import { foldDigitsAndWidth } from '../../../src/values/card-number.ts';
import { parseDisplayText } from '../../../src/values/display-text.ts';
import {
  externalKeyOf,
  invoiceKeyOf,
  mayBeOneInvoice,
  searchDigitsOf,
  type InvoiceTexts,
} from '../../../src/values/invoice-number.ts';
import { decimalAmount, displayMoney, parseMoney } from '../../../src/values/money.ts';
import { dayIn, parseZone, spanOfDay } from '../../../src/values/time-zone.ts';
import { mutationsOf } from '../mutations.ts';
import { assertDay, assertOneLine, assertStorable, textsIn, unlessRefused, type Target } from '../target.ts';

export const amounts: Target = {
  inputs: mutationsOf(
    [
      '12.50~EUR',
      '€ 1.234,56~eur',
      "Fr. 1'250.-~CHF",
      'Rs. 1,23,456.00/-~INR',
      '１２，５００，０００円~JPY',
      '1.250~KWD',
      '(US$ 99.95)~USD',
      '1 200:-~SEK',
    ],
    'EUR JPY KWD € $ ¥ CR e+ ,000 .00 999999 ٫ ٬'.split(' '),
  ),
  check(input) {
    const [typed = '', currency = 'EUR'] = textsIn(input);
    const found = unlessRefused(() => readingsOf(typed, ['EUR', 'JPY', 'KWD'])) ?? [];
    const money = unlessRefused(() => parseMoney(typed, currency));
    for (const one of money ? [money, ...found] : found) {
      assert(one.minor > 0n && one.minor < 10n ** 15n);
      assert.deepEqual(parseMoney(decimalAmount(one), one.currency), one);
      assert.deepEqual(parseMoney(displayMoney(one), one.currency), one);
      assert.equal(significantDigits(String(one.minor)), significantDigits(typed), 'No digit is lost');
    }
    const number = unlessRefused(() => parseMoney(Number(typed), currency));
    if (number) assert.equal(Number(decimalAmount(number)), Number(typed));
    if (number && money) assert.deepEqual(number, money);
    if (money) assert.deepEqual(readingsOf(typed, [money.currency]), [money], 'A search finds what was paid');
    return money !== undefined;
  },
};

function significantDigits(text: string): string {
  return foldDigitsAndWidth(text)
    .replaceAll(/\D/g, '')
    .replaceAll(/^0+|0+$/g, '');
}

export const days: Target = {
  inputs: mutationsOf(
    [
      '2027-03-31~Europe/Berlin',
      '31st March 2027~UTC+1',
      'Feb 29, 2028~-03:30',
      '2027年3月5日',
      '13.1.2027',
      '19700101',
    ],
    '9998 1970 sept dec th 00 Pacific/Apia Africa/Monrovia GMT'.split(' '),
  ),
  check(input) {
    const [typed = '', typedZone] = textsIn(input);
    const day = unlessRefused(() => parseCalendarDate('day', typed));
    if (!day) return false;
    assertDay(day);
    assertDay(addDays(day, 1));
    assert.equal(parseCalendarDate('day', day), day);
    assert.equal(parseCalendarDate('day', displayDay(day).replace(/^\w+,? /, '')), day);
    const zone = typedZone && unlessRefused(() => parseZone(typedZone));
    if (zone) {
      assert.equal(parseZone(zone), zone);
      const { start, end } = spanOfDay(day, zone);
      // A zone that crosses the date line skips a day.
      if (start < end) assert.equal(dayIn(zone, start), day);
    }
    return true;
  },
};

export const text: Target = {
  inputs: mutationsOf(
    [
      'Müller & Söhne GmbH',
      'Invoice 2027-\n001',
      '山田\u3000太郎',
      'می\u200cخواهم',
      '👩\u200d💻 Café №5',
      '4111 1111 1111 1112',
      'J'.repeat(69),
    ],
    ['Nº', '4111 1111 1111 1111', '-\n'],
  ),
  check(input) {
    const typed = textsIn(input).join('~');
    const line = unlessRefused(() => parseDisplayText('name', typed, 70));
    if (!line) return false;
    assertStorable([line, nameKey(line)]);
    assertOneLine(line);
    assert(Array.from(line).length <= 70);
    assert.equal(parseDisplayText('name', line, 70), line);
    for (const id of [unlessRefused(() => parsePayeeId(typed)), idFromName(line)])
      if (id) assert.equal(parsePayeeId(id), id, 'An id that was given out finds its payee');
    const latin = toLatin(line);
    if (latin) assert.equal(toLatin(latin), latin);
    return true;
  },
};

export const invoiceNumbers: Target = {
  inputs: mutationsOf(
    [
      'INV-0042~~~inv 42',
      '2027-001~~~2027001.pdf',
      'RE 77812~~~~Rechnung Nr. 77812, Kunde 5',
      '~Invoice no. 7~RF18539007547034~RF18 5390 0754 7034',
      '~Order 12345~~~order 12345~RF18539007547034',
      'N/A~~~A-42',
    ],
    'INV Invoice No. Customer 000 2027 ~'.split(' '),
  ),
  check(input) {
    const texts = textsIn(input).map((typed) => unlessRefused(() => parseDisplayText('text', typed, 140)));
    const [one, other] = [invoiceIn(texts), invoiceIn(texts.slice(3))];
    const key = invoiceKeyOf(one.external_id);
    assertStorable([key, externalKeyOf(one.external_id ?? ''), searchDigitsOf(one)]);
    if (key) assert.equal(invoiceKeyOf(key), key);

    const mayBeOne = mayBeOneInvoice(one, other);
    assert.equal(mayBeOneInvoice(other, one), mayBeOne, 'The order of two requests does not matter');
    const isFound = searchDigitsOf(one).some((digits) => searchDigitsOf(other).includes(digits));
    assert(isFound || !mayBeOne, 'The index finds whatever may be one invoice');
    return texts.some(Boolean);
  },
};

function invoiceIn([number, reference, structured]: (string | undefined)[]): InvoiceTexts {
  // The shapes in which a structured reference is signed.
  const isSigned = /^(?:RF\d\d[A-Z\d]{1,21}|\d{2,27}|\+{3}\d{3}\/\d{4}\/\d{5}\+{3})$/.test(structured ?? '');
  return {
    external_id: number ?? null,
    reference: reference ?? null,
    creditor_reference: isSigned ? structured : undefined,
  };
}

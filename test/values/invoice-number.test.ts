import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  externalKeyOf,
  invoiceKeyOf,
  mayBeOneInvoice,
  referenceLineOf,
  searchDigitsOf,
  type InvoiceTexts,
} from '../../src/values/invoice-number.ts';

const numbered = (external_id: string, reference: string | null = null) => ({ external_id, reference });
const referenced = (reference: string) => ({ external_id: null, reference });

test.each([
  ['INV-0042', 'INV-0042'],
  ['inv 0042', 'INV-0042'],
  ['#INV0042', 'INV-0042'],
  ['ＩＮＶ／００４２', 'INV-0042'],
  ['1-23', '1-23'],
  ['12/3', '12-3'],
  ['बिल 7', 'बिल-7'],
  ['#?', '#?'],
])('the stored key of %j stays %j', (externalId, key) => {
  expect(externalKeyOf(externalId)).toBe(key);
});

test.each([
  ['INV-42', ['INV-0042', 'inv 42', '#INV42', 'ＩＮＶ／００４２', 'INV-٤٢', 'INV-०४२', 'INV–42']],
  ['731', ['000731', '731', '#731', '۷۳۱']],
  ['2027-1', ['2027-001', '2027/1']],
  ['A-0', ['A-000']],
  ['NA-1', ['NA-1']],
  ['100', ['0100']],
])('the invoice key %j is that of %j', (key, spellings) => {
  expect(new Set(spellings.map(invoiceKeyOf))).toEqual(new Set([key]));
});

test.each([
  'TBD',
  't.b.d.',
  'N.A.',
  'n/a',
  'not provided',
  'Not available',
  'None',
  'null',
  'no invoice number',
  'xxx',
  '0',
  '000',
  '0-0',
  '?',
  '--',
  '???',
])('%j is a placeholder', (text) => expect(invoiceKeyOf(text)).toBeNull());

const MAY_BE_ONE = [
  [numbered('INV-42'), numbered('42')],
  [numbered('INV-0042'), numbered('#42')],
  [numbered('INV-42'), numbered('Invoice INV-42')],
  [numbered('RE-42'), numbered('Invoice no. 42')],
  [numbered('Invoice INV-42'), numbered('INV-42.pdf')],
  [numbered('INV-42'), numbered('INV-42 of 2027-01-03')],
  [numbered('INV-42'), numbered('INV-42 (2).pdf')],
  [numbered('INV-A-42'), numbered('INVA42')],
  [numbered('2027-001'), numbered('2027001')],
  [numbered('INV 2027 001'), numbered('2027001')],
  [numbered('INV-2027-1'), numbered('2027-001')],
  [numbered('ABC'), numbered('ABC.pdf')],
  [numbered('RE-77812'), referenced('Payment for RE-77812, thanks')],
  [numbered('INV-7'), referenced('Invoice 7')],
  [numbered('PO-9', 'RE-77812'), referenced('RE-77812')],
  [referenced('RE-77812'), referenced('RE-77812')],
  [referenced('RE 77812'), referenced('Rechnung RE-77812 vom 03.01.2027')],
  [referenced('Invoice 7'), referenced('invoice #7')],
  [referenced('INV-42 of 3 March 2027'), referenced('INV-42, due 2 April')],
  [referenced('Order 88213'), referenced('order 88213, thanks')],
  [referenced('77812'), referenced('RE-77812')],
  [numbered('1-23'), numbered('12-3')],
  [numbered('AB-C-42'), numbered('A-BC-42')],
  [numbered('2027-001'), referenced('2027 1')],
  [referenced('Order 12-345'), referenced('order 12/345')],
  [referenced('Invoice-No. 7'), referenced('Invoice # 7')],
  [referenced('R-Nr. 12'), referenced('RE 12')],
] as const;

test.each(MAY_BE_ONE)('%j and %j may be one invoice', (a, b) => {
  expect([mayBeOneInvoice(a, b), mayBeOneInvoice(b, a)]).toEqual([true, true]);
});

test.each([
  [numbered('INV-42'), numbered('INV-43')],
  [numbered('INV-42'), numbered('INV-420')],
  [numbered('A-42'), numbered('B-42')],
  [numbered('A 42'), numbered('B 42')],
  [numbered('INV-42'), numbered('CN-42')],
  [numbered('INV 2026 001'), numbered('INV 2027 001')],
  [numbered('ABC'), numbered('ABD')],
  [numbered('INV-1', 'Customer 12345'), numbered('INV-2', 'Customer 12345')],
  [numbered('INV 2027 001'), referenced('Rent 2027')],
  [numbered('TBD'), numbered('TBD')],
  [referenced('Customer 12345, RE-10'), referenced('Customer 12345, RE-11')],
  [referenced('Rent March 2027'), referenced('Rent April 2027')],
  [referenced('Rent March 2027, contract 4711'), referenced('Rent April 2027, contract 4711')],
  [referenced('KD-12345 Miete März'), referenced('KD-12345 Miete April')],
  [referenced('Invoice March 2027'), referenced('Invoice April 2027')],
  [referenced('Customer 88213'), numbered('INV-43', 'Customer 88213')],
  [numbered('2027-01-11'), numbered('2027-11-01')],
  [referenced('Flat 12'), referenced('Flat 12')],
  [referenced('Seat A1'), referenced('Seat A1')],
  [referenced('Rent'), referenced('Rent')],
])('%j and %j are not taken for one', (a, b) => {
  expect([mayBeOneInvoice(a, b), mayBeOneInvoice(b, a)]).toEqual([false, false]);
});

test('whatever may be one invoice shares a search key, so the index misses nothing', async () => {
  const piece = fc.constantFrom('INV', 'A', 'Invoice', '.pdf', ' ', ' ', '-', '0', '4', '42', '2027', '٤');
  const text = fc.option(fc.array(piece, { minLength: 1, maxLength: 5 }).map((pieces) => pieces.join('')));
  const texts = fc.record({ external_id: text, reference: text });
  const alike = (await fc.sample(fc.tuple(texts, texts), { seed: 1, numRuns: 5000 })).filter(([a, b]) =>
    mayBeOneInvoice(a, b),
  );

  expect(alike.length).toBeGreaterThan(100);
  expect(
    alike.filter(([a, b]) => !searchDigitsOf(a).some((digits) => searchDigitsOf(b).includes(digits))),
  ).toEqual([]);
});

const RF = 'RF6220270113';
const structured = (texts: InvoiceTexts, creditor_reference = RF) => ({ ...texts, creditor_reference });

test.each([
  [referenced('Order 202713'), structured(referenced('Order 202713')), true],
  [referenced('20270042'), structured(referenced('2027 0042')), true],
  [referenced('KID 0129550'), structured(referenced('March 2027'), '0129550'), true],
  [numbered('RF62 2027 0113'), structured(numbered('INV-77')), true],
  [structured(numbered(RF)), structured(numbered('INV-77')), true],
  [structured(referenced('March'), '75'), structured(referenced('Thanks'), '75'), true],
  [structured(numbered('INV-76')), structured(numbered('INV-77')), false],
  [structured(referenced('Flat 4711')), structured(referenced('Flat 4711'), 'RF18539007547034'), false],
])('with a structured reference, %j and %j may be one invoice: %s', (a, b, isOne) => {
  const isFound = searchDigitsOf(a).some((digits) => searchDigitsOf(b).includes(digits));
  expect([isFound && mayBeOneInvoice(a, b), isFound && mayBeOneInvoice(b, a)]).toEqual([isOne, isOne]);
});

test.each([
  [structured(referenced('March')), `${RF} March`],
  [referenced('March'), 'March'],
  [numbered('INV-1'), null],
])('the references of %j are the line %j', (texts, line) => {
  expect(referenceLineOf(texts)).toBe(line);
});

test('each number of a transfer is searched by its digits, whatever zeros pad them', () => {
  expect(searchDigitsOf(numbered('INV-0042', 'Order 2027-001'))).toEqual(['42', '2271']);
});

test('a number that only starts like a year tells one bill from another', () => {
  expect(mayBeOneInvoice(referenced('Order 202713'), referenced('order 202713'))).toBe(true);
  expect(mayBeOneInvoice(referenced('Order 2027'), referenced('order 2027'))).toBe(false);
});

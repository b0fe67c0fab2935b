// A payee and its references, from what an agent sends to the pain.001 that a bank reads.
import assert from 'node:assert/strict';
import { SaxesParser } from 'saxes';
import { displayCreditorReference } from '../../../src/payees/creditor-reference.ts';
import { accountKey, displayAccount, parsePayee, type BankPayee } from '../../../src/payees/payee.ts';
import { cellsOf, FIELDS, payeeIn } from '../../../src/payees/rows.ts';
import { BANK_FILE } from '../../../src/providers/bank-file/rail.ts';
import { parseReferences } from '../../../src/requests/references.ts';
import { readPaymentFile } from '../../../src/sandbox/bank/files/pain001.ts';
import { parseDisplayText } from '../../../src/values/display-text.ts';
import { decimalAmount, parseMoney } from '../../../src/values/money.ts';
import { ACCOUNTS, fileOf, FORMATS, orderOf } from '../../../test/iso20022/payments.ts';
import { pick } from '../edits.ts';
import { mutationsOf } from '../mutations.ts';
import { assertStorable, textsIn, unlessRefused, type Target } from '../target.ts';

/** The amount, the currency, the two references, and then the columns of the payee file. */
const seeds = [
  '850~EUR~Invoice 7 & 8~~INV-7~Müller & Söhne~NL91 ABNA 0417 1643 00',
  '1~EUR~rf18 5390 0754 7034~~~Acme BV~IBAN: NL91ABNA0417164300~ABNANL2A',
  '12.5~EUR~~***090/9337/55493***~~Brouwerij~BE68539007547034',
  '9~EUR~~00 1232~~Oy Åland~FI2112345600000785',
  '9~NOK~March~79927398713~~Ørsta AS~NO9386011117947~DNBANOKK~~~~~~~~Oslo~NO',
  '9~SEK~~79927398713~~Åkeri AB~SE4550000000058398257466~ESSESESS',
  '9~DKK~~+71<000079927398713+12345678<~~Møller~DK5000400440116243~DABADKKK',
  '9~CHF~Miete~21 00000 00003 13947 14300 09017~~Zürcher AG~CH4431999123000889012~POFICHBE~~~~~Rue n°~1~8001~Zürich~CH',
  '9~GBP~~~№ 12~O’Neil Ltd~~~UK~60-16-13~1234567~~~~~Leeds~GB',
  '9~USD~50% [rest]~~~Smith, Inc.~~~US~021000021~12345678~Savings~Main St~5~10001~New York~US',
];
const words = 'RF +++ ~ IBAN VISA <!-- ]]> &amp; € ™ … @ # %'.split(' ');

function requestIn(input: Buffer) {
  const [amount = '', currency = '', reference, creditorReference, ...rest] = textsIn(input);
  const cells = Object.fromEntries(FIELDS.map((field, place) => [field, rest[place]]));
  return unlessRefused(() => {
    const payee = payeeIn(cells);
    return {
      amount,
      currency,
      payee,
      typedNumber: cells.id,
      ...parseReferences({ reference, creditorReference }, payee),
    };
  });
}

export const references: Target = {
  inputs: mutationsOf(seeds, words),
  check(input) {
    const request = requestIn(input);
    if (!request) return false;
    const { payee, reference, creditor_reference: structured } = request;
    assertStorable([payee, accountKey(payee), reference, structured]);
    assert.deepEqual(parsePayee(payee), payee);
    assert.deepEqual(payeeIn(cellsOf('id', payee)), payee);
    if ('iban' in payee) assert.deepEqual(parsePayee({ ...payee, iban: displayAccount(payee) }), payee);
    for (const creditorReference of [structured, structured && displayCreditorReference(structured)]) {
      const again = parseReferences({ reference: reference ?? undefined, creditorReference }, payee);
      assert.deepEqual([again.reference, again.creditor_reference], [reference, structured]);
    }
    return true;
  },
};

export const paymentFiles: Target = {
  inputs: mutationsOf(seeds, words),
  check(input) {
    const request = requestIn(input);
    if (!request) return false;
    const {
      amount,
      currency,
      payee,
      typedNumber,
      reference,
      creditor_reference: creditorReference,
    } = request;
    const from = pick([ACCOUNTS.german, ACCOUNTS.swiss], input.length);
    const order = unlessRefused(() => {
      const invoiceNumber = typedNumber ? parseDisplayText('external_id', typedNumber, 140) : null;
      const money = parseMoney(amount, currency);
      return orderOf({ money, payee, reference, creditorReference, invoiceNumber }, from);
    });
    if (!order) return false;

    const { bytes } = BANK_FILE.render(fileOf([order], from, pick(FORMATS, payee.name.length)));
    strictReader().write(Buffer.from(bytes).toString()).close();
    const { instruction: read } = readPaymentFile(bytes).payments[0]!;
    const signed = order.payee as BankPayee;
    assert.equal(read.creditorName, signed.name);
    assert.deepEqual(read.instructedAmount, {
      amount: decimalAmount(order.money),
      currency: order.money.currency,
    });
    assert.equal(
      'iban' in read.creditorAccount ? read.creditorAccount.iban : read.creditorAccount.number,
      'iban' in signed ? signed.iban : signed.account.number,
    );
    assert.equal(read.remittanceInformationStructured?.reference, order.creditorReference?.value);
    if (!creditorReference) assert.equal(read.remittanceInformationUnstructured, order.reference);
    return true;
  },
};

/** It throws at XML that is not well-formed, and at text outside the SEPA character set. */
function strictReader(): SaxesParser {
  const parser = new SaxesParser();
  parser.on('text', (text) => assert.match(text, /^[A-Za-z\d/?:().,'+ -]{1,140}$/));
  return parser;
}

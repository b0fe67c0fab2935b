// The reference that an invoice asks to be paid under, by which the payee's books find the payment by themselves.
import { isQRReferenceValid, isSCORReferenceValid } from 'swissqrbill/utils';
import luhn from 'validator/lib/isLuhnNumber.js';
import { refuseCardNumber } from '../values/card-number.ts';
import { isQRIBAN } from '../values/iban.ts';
import { Refusal } from '../values/refusal.ts';
import { compactCode } from './codes.ts';
import { countryOf, inFours, type Payee } from './payee.ts';

export type ReferenceKind = 'rf' | 'swiss_qr' | 'belgian' | 'kid' | 'ocr' | 'fik' | 'finnish';

interface Form {
  kind: ReferenceKind;
  name: string;
  /** Its first group is the reference as a bank takes it. */
  shape: RegExp;
  hasCheckDigits(value: string): boolean;
}

const RF: Form = {
  kind: 'rf',
  name: 'an RF creditor reference',
  shape: /^(RF\d\d[A-Z\d]{1,21})$/,
  hasCheckDigits: isSCORReferenceValid,
};

const SWISS_QR: Form = {
  kind: 'swiss_qr',
  name: 'a Swiss QR reference',
  shape: /^(\d{27})$/,
  hasCheckDigits: isQRReferenceValid,
};

const BELGIAN: Form = {
  kind: 'belgian',
  name: 'a Belgian structured communication',
  shape: /^[+*]{3}(\d{12})[+*]{3}$/,
  hasCheckDigits: (value) => (Number(value.slice(0, 10)) % 97 || 97) === Number(value.slice(10)),
};

/** Bare digits, so only the country of the payee's account says what they are. */
const NATIONAL: Record<string, Form | undefined> = {
  BE: { ...BELGIAN, shape: /^(\d{12})$/ },
  DK: {
    kind: 'fik',
    name: 'a Danish FIK payment id',
    // Invoices print it between the card type and the creditor's number: +71<…+12345678<
    shape: /^(?:\+?(?:04|15|71|75)<)?(\d{15,16})(?:\+\d{7,8}<?)?$/,
    hasCheckDigits: luhn.default,
  },
  FI: {
    kind: 'finnish',
    name: 'a Finnish reference',
    shape: /^0*([1-9]\d{3,19})$/,
    hasCheckDigits: (value) => value.endsWith(String(weightedCheck(value, [7, 3, 1], 10))),
  },
  NO: {
    kind: 'kid',
    name: 'a Norwegian KID',
    shape: /^(\d{1,24}[\d-])$/,
    // The payee chooses between Luhn and modulus 11, which writes 10 as a hyphen.
    hasCheckDigits: (value) =>
      (!value.endsWith('-') && luhn.default(value)) ||
      value.endsWith('0123456789-'.charAt(weightedCheck(value, [2, 3, 4, 5, 6, 7], 11))),
  },
  SE: { kind: 'ocr', name: 'a Swedish OCR number', shape: /^(\d{2,25})$/, hasCheckDigits: luhn.default },
};

export interface CreditorReference {
  kind: ReferenceKind;
  /** With no spaces or marks. */
  value: string;
}

/** Gives the form that is signed: compact, except that a Belgian one keeps the marks that tell what it is. */
export function parseCreditorReference(field: string, typed: string, payee: Payee): string {
  const text = compact(typed);
  const form = formOf(text, payee);
  if (!form) {
    refuseCardNumber(field, typed);
    throw invalid(
      `${field} is in no form of structured reference that is known for this account’s country.`,
      'If the invoice gives only an invoice or customer number, send that as reference.',
    );
  }
  const value = text.replace(form.shape, '$1');
  if (!form.hasCheckDigits(value)) {
    const ifText =
      field === 'reference' ? ' If it is ordinary text, start it with a word such as Invoice.' : '';
    throw invalid(
      `${field} is written as ${form.name}, but has wrong check digits, so a character is mistyped.`,
      `Copy it again from the invoice. Never guess a digit.${ifText}`,
    );
  }
  return form.kind === 'belgian' ? value.replace(/(\d{3})(\d{4})(\d{5})/, '+++$1/$2/$3+++') : value;
}

/** Whether free text is a structured reference and nothing else. One that is printed as such counts even if mistyped. */
export function isCreditorReference(typed: string, payee: Payee): boolean {
  const text = compact(typed);
  if (RF.shape.test(text))
    return RF.hasCheckDigits(text) || /^RF\d\d(?:\w+|(?: \w{4})+(?: \w{1,3})?)$/i.test(typed);
  if (SWISS_QR.shape.test(text))
    return SWISS_QR.hasCheckDigits(text) || ['CH', 'LI'].includes(countryOf(payee));
  return BELGIAN.shape.test(text);
}

/** Swiss banks refuse a QR-IBAN without a QR reference, and a QR reference with any other account. */
export function requireQrPair(signed: string | undefined, payee: Payee): void {
  const hasQrIban = 'iban' in payee && isQRIBAN(payee.iban);
  if (hasQrIban === SWISS_QR.shape.test(signed ?? '')) return;
  throw hasQrIban
    ? invalid(
        'This account is a QR-IBAN, which can be paid only with a Swiss QR reference.',
        'Send the 27 digits from the QR-bill as creditor_reference.',
      )
    : invalid(
        'A Swiss QR reference can be paid only to a QR-IBAN, and this account is not one.',
        'Copy the IBAN from the payment part of the same QR-bill. If the digits are no QR reference, send them as reference, after a word such as Invoice.',
      );
}

/** What a signed reference is, for a bank. */
export function readCreditorReference(signed: string, payee: Payee): CreditorReference {
  const text = compact(signed);
  const form = formOf(text, payee);
  if (!form) throw new Error('A signed reference has a known form');
  return { kind: form.kind, value: text.replace(form.shape, '$1') };
}

/** Grouped as invoices print it, so that a person can compare the two. */
export function displayCreditorReference(signed: string): string {
  if (RF.shape.test(signed)) return inFours(signed);
  return SWISS_QR.shape.test(signed) ? signed.replace(/(?=(?:\d{5})+$)/g, ' ') : signed;
}

function formOf(text: string, payee: Payee): Form | undefined {
  return [RF, SWISS_QR, BELGIAN, NATIONAL[countryOf(payee)]].find((form) => form?.shape.test(text));
}

/** A hyphen at the very end stays: it is a KID's check digit. */
function compact(typed: string): string {
  return compactCode(typed) + (typed.trimEnd().endsWith('-') ? '-' : '');
}

/** What the last digit must be. The weights repeat leftwards from the digit before it. */
function weightedCheck(value: string, weights: number[], modulus: number): number {
  const digits = Array.from(value.slice(0, -1), Number).toReversed();
  const sum = digits.reduce(
    (total, digit, place) => total + digit * (weights[place % weights.length] ?? 0),
    0,
  );
  return (modulus - (sum % modulus)) % modulus;
}

function invalid(message: string, remedy: string): Refusal {
  return new Refusal('invalid_creditor_reference', message, remedy);
}

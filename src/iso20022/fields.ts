// The simple values that the messages share.
import { isKnownCurrency, minorDigits } from '../values/currency.ts';
import { isValidIBAN } from '../values/iban.ts';
import type { Money } from '../values/money.ts';
import type { Refusal } from '../values/refusal.ts';
import type { AccountId } from './documents.ts';
import { copyOf, find, type Element } from './elements.ts';
import { MAX_ID_LENGTH } from './limits.ts';
import { damaged } from './unreadable.ts';

const MAX_LINE_LENGTH = 500;
/** 18 digits, as in the schemas. It also fits a bigint column. */
const MAX_MINOR = 10n ** 18n - 1n;
const DECIMAL = /^\+?(?=\.?\d)(\d{0,40})(?:\.(\d{0,40}))?$/;
const DATE = /^([1-9]\d{3})-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])(?:$|[TZ+-])/;
const NOT_PLAIN = /[^ -~]| {2}/;

export function faultAt(element: Element, fault: string): Refusal {
  return damaged(`The file has ${fault}, at line ${element.line}.`);
}

export function required(parent: Element, name: string, what: string): Element {
  const element = find(parent, name);
  if (!element) throw faultAt(parent, `no ${what} where one is needed`);
  return element;
}

/** An amount may have more decimals than its currency only if they are zeros. */
export function moneyOf(amount: Element): Money {
  const { currency = '' } = amount;
  if (!isKnownCurrency(currency)) throw faultAt(amount, 'an amount with no known currency');
  const match = DECIMAL.exec(amount.text);
  if (!match) throw faultAt(amount, 'an amount that is not a plain decimal number');

  const [, whole = '', fraction = ''] = match;
  const places = minorDigits(currency);
  if (/[1-9]/.test(fraction.slice(places)))
    throw faultAt(amount, `an amount with more decimal places than ${currency} has`);
  const digits = whole + fraction.slice(0, places).padEnd(places, '0');
  return { minor: withinLimit(amount, BigInt(digits)), currency };
}

/** For an amount, or for a sum that ends with it. */
export function withinLimit(amount: Element, minor: bigint): bigint {
  if (minor > MAX_MINOR) throw faultAt(amount, 'an amount that is too large');
  return minor;
}

export function isDebit(parent: Element): boolean {
  const mark = required(parent, 'CdtDbtInd', 'mark for debit or credit');
  if (mark.text !== 'DBIT' && mark.text !== 'CRDT')
    throw faultAt(mark, 'a mark that is neither debit nor credit');
  return mark.text === 'DBIT';
}

/** The day as written, in whatever zone. The element holds a date or a time, or a choice between the two. */
export function dayOf(element: Element): string {
  const { text } = element.children?.[0] ?? element;
  const [, year, month, day] = DATE.exec(text) ?? [];
  // Day 0 of the next month is the last of this one.
  if (
    !day ||
    (Number(day) > 28 && Number(day) > new Date(Date.UTC(Number(year), Number(month), 0)).getUTCDate())
  )
    throw faultAt(element, 'a date that is not valid');
  return text.slice(0, 10);
}

export function idOf(element: Element | undefined): string | undefined {
  if (!element?.text || element.text === 'NOTPROVIDED') return undefined;
  if (element.text.length > MAX_ID_LENGTH)
    throw faultAt(element, `a reference or code of more than ${MAX_ID_LENGTH} characters`);
  return element.text;
}

/** A choice between a standard code and the bank's own. Older versions have the bare code. */
export function codeOf(element: Element | undefined): string | undefined {
  return idOf(element?.children?.[0] ?? element);
}

export function accountOf(account: Element | undefined): AccountId | undefined {
  const iban = idOf(find(account, 'Id', 'IBAN'));
  if (iban) return { iban: iban.replace(/\s/g, '').toUpperCase() };
  const number = idOf(find(account, 'Id', 'Othr', 'Id'));
  if (!number) return undefined;
  return isValidIBAN(number) ? { iban: number } : { number };
}

/** Strangers write these texts, so nothing stays that could start a line or turn one around. */
export function lineOf(parts: (string | undefined)[], maxLength = MAX_LINE_LENGTH): string {
  const joined = parts.filter(Boolean).join(' ');
  const line = NOT_PLAIN.test(joined) ? joined.replace(/[\s\p{Cc}\p{Bidi_Control}]+/gu, ' ').trim() : joined;
  return line.length > maxLength ? copyOf(line.slice(0, maxLength).replace(/\p{Cs}$/u, '')) : line;
}

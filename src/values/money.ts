import { refuseCardNumber } from './card-number.ts';
import { withoutCurrencyMark } from './currency-marks.ts';
import { minorDigits, parseCurrency } from './currency.ts';
import { foldDigitsAndWidth } from './digits.ts';
import { Refusal } from './refusal.ts';

export interface Money {
  minor: bigint;
  currency: string;
}

interface Decimal {
  whole: string;
  fraction: string;
}

const MAX_INPUT_LENGTH = 64;
/** A double holds 15 digits exactly, and 9,000 of the largest amounts still sum within a bigint column. */
const MAX_MINOR_DIGITS = 15;
/** Keeps a 14- or 15-digit card number from passing as an amount of yen. */
const MAX_WHOLE_DIGITS = 13;

const UNGROUPED = /^(?<whole>\d*)(?:[.,](?<fraction>\d+))?$/;
const THOUSANDS = /^(?<whole>[1-9]\d{0,2}([., '])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,](?<fraction>\d+))?$/;
const LAKHS = /^(?<whole>[1-9]\d?(?:,\d\d)+,\d{3})(?:\.(?<fraction>\d+))?$/;

const AMBIGUOUS = /^[1-9]\d{0,2}[.,]\d{3}$/;
/** With three decimals, any last group may be the fraction. Only "1.250", the standard form, is safe. */
const AMBIGUOUS_DINARS = /^[1-9]\d{0,2}(?:(?:,\d{3})+|(?:\.\d{3}){2,})$/;

/** Reads a positive amount in major units. It never rounds, and never picks between two readings. */
export function parseMoney(amount: string | number, currency: string): Money {
  const code = parseCurrency(currency);
  const { whole, fraction } = typeof amount === 'number' ? readNumber(amount, code) : readText(amount, code);
  if (!fitsMinorUnit(fraction, code)) throw tooPrecise(code);

  const minor = toMinor({ whole, fraction }, code);
  if (minor === 0n) throw invalid('must be greater than zero', 'If nothing is owed, request nothing.');
  if (minor >= 10n ** BigInt(maxWholeDigits(code) + minorDigits(code))) throw tooLarge(code);
  return { minor, currency: code };
}

/** The form for signed terms and providers: "12.50" EUR, "100" JPY, "1.250" KWD. */
export function decimalAmount({ minor, currency }: Money): string {
  if (minor < 0n) return `-${decimalAmount({ minor: -minor, currency })}`;
  const places = minorDigits(currency);
  const digits = String(minor).padStart(places + 1, '0');
  return places === 0 ? digits : `${digits.slice(0, -places)}.${digits.slice(-places)}`;
}

/** Groups with no-break spaces, the one separator that no locale takes for a decimal mark. */
export function displayAmount(money: Money): string {
  return decimalAmount(money).replace(/\d+/, (whole) => whole.replace(/\B(?=(?:\d{3})+$)/g, '\u00a0'));
}

export function displayMoney(money: Money): string {
  return `${displayAmount(money)} ${money.currency}`;
}

/** A JSON number has no grouping, and its shortest decimal form is what the caller wrote. */
function readNumber(amount: number, currency: string): Decimal {
  if (!Number.isFinite(amount)) throw invalid('is not a finite number');
  if (amount < 0) throw negative();
  const text = String(amount);
  if (text.includes('e')) throw amount < 1 ? tooPrecise(currency) : tooLarge(currency);
  const [whole = '', fraction = ''] = text.split('.');
  if (whole.length > MAX_WHOLE_DIGITS) refuseCardNumber('amount', whole);
  return { whole, fraction };
}

function readText(amount: string, currency: string): Decimal {
  if (amount.length > MAX_INPUT_LENGTH) throw invalid(`is longer than ${MAX_INPUT_LENGTH} characters`);
  // Invoices close a whole amount with a dash: "12.-" in Switzerland, "12:-" in Sweden and "12/-" in India.
  const dashed = simplify(amount)
    .replace(/(?<=\d\.\d\d) ?\/-(?=[^\d-]*$)/, '')
    .replace(/ ?[/:]-(?=[^\d-]*$)/, '.-');
  const text = withoutCurrencyMark(dashed, currency).replace(/(?<=\d[.,])--?$/, '00');
  const parts = (UNGROUPED.exec(text) ?? THOUSANDS.exec(text) ?? LAKHS.exec(text))?.groups;
  const whole = parts?.whole?.replace(/\D/g, '') ?? '';
  const fraction = parts?.fraction ?? '';

  if (!parts || whole.length > MAX_WHOLE_DIGITS) refuseCardNumber('amount', amount);
  if (!parts || text === '') throw unreadable(text, currency);

  const places = minorDigits(currency);
  if ((places === 3 ? AMBIGUOUS_DINARS : AMBIGUOUS).test(text)) throw ambiguous(text, currency);
  // Spare zeros are harmless after a dot, but "1000,000" and "1,0000" may be groups gone wrong.
  if (text.endsWith(`,${fraction}`) && fraction.length > Math.max(places, 2)) {
    throw invalid(`has a misplaced separator, or more decimal places than ${currency} has`);
  }
  return { whole, fraction };
}

function simplify(amount: string): string {
  return foldDigitsAndWidth(amount)
    .trim()
    .replace(/\p{Zs}/gu, ' ')
    .replace(/[\u02bc\u066c\u2019]/g, "'")
    .replace(/\u066b/g, '.')
    .replace(/[\p{Pd}\u2212]/gu, '-')
    .toUpperCase();
}

function fitsMinorUnit(fraction: string, currency: string): boolean {
  return /^0*$/.test(fraction.slice(minorDigits(currency)));
}

function toMinor({ whole, fraction }: Decimal, currency: string): bigint {
  const places = minorDigits(currency);
  return BigInt(whole + fraction.slice(0, places).padEnd(places, '0'));
}

function maxWholeDigits(currency: string): number {
  return Math.min(MAX_WHOLE_DIGITS, MAX_MINOR_DIGITS - minorDigits(currency));
}

/** The one refusal that repeats digits, so that the caller can copy the reading it meant. */
function ambiguous(text: string, currency: string): Refusal {
  const whole = text.slice(0, -3).replace(/\D/g, '');
  const fraction = text.slice(-3);
  const write = (reading: Decimal): string => decimalAmount({ minor: toMinor(reading, currency), currency });
  const ifDecimal = fitsMinorUnit(fraction, currency)
    ? `If it marks decimals, write "${write({ whole, fraction })}".`
    : `If it marks decimals, the amount can't be paid: ${precisionOf(currency)}.`;
  return new Refusal(
    'ambiguous_amount',
    'amount is ambiguous: its last separator could mark thousands or decimals.',
    `If it marks thousands, write "${write({ whole: whole + fraction, fraction: '' })}". ${ifDecimal}`,
  );
}

function unreadable(text: string, currency: string): Refusal {
  if (text === '') return invalid('has no digits');
  // After rupees, "Cr" is as likely a crore.
  if (/^[-(]|-$/.test(text) || (/\d ?CR$/.test(text) && currency !== 'INR')) return negative();
  if (/\dE[+-]?\d/.test(text)) return invalid('uses exponent notation');
  if (/[\p{L}\p{Sc}]/u.test(text)) {
    return invalid(`holds letters or a currency sign that can't be read as ${currency} alone`);
  }
  return invalid(/^[\d., ']+$/.test(text) ? 'has a misplaced separator' : 'is not a decimal number');
}

function precisionOf(currency: string): string {
  return `${currency} has ${minorDigits(currency) || 'no'} decimal places`;
}

function tooPrecise(currency: string): Refusal {
  return invalid(
    `is too precise: ${precisionOf(currency)}`,
    'Amounts are never rounded. Send the exact amount to pay, as a string.',
  );
}

function tooLarge(currency: string): Refusal {
  return invalid(
    `is too large: ${currency} takes at most ${maxWholeDigits(currency)} digits before the decimal mark`,
    'Check the amount. It is in major units, such as euros rather than cents.',
  );
}

/** Without its sign, the same amount would pay the payee what they owe. */
function negative(): Refusal {
  return invalid(
    'must be greater than zero, and this one is a credit',
    'A credit note is deducted from an invoice, and never paid. Do not send it without its sign.',
  );
}

function invalid(
  cause: string,
  remedy = 'Send digits only, with a dot before any decimals, such as "1250" or "12.50".',
): Refusal {
  return new Refusal('invalid_amount', `amount ${cause}.`, remedy);
}

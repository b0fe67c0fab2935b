import cardValidator from 'card-validator';
import { isSCORReferenceValid } from 'swissqrbill/utils';
import { foldDigitsAndWidth } from './digits.ts';
import { countrySpecs, isValidIBAN } from './iban.ts';
import { Refusal } from './refusal.ts';

const MIN_CARD_DIGITS = 12;
const MAX_CARD_DIGITS = 19;
const MAX_RF_LENGTH = 25;

const DIGIT_RUN = /\d+(?:[ .-]{1,3}\d+)*/g;
/** Other separators join dates, times and lists too, so they count only between groups shaped like a card's. */
const CARD_SHAPED_LIST =
  /(?<!\d)(?=(\d{4}(?:(?: ?[,/;:+|*] ?\d{4}){3}| ?[,/;:+|*] ?\d{6} ?[,/;:+|*] ?\d{4,5}))(?!\d))/g;
/** A supplier's invoice numbers on one payment lie this close together. A card's four groups almost never do. */
const MAX_LIST_SPREAD = 500;
const HEX_ID =
  /(?<![A-Z\d])(?:[A-F\d]{8}(?:-[A-F\d]{4}){3}-[A-F\d]{12}|(?=\d*[A-F])[A-F\d]{24,})(?![A-Z\d])/g;
const BANK_REFERENCE_START = /(?<=^|[^A-Z\d]|IBAN)[A-Z]{2}[ -]?\d\d/g;
/** A CVC, or a month with an optional year and CVC. */
const EXPIRY_OR_CVC = /^(?:\d{3}|(?:0[1-9]|1[0-2])(?:(?:20)?[2-4]\d(?:\d{3,4})?)?)$/;

/**
 * Refuses text that holds a card number: an issuer's prefix, one of that issuer's lengths and a Luhn
 * check digit. This stops a card passed on by mistake. No filter stops one that was encoded on purpose.
 */
export function refuseCardNumber(field: string, text: string): void {
  if (/^[ -~]*$/.test(text) && text.replace(/\D/g, '').length < MIN_CARD_DIGITS) return;
  const searchable = withoutBankReferences(simplify(text).replace(HEX_ID, '#'));
  const runs = searchable.match(DIGIT_RUN) ?? [];
  if (
    runs.some((run) => holdsPrintedCard(run) || startsWithDictatedCard(run)) ||
    holdsListedCard(searchable)
  ) {
    // A KID, an OCR number and a FIK id end in the same check digit as a card does.
    const ifNordic =
      field === 'reference'
        ? ' If it is a Nordic invoice’s KID, OCR or FIK number, send it as creditor_reference.'
        : '';
    throw new Refusal(
      'card_number_refused',
      `${field} holds what looks like a payment card number.`,
      `Leave the number out. A person links a card on their own, through link_card.${ifNordic}`,
    );
  }
}

function simplify(text: string): string {
  const visible = text.replace(/[\p{M}\p{Default_Ignorable_Code_Point}]/gu, '');
  return foldDigitsAndWidth(visible.normalize('NFKC'))
    .replace(/(?:\s|%20)+/g, ' ')
    .replace(/[\p{Pd}_\u00b7\u2212\u30fb\u30fc]/gu, '-')
    .toUpperCase();
}

/** The matches overlap, so that a number before the card can't hide its last group. */
function holdsListedCard(text: string): boolean {
  return [...text.matchAll(CARD_SHAPED_LIST)].some(
    ([, list = '']) => !isListOfInvoices(list) && isCard(list.replace(/\D/g, '')),
  );
}

function isListOfInvoices(list: string): boolean {
  const numbers = list.split(/\D+/).map(Number);
  return new Set(numbers).size === 4 && Math.max(...numbers) - Math.min(...numbers) <= MAX_LIST_SPREAD;
}

/** IBANs and ISO 11649 references are printed in fours too, but their own check digits vouch for them. */
function withoutBankReferences(text: string): string {
  let kept = '';
  let from = 0;
  for (const { index } of text.matchAll(BANK_REFERENCE_START)) {
    const length = index < from ? 0 : bankReferenceLength(text, index);
    if (length === 0) continue;
    kept += `${text.slice(from, index)}#`;
    from = index + length;
  }
  return kept + text.slice(from);
}

function bankReferenceLength(text: string, start: number): number {
  const prefix = text.slice(start, start + 2);
  const maxLength = prefix === 'RF' ? MAX_RF_LENGTH : (countrySpecs[prefix]?.chars ?? 0);
  const isValid = prefix === 'RF' ? isSCORReferenceValid : isValidIBAN;
  const nextGroup = /[ .-]?([A-Z\d]{1,35})/y;
  nextGroup.lastIndex = start;

  let compact = '';
  let length = 0;
  for (let group = nextGroup.exec(text); group; group = nextGroup.exec(text)) {
    compact += group[1];
    if (compact.length > maxLength) break;
    if (isValid(compact)) length = nextGroup.lastIndex - start;
  }
  return length;
}

/**
 * Compact, or grouped as cards are (4-4-4-4, 4-6-5, 6-13, 8-8), anywhere in the run. One number in ten
 * passes Luhn, so trying every grouping would refuse date ranges, phone numbers and order numbers.
 */
function holdsPrintedCard(run: string): boolean {
  const groups = run.split(/\D+/);
  return groups.some((first, index) => {
    if (![4, 6, 8].includes(first.length)) return isCard(first);
    let digits = first;
    for (const group of groups.slice(index + 1, index + 5)) {
      digits += group;
      if (isCard(digits)) return true;
      if (group.length < 4) break;
    }
    return false;
  });
}

/** Any other grouping, such as pairs, counts only at the common lengths and with one kind of separator. */
function startsWithDictatedCard(run: string): boolean {
  const separator = /\D+/.exec(run)?.[0] ?? ' ';
  let digits = '';
  for (const group of run.split(separator, 16)) {
    digits += group;
    if (/^\d{15,16}$/.test(digits) && passesIssuerRules(digits)) return true;
  }
  return false;
}

function isCard(digits: string): boolean {
  if (passesIssuerRules(digits)) return true;
  return [15, 16].some(
    (length) => EXPIRY_OR_CVC.test(digits.slice(length)) && passesIssuerRules(digits.slice(0, length)),
  );
}

function passesIssuerRules(digits: string): boolean {
  if (digits.length < MIN_CARD_DIGITS || digits.length > MAX_CARD_DIGITS) return false;
  // The library lists 1800 for JCB, but Unix times in micro- and nanoseconds start so in January 2027.
  if (digits.startsWith('1800')) return false;
  return cardValidator.number(digits, { luhnValidateUnionPay: true }).isValid;
}

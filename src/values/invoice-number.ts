import { foldDigitsAndWidth } from './card-number.ts';

/** What models write when they have no invoice number. As one, it would block every later payment to the payee. */
const PLACEHOLDER = new RegExp(
  '^(?:0*|X+|NA|KA|NIL|NONE|NULL|UNDEFINED|UNKNOWN|UNSPECIFIED|EMPTY|BLANK|MISSING|PENDING|PLACEHOLDER|TB[ACD]|TODO|' +
    'TOBE(?:ADVISED|CONFIRMED|DETERMINED)|(?:NOT|NONE)(?:APPLICABLE|AVAILABLE|GIVEN|KNOWN|PROVIDED|SPECIFIED|STATED)|' +
    'NO(?:INVOICE)?(?:NUMBER|ID)?|OHNE|KEINE|UNBEKANNT)$',
);

/** Words that stand beside a number and are no part of it. A short one such as INV or RE can be its prefix. */
const LABELS = new Set(
  'INVOICE INVOICES BILL RECHNUNG RECHNUNGSNR RECHNUNGSNUMMER FACTURE FACTURA FATTURA FACTUUR FAKTURA'.split(
    ' ',
  ),
);
const FILLERS = new Set('NO NR NUM NUMBER REF PDF XML PNG JPG JPEG DOC DOCX'.split(' '));

/** The text as typed, apart from case and punctuation. Stored in `external_key`, so it never changes. */
export function externalKeyOf(externalId: string): string {
  const folded = externalId.normalize('NFKC').toUpperCase();
  return folded.match(/[\p{L}\p{M}]+|\p{N}+/gu)?.join('-') ?? folded;
}

/**
 * Equal for spellings that are surely one invoice: `INV-0042`, `inv 42` and `INV٤٢`. `1-23` and `12-3` are two.
 * Null for a placeholder. Claims store it, so a change to it needs a migration.
 */
export function invoiceKeyOf(externalId: string | null): string | null {
  const parts = partsOf(externalId ?? '').map(withoutLeadingZeros);
  return PLACEHOLDER.test(parts.join('')) ? null : parts.join('-');
}

/** The texts in which a transfer may carry its invoice's number. */
export interface InvoiceTexts {
  external_id: string | null;
  reference: string | null;
}

/**
 * Whether two transfers may be for one invoice though their keys differ: `INV-42` and `42`, `INV-42.pdf` or a
 * reference that names it, or `2027-001` and `2027001`. `A-42` and `B-42` are two. References are compared only
 * if one of the transfers has no invoice number, since different invoices often share a customer number.
 */
export function mayBeOneInvoice(one: InvoiceTexts, other: InvoiceTexts): boolean {
  const areBothNumbered = [one, other].every(({ external_id }) => invoiceKeyOf(external_id) !== null);
  const read = (texts: InvoiceTexts): Reading[] =>
    readingsOf(areBothNumbered ? { ...texts, reference: null } : texts);
  const others = read(other);
  return read(one).some((a) => others.some((b) => isWithin(a, b) || isWithin(b, a)));
}

/** Two transfers that may be for one invoice share one of these, so an index can find them. */
export function searchDigitsOf(texts: InvoiceTexts): string[] {
  const numbers = readingsOf(texts).flatMap((reading) => reading.numbers);
  return [...new Set(numbers.map(({ digits }) => digits.join('').replaceAll('0', '')))];
}

interface Reading {
  numbers: { letters: string[]; digits: string[] }[];
  /** False for a reference such as "Rent March 2027", whose digits alone say nothing of an invoice. */
  namesAnInvoice: boolean;
}

/** Each text is read as one number, and as a number for each word with digits. */
function readingsOf({ external_id, reference }: InvoiceTexts): Reading[] {
  const readings: Reading[] = [];
  if (external_id && invoiceKeyOf(external_id)) {
    const words = wordsWithDigits(external_id);
    // With one such word, the whole text is the stricter reading: it tells "A 42" from "B 42".
    readings.push(readingOf([external_id], true), readingOf(words.length > 1 ? words : [], true));
  }
  const words = wordsWithDigits(reference ?? '');
  if (reference && words.length > 0) {
    const namesAnInvoice =
      words.some(looksLikeInvoiceNumber) || partsOf(reference).some((part) => LABELS.has(part));
    readings.push(readingOf([reference], namesAnInvoice), readingOf(words, namesAnInvoice));
  }
  return readings.filter(({ numbers }) => numbers.length > 0);
}

function readingOf(texts: string[], namesAnInvoice: boolean): Reading {
  const numbers = texts.map(partsOf).map((parts) => ({
    letters: parts.filter((part) => !isDigits(part) && !LABELS.has(part) && !FILLERS.has(part)),
    digits: parts.filter(isDigits),
  }));
  return { numbers, namesAnInvoice };
}

/** Every number of the first has its like in the second: the same digits, and no letters that contradict. */
function isWithin(part: Reading, whole: Reading): boolean {
  return (
    part.namesAnInvoice &&
    part.numbers.every((a) =>
      whole.numbers.some(
        (b) => haveSameDigits(a.digits, b.digits) && haveFittingLetters(a.letters, b.letters),
      ),
    )
  );
}

function haveSameDigits(a: string[], b: string[]): boolean {
  const spellings = (runs: string[]): string[] => [
    withoutLeadingZeros(runs.join('')),
    runs.map(withoutLeadingZeros).join(''),
  ];
  return spellings(a).some((spelling) => spellings(b).includes(spelling));
}

function haveFittingLetters(a: string[], b: string[]): boolean {
  return (
    a.join('') === b.join('') || a.every((part) => b.includes(part)) || b.every((part) => a.includes(part))
  );
}

/** Two digits with letters, or three that are not a year. */
function looksLikeInvoiceNumber(word: string): boolean {
  const parts = partsOf(word);
  const digits = parts.filter(isDigits).join('');
  if (!parts.every(isDigits)) return digits.length >= 2;
  return digits.length >= 3 && !/^(?:19|20)\d\d$/.test(digits);
}

function wordsWithDigits(text: string): string[] {
  return text.split(/[\s,;]+/).filter((word) => /\p{Nd}/u.test(word));
}

/** Runs of letters and runs of digits, in upper case and with ASCII digits. */
function partsOf(text: string): string[] {
  return foldDigitsAndWidth(text.normalize('NFKC').toUpperCase()).match(/[\p{L}\p{M}]+|\p{N}+/gu) ?? [];
}

function isDigits(part: string): boolean {
  return /^\p{N}/u.test(part);
}

function withoutLeadingZeros(part: string): string {
  return part.replace(/^0+(?=\d)/, '');
}

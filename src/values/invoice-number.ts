import { foldDigitsAndWidth } from './digits.ts';
import { remembered } from './remembered.ts';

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
const PREFIXES = new Set('INV RE RG RNR'.split(' '));
/** These come with a number that stays the same from one invoice to the next. */
const OTHER_NUMBERS = new Set(
  'CUSTOMER CUST CLIENT ACCOUNT ACCT CONTRACT FLAT KD KDNR KUNDE KUNDENNR VERTRAG'.split(' '),
);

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
  creditor_reference?: string | undefined;
}

/** Both references as one line of text. */
export function referenceLineOf({ creditor_reference, reference }: InvoiceTexts): string | null {
  return [creditor_reference, reference].filter(Boolean).join(' ') || null;
}

/**
 * Whether two transfers may be for one invoice though their keys differ: `INV-42` and `42`, `INV-42.pdf` or a
 * reference that names it, or `2027-001` and `2027001`. `A-42` and `B-42` are two. Where both have an invoice
 * number their references don't count, since different invoices often share one.
 */
export function mayBeOneInvoice(one: InvoiceTexts, other: InvoiceTexts): boolean {
  if (isNumberedBy(one, other.creditor_reference) || isNumberedBy(other, one.creditor_reference)) return true;
  // Two structured references that differ tell two invoices apart, whatever text comes with them.
  if (one.creditor_reference && other.creditor_reference) return readAlike(one, other);
  return withEachReference(one).some((a) => withEachReference(other).some((b) => readAlike(a, b)));
}

/** Two transfers that may be for one invoice share one of these, so an index can find them. */
export function searchDigitsOf(texts: InvoiceTexts): string[] {
  const numbers = withEachReference(texts)
    .map(read)
    .flatMap(({ stated = [], reference }) => [...stated, ...reference].flat());
  return [...new Set(numbers.map(({ digits }) => digits.join('').replaceAll('0', '')))];
}

/** Models give a structured reference as the invoice's number, too. */
function isNumberedBy({ external_id }: InvoiceTexts, creditorReference: string | undefined): boolean {
  return !!creditorReference && partsOf(external_id ?? '').join('') === partsOf(creditorReference).join('');
}

/** Another request for the invoice may carry only one of the two references. */
function withEachReference(texts: InvoiceTexts): InvoiceTexts[] {
  const { external_id, reference, creditor_reference } = texts;
  if (!reference || !creditor_reference) return [texts];
  return [texts, { external_id, reference }, { external_id, reference: creditor_reference }];
}

function readAlike(one: InvoiceTexts, other: InvoiceTexts): boolean {
  const [a, b] = [read(one), read(other)];
  if (a.stated && b.stated) return eitherIsWithin(a.stated, b.stated);
  if (one.creditor_reference && one.creditor_reference === other.creditor_reference) return true;
  if (eitherIsWithin([a.cited], [b.cited])) return true;
  if (a.stated) return isWithin(a.stated, b.reference);
  if (b.stated) return isWithin(b.stated, a.reference);
  return eitherIsWithin([a.telling], [b.telling]);
}

interface InvoiceNumber {
  letters: string[];
  digits: string[];
}

/** The numbers that a text holds, on one way of reading it. */
type Reading = InvoiceNumber[];

interface Readings {
  /** Of the `external_id`, if there is one: as one number, and word by word. */
  stated: Reading[] | undefined;
  /** The same of the reference. */
  reference: Reading[];
  /** What the reference gives as an invoice's number: `RE-77812`, `RE 77812` or `Invoice no. 7`. */
  cited: Reading;
  /** The reference as one number, if it has digits that could tell one bill from another. A year or "Flat 12" can't. */
  telling: Reading;
}

/** Each line of a run may be compared with dozens of others. */
const readings = new WeakMap<InvoiceTexts, Readings>();

function read(texts: InvoiceTexts): Readings {
  const known = readings.get(texts) ?? readAnew(texts);
  readings.set(texts, known);
  return known;
}

function readAnew(texts: InvoiceTexts): Readings {
  const { external_id } = texts;
  const words = wordsOf(referenceLineOf(texts) ?? '');
  const whole = words.some(hasDigits) ? [numberIn(words.join(' '))] : [];
  const isTelling = (word: string): boolean =>
    /^(?!(?:19|20)\d\d$)\d{3}/.test(numberIn(word).digits.join(''));
  return {
    stated: external_id && invoiceKeyOf(external_id) ? readExternalId(external_id) : undefined,
    reference: [whole, words.filter(hasDigits).map(numberIn)],
    cited: words.filter((word, place) => isCited(word, words.slice(0, place))).map(numberIn),
    telling: words.some(isTelling) ? whole : [],
  };
}

function readExternalId(externalId: string): Reading[] {
  const words = wordsOf(externalId).filter(hasDigits);
  // With one such word, only the whole text tells "A 42" from "B 42".
  return [[numberIn(externalId)], words.length > 1 ? words.map(numberIn) : []];
}

function isCited(word: string, wordsBefore: string[]): boolean {
  const { letters, digits } = numberIn(word);
  const before = wordsBefore.findLast((one) => partsOf(one).some((part) => !FILLERS.has(part))) ?? '';
  // A word with digits is a number of its own, and says nothing of the next.
  const context = partsOf(hasDigits(before) ? word : `${before} ${word}`);
  if (digits.length === 0 || context.some((part) => OTHER_NUMBERS.has(part))) return false;
  if (context.some((part) => LABELS.has(part))) return true;
  return letters.length > 0 ? digits.join('').length >= 2 : PREFIXES.has(partsOf(before).join(''));
}

function numberIn(text: string): InvoiceNumber {
  const parts = partsOf(text);
  return {
    letters: parts.filter((part) => !hasDigits(part) && !LABELS.has(part) && !FILLERS.has(part)),
    digits: parts.filter(hasDigits),
  };
}

function eitherIsWithin(a: Reading[], b: Reading[]): boolean {
  return isWithin(a, b) || isWithin(b, a);
}

/** On some reading of each, every number of the first has its like in the second. */
function isWithin(parts: Reading[], wholes: Reading[]): boolean {
  return parts.some(
    (part) => part.length > 0 && wholes.some((whole) => part.every((a) => whole.some((b) => areAlike(a, b)))),
  );
}

/** The same digits, with or without their separators, and no letters that contradict. */
function areAlike(a: InvoiceNumber, b: InvoiceNumber): boolean {
  const joined = ({ digits }: InvoiceNumber): string => withoutLeadingZeros(digits.join(''));
  const apart = ({ digits }: InvoiceNumber): string => digits.map(withoutLeadingZeros).join('-');
  const hasLettersOf = (one: InvoiceNumber, other: InvoiceNumber): boolean =>
    other.letters.every((part) => one.letters.includes(part));
  return (
    (joined(a) === joined(b) || apart(a) === apart(b)) &&
    (a.letters.join('') === b.letters.join('') || hasLettersOf(a, b) || hasLettersOf(b, a))
  );
}

function wordsOf(text: string): string[] {
  return text.split(/[\s,;]+/);
}

/** Runs of letters and runs of digits, in upper case and with ASCII digits. */
const partsOf = remembered(
  (text: string): readonly string[] =>
    foldDigitsAndWidth(text.normalize('NFKC').toUpperCase()).match(/[\p{L}\p{M}]+|\p{N}+/gu) ?? [],
);

function hasDigits(text: string): boolean {
  return /\p{N}/u.test(text);
}

function withoutLeadingZeros(part: string): string {
  return part.replace(/^0+(?=\d)/, '');
}

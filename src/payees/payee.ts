import { countrySpecs, isValidBIC, isValidIBAN, validateIBAN, ValidationErrorsIBAN } from '../values/iban.ts';
import abaRouting from 'validator/lib/isAbaRouting.js';
import { foldDigitsAndWidth, refuseCardNumber } from '../values/card-number.ts';
import { parseDisplayText } from '../values/display-text.ts';
import { Refusal } from '../values/refusal.ts';

export type AccountKind = 'iban' | 'local' | 'destination';

type LocalAccount = { country: string; bank_code: string; number: string };

/** An account that one provider keeps, under that provider's id for it. Only the directory names one. */
export type Destination = { provider: string; account: string };

/** Plain JSON with no undefined members, because it goes into signed terms. */
export type Payee = BankPayee | { name: string; bic?: never; destination: Destination };

export type BankPayee =
  { name: string; bic?: string; iban: string } | { name: string; bic?: string; account: LocalAccount };

export interface PayeeInput {
  name: string;
  iban?: string | undefined;
  bic?: string | undefined;
  account?: LocalAccount | undefined;
}

const MAX_NAME_LENGTH = 70;
const MAX_INPUT_LENGTH = 100;
const NAMES_A_CARD =
  /VISA|MASTER|MAESTRO|AMEX|AMERICANEXPRESS|DINERS|DISCOVER|JCB|UNIONPAY|CARD|CREDIT|DEBIT/;
const MAX_BANK_CODE_LENGTH = 20;
const MAX_ACCOUNT_NUMBER_LENGTH = 34;

const FIELDS = {
  'payee.iban': ['invalid_iban', "Copy the IBAN again from the payee's own details. Never guess a digit."],
  'payee.bic': ['invalid_bic', "Copy the BIC again from the payee's own details, or leave it out."],
  'payee.account.country': ['invalid_account', 'Send a two-letter ISO 3166 code, such as US or JP.'],
  'payee.account.bank_code': ['invalid_account', "Copy the bank code again from the payee's own details."],
  'payee.account.number': ['invalid_account', "Copy the number again from the payee's own details."],
} as const;
type Field = keyof typeof FIELDS;

/** Territories whose IBANs carry another country's prefix. The library would accept most under both. */
const IBAN_PREFIX_OF = new Map(
  Object.entries({ FI: 'AX', FR: 'BL GF GP MF MQ NC PF PM RE TF WF YT', GB: 'GG IM JE' }).flatMap(
    ([prefix, territories]) => territories.split(' ').map((territory) => [territory, prefix] as const),
  ),
);

/** Letters that Unicode does not decompose, and Persian letters that are often typed as Arabic ones. */
const PLAIN_LETTERS: Record<string, string> = {
  æ: 'ae',
  œ: 'oe',
  ø: 'o',
  ł: 'l',
  đ: 'd',
  ð: 'd',
  ħ: 'h',
  þ: 'th',
  ß: 'ss',
  ı: 'i',
  ς: 'σ',
  '\u06cc': '\u064a',
  '\u0649': '\u064a',
  '\u06a9': '\u0643',
};

export function parsePayee(input: PayeeInput): BankPayee {
  const name = parseDisplayText('payee.name', input.name, MAX_NAME_LENGTH);
  const iban = input.iban?.trim();
  const bic = input.bic?.trim() ? { bic: parseBic(input.bic) } : {};

  if (iban && !input.account) return { name, ...bic, iban: parseIban(iban) };
  if (input.account && !iban) return { name, ...bic, account: parseAccount(input.account) };
  throw new Refusal(
    'invalid_payee',
    iban ? 'payee has both iban and account.' : 'payee has neither iban nor account.',
    'Send iban alone or, for a country without IBANs, account alone.',
  );
}

/** Which ids exist is the provider's to say. They may be case-sensitive, so they stay as typed. */
export function parseDestinationPayee(typedName: string, typed: Destination): Payee {
  const name = parseDisplayText('payee.name', typedName, MAX_NAME_LENGTH);
  const destination = { provider: typed.provider.trim().toLowerCase(), account: typed.account.trim() };
  for (const [field, value] of Object.entries(destination)) {
    if (/^[\w-]{1,64}$/.test(value)) continue;
    const message = `payee.destination.${field} must be at most 64 letters, digits, "_" and "-".`;
    throw new Refusal('invalid_account', message, 'Copy it again.');
  }
  return { name, destination };
}

export function accountKind(payee: Payee): AccountKind {
  if ('destination' in payee) return 'destination';
  return 'iban' in payee ? 'iban' : 'local';
}

/** The account's identity, whatever the name and BIC. Duplicate checks and limits rest on it. */
export function accountKey(payee: Payee): string {
  if ('iban' in payee) return `iban:${payee.iban}`;
  if ('destination' in payee) return `destination:${payee.destination.provider}:${payee.destination.account}`;
  const { country, bank_code, number } = payee.account;
  // Many banks pad with zeros, and a padded number must not pass for a second payee.
  return `local:${country}:${bank_code.replace(/^0+/, '')}:${number.replace(/^0+/, '')}`;
}

/** Never masked: the person has to be able to compare all of it with an invoice. */
export function displayAccount(payee: Payee): string {
  if ('iban' in payee) return inFours(payee.iban);
  if ('destination' in payee) return `${payee.destination.account} (at ${payee.destination.provider})`;
  const { country, bank_code, number } = payee.account;
  return `${inFours(number)} (bank code ${bank_code}, ${country})`;
}

/**
 * Equal for names that a person would take for the same. It merges generously ("Müller", "Mueller",
 * "Muller"), so it may raise a warning but must never choose an account.
 */
export function nameKey(name: string): string {
  const folded = name.normalize('NFKD').toLowerCase();
  const key = folded
    .replace(/\s(?:and|und|et)\s/g, '')
    .replace(/[^\p{L}\p{M}\p{N}]|[\p{Default_Ignorable_Code_Point}\u02b9-\u02bf\u0640]/gu, '')
    // Accents and optional vowel points go. Indic vowel signs and kana voicing marks are spelling, and stay.
    .replace(/[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0670]/g, '')
    .replace(/\p{L}/gu, (letter) => PLAIN_LETTERS[letter] ?? letter)
    .replace(/a[ae]+|[ou]e+/g, (digraph) => digraph.charAt(0));
  return foldDigitsAndWidth(key) || folded;
}

function parseIban(text: string): string {
  const iban = compact('payee.iban', text).replace(/^IBAN:?/, '');
  const fault = ibanFault(iban);
  if (fault === undefined) return iban;
  // After a country code, digits that resemble a card are a mistyped IBAN, and the caller needs its fault.
  if (!/^[A-Z]{2}\d/.test(iban) || !hasIbans(iban.slice(0, 2))) refuseCardNumber('payee.iban', text);
  throw invalid('payee.iban', fault);
}

function ibanFault(iban: string): string | undefined {
  if (!/^[A-Z\d]+$/.test(iban)) return 'must hold letters and digits only';
  const country = iban.slice(0, 2);
  const prefix = IBAN_PREFIX_OF.get(country);
  if (prefix) return `has the wrong country code: IBANs of that territory start with ${prefix}`;
  const length = countrySpecs[country]?.chars;
  if (!length) return 'does not start with the code of a country that has IBANs';
  if (iban.length !== length) return `has the wrong length: that country's IBANs have ${length} characters`;

  const { valid, errorCodes } = validateIBAN(iban);
  if (valid) return undefined;
  if (errorCodes.includes(ValidationErrorsIBAN.WrongBBANFormat)) {
    return 'has the wrong format for its country: a letter or digit is out of place';
  }
  return errorCodes.includes(ValidationErrorsIBAN.WrongIBANChecksum)
    ? 'has wrong check digits, so a character is mistyped'
    : "fails its country's own check digit for account numbers";
}

function parseBic(text: string): string {
  const bic = compact('payee.bic', text);
  if (isValidBIC(bic)) return bic;
  refuseCardNumber('payee.bic', text);
  throw invalid('payee.bic', 'is not a BIC: 8 or 11 characters, with a country code after the first four');
}

function parseAccount(input: LocalAccount): LocalAccount {
  const country = compact('payee.account.country', input.country);
  if (!Object.hasOwn(countrySpecs, country)) throw invalid('payee.account.country', 'is not a country code');

  const bankCode = parseCode('payee.account.bank_code', input.bank_code, MAX_BANK_CODE_LENGTH);
  refuseCardNumber('payee.account.bank_code', bankCode);
  const number = parseCode('payee.account.number', input.number, MAX_ACCOUNT_NUMBER_LENGTH);
  // Real account numbers can have a card's prefix, length and check digit, so the bank code decides.
  if (NAMES_A_CARD.test(bankCode)) refuseCardNumber('payee.account.number', number);
  if (country === 'US' && !abaRouting.default(bankCode))
    throw invalid(
      'payee.account.bank_code',
      'is not a US routing number, which has nine digits, the last a check digit',
    );

  // An account with two spellings would have two keys, and slip past the duplicate checks.
  if (hasIbans(country) || isValidIBAN(number)) {
    throw new Refusal(
      'invalid_account',
      'payee.account is only for countries without IBANs, and this account has an IBAN.',
      "Send the payee's IBAN as payee.iban instead.",
    );
  }
  return { country, bank_code: bankCode, number };
}

function parseCode(field: Field, text: string, maxLength: number): string {
  const code = compact(field, text);
  if (!/^[A-Z\d]+$/.test(code)) throw invalid(field, 'must hold letters and digits only, and at least one');
  if (code.length > maxLength) throw invalid(field, `has more than ${maxLength} letters and digits`);
  return code;
}

function compact(field: Field, text: string): string {
  if (text.length > MAX_INPUT_LENGTH) throw invalid(field, `is longer than ${MAX_INPUT_LENGTH} characters`);
  return (
    foldDigitsAndWidth(text)
      // Not the bidi overrides, under which the digits were seen in another order.
      .replace(/(?![\u202d\u202e])[\s\p{Cf}\p{Pd}\u2212./]/gu, '')
      // ASCII only: upper-casing "ß" or "ı" would make valid letters out of invalid ones.
      .replace(/[a-z]/g, (letter) => letter.toUpperCase())
  );
}

function hasIbans(country: string): boolean {
  return IBAN_PREFIX_OF.has(country) || countrySpecs[country]?.chars !== undefined;
}

function inFours(text: string): string {
  return text.replace(/.{4}(?!$)/g, '$& ');
}

function invalid(field: Field, cause: string): Refusal {
  const [code, remedy] = FIELDS[field];
  return new Refusal(code, `${field} ${cause}.`, remedy);
}

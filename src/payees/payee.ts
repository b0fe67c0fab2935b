import { countrySpecs, isValidBIC, isValidIBAN, validateIBAN, ValidationErrorsIBAN } from '../values/iban.ts';
import abaRouting from 'validator/lib/isAbaRouting.js';
import { refuseCardNumber } from '../values/card-number.ts';
import { parseDisplayText } from '../values/display-text.ts';
import { Refusal } from '../values/refusal.ts';
import { parseAddress, type Address, type AddressInput } from './address.ts';
import { compactCode, countryCode } from './codes.ts';

export type AccountKind = 'iban' | 'local' | 'destination';

type AccountType = 'checking' | 'savings';

/** `type` is signed, but two accounts that differ only in it are the same account. */
type LocalAccount = { country: string; bank_code: string; number: string; type?: AccountType };
type LocalAccountInput = Omit<LocalAccount, 'type'> & { type?: string | undefined };

/** An account that one provider keeps, under that provider's id for it. Only the directory names one. */
export type Destination = { provider: string; account: string };

/** Plain JSON with no undefined members, because it goes into signed terms. */
export type Payee = BankPayee | { name: string; bic?: never; address?: never; destination: Destination };

export type BankPayee = { name: string; bic?: string; address?: Address } & (
  { iban: string } | { account: LocalAccount }
);

export type BankAccount = { iban: string; account: LocalAccount; bic: string };

export interface PayeeInput {
  name: string;
  iban?: string | undefined;
  bic?: string | undefined;
  account?: LocalAccountInput | undefined;
  address?: AddressInput | undefined;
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
  'payee.account.type': ['invalid_account', 'Send one of them, or leave it out.'],
} as const;
type Field = keyof typeof FIELDS;

const ACCOUNT_TYPES: [AccountType, spellings: RegExp][] = [
  ['checking', /^(?:BUSINESS|PERSONAL)?(?:CHECKINGS?|CHEQUING|CHEQUE|CURRENT)(?:ACCOUNT)?$/],
  ['savings', /^(?:BUSINESS|PERSONAL)?SAVINGS?(?:ACCOUNT)?$/],
];

/** Territories whose IBANs carry another country's prefix. The library would accept most under both. */
const IBAN_PREFIX_OF = new Map(
  Object.entries({ FI: 'AX', FR: 'BL GF GP MF MQ NC PF PM RE TF WF YT', GB: 'GG IM JE' }).flatMap(
    ([prefix, territories]) => territories.split(' ').map((territory) => [territory, prefix] as const),
  ),
);

export function parsePayee(input: PayeeInput): BankPayee {
  const name = parseDisplayText('payee.name', input.name, MAX_NAME_LENGTH);
  const iban = input.iban?.trim();
  const details = {
    name,
    ...(input.bic?.trim() && { bic: parseBic(input.bic) }),
    ...(input.address && { address: parseAddress(input.address) }),
  };

  if (iban && !input.account) return { ...details, iban: parseIban(iban) };
  if (input.account && !iban) return { ...details, account: parseAccount(input.account) };
  throw new Refusal(
    'invalid_payee',
    iban ? 'payee has both iban and account.' : 'payee has neither iban nor account.',
    'Send iban alone or, for the UK or a country without IBANs, account alone.',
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
export function accountKey(given: Payee): string {
  const payee = withSortCode(given);
  if ('iban' in payee) return `iban:${payee.iban}`;
  if ('destination' in payee) return `destination:${payee.destination.provider}:${payee.destination.account}`;
  const { country, bank_code, number } = payee.account;
  // Many banks pad with zeros, and a padded number must not pass for a second payee.
  return `local:${country}:${bank_code.replace(/^0+/, '')}:${number.replace(/^0+/, '')}`;
}

/** Digit for digit, unlike the key: at some banks a leading zero makes another account. */
export function isSameAccount(a: Payee, b: Payee): boolean {
  if ('iban' in a && 'iban' in b) return a.iban === b.iban;
  return exactAccount(withSortCode(a)) === exactAccount(withSortCode(b));
}

/** The account as it is spelled, without its type. */
export function exactAccount(payee: Payee): string {
  if (!('account' in payee)) return displayAccount(payee);
  const { country, bank_code, number } = payee.account;
  return `${country} ${bank_code} ${number}`;
}

/** A UK account has two spellings. Its IBAN holds the sort code and the number, but they don't give the IBAN. */
export function withSortCode(payee: Payee): Payee {
  if (!('iban' in payee && payee.iban.startsWith('GB'))) return payee;
  const { name, iban } = payee;
  return { name, account: { country: 'GB', bank_code: iban.slice(8, 14), number: iban.slice(14) } };
}

/** Where the account is kept. Empty for a destination. */
export function countryOf(payee: Payee): string {
  if ('iban' in payee) return payee.iban.slice(0, 2);
  return 'account' in payee ? payee.account.country : '';
}

/** Never masked: the person has to be able to compare all of it with an invoice. */
export function displayAccount(payee: Payee): string {
  if ('iban' in payee) return inFours(payee.iban);
  if ('destination' in payee) return `${payee.destination.account} (at ${payee.destination.provider})`;
  const { country, bank_code, number, type } = payee.account;
  if (country === 'GB') return `${number} (sort code ${bank_code.replace(/\d\d(?!$)/g, '$&-')})`;
  return `${inFours(number)} (${type ? `${type}, ` : ''}bank code ${bank_code}, ${country})`;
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

function parseAccount(input: LocalAccountInput): LocalAccount {
  const country = countryCode(compact('payee.account.country', input.country));
  if (!country) throw invalid('payee.account.country', 'is not a country code');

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

  if ((IBAN_PREFIX_OF.get(country) ?? country) === 'GB' && !isValidIBAN(number))
    return ukAccount(bankCode, number);

  // An account with two spellings would have two keys, and slip past the duplicate checks.
  if (hasIbans(country) || isValidIBAN(number)) {
    throw new Refusal(
      'invalid_account',
      'payee.account is only for the UK and countries without IBANs, and this account has an IBAN.',
      "Send the payee's IBAN as payee.iban instead.",
    );
  }
  const type = parseAccountType(input.type ?? '');
  return { country, bank_code: bankCode, number, ...(type && { type }) };
}

function parseAccountType(text: string): AccountType | undefined {
  const word = compact('payee.account.type', text);
  const [type] = ACCOUNT_TYPES.find(([, spellings]) => spellings.test(word)) ?? [];
  if (word && !type) throw invalid('payee.account.type', 'is neither checking nor savings');
  return type;
}

/**
 * The Channel Islands and the Isle of Man share the UK's sort codes. Banks pad a shorter number with zeros. As with
 * an IBAN, no payment says the account's type.
 */
function ukAccount(sortCode: string, number: string): LocalAccount {
  if (!/^\d{6}$/.test(sortCode))
    throw invalid('payee.account.bank_code', 'is not a UK sort code, which has six digits');
  if (!/^\d{6,8}$/.test(number))
    throw invalid('payee.account.number', 'is not a UK account number, which has six to eight digits');
  return { country: 'GB', bank_code: sortCode, number: number.padStart(8, '0') };
}

function parseCode(field: Field, text: string, maxLength: number): string {
  const code = compact(field, text);
  if (!/^[A-Z\d]+$/.test(code)) throw invalid(field, 'must hold letters and digits only, and at least one');
  if (code.length > maxLength) throw invalid(field, `has more than ${maxLength} letters and digits`);
  return code;
}

function compact(field: Field, text: string): string {
  if (text.length > MAX_INPUT_LENGTH) throw invalid(field, `is longer than ${MAX_INPUT_LENGTH} characters`);
  return compactCode(text);
}

function hasIbans(country: string): boolean {
  return IBAN_PREFIX_OF.has(country) || countrySpecs[country]?.chars !== undefined;
}

export function inFours(text: string): string {
  return text.replace(/.{4}(?!$)/g, '$& ');
}

function invalid(field: Field, cause: string): Refusal {
  const [code, remedy] = FIELDS[field];
  return new Refusal(code, `${field} ${cause}.`, remedy);
}

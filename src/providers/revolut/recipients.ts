// How Revolut names a payee's account, and what it would refuse. All of it is pure.
import { countryOf, withSortCode, type BankPayee, type Payee } from '../../payees/payee.ts';
import { countrySpecs, isQRIBAN, isValidBIC } from '../../values/iban.ts';
import { Refusal } from '../../values/refusal.ts';
import type { PaymentDraft } from '../contract.ts';

const MAX_POSTCODE_LENGTH = 15;
/** Revolut wants a tax id, a phone number or a reason for the transfer, and the signed terms have none. */
const UNREACHABLE_COUNTRIES = ['BR', 'CL', 'CO', 'IN', 'KR', 'LK'];
const FOR_A_LISTED_PAYEE = 'For a listed payee, an operator adds it to the directory.';

export const ACCOUNT_FIELDS = [
  'iban',
  'account_no',
  'clabe',
  'sort_code',
  'routing_number',
  'bsb_code',
  'bic',
  'account_type',
] as const;

type AccountFields = Partial<Record<(typeof ACCOUNT_FIELDS)[number], string>>;

/** The body of `POST /counterparty`. */
export interface Recipient extends AccountFields {
  company_name: string;
  bank_country: string;
  currency: string;
  address?: { street_line1?: string; city: string; postcode: string; country: string };
}

/** Throws a `Refusal` for a payee that Revolut would not take in this currency. */
export function recipientOf(payee: Payee, currency: string): Recipient {
  const country = countryOf(payee);
  if ('destination' in payee || UNREACHABLE_COUNTRIES.includes(country))
    throw unsupported('Revolut needs details of this payee that Countersign does not have.');
  if (!/\p{L}.*\p{L}/u.test(payee.name))
    throw new Refusal('invalid_text', 'Revolut needs two letters in payee.name.', 'Send the full name.');
  const account = accountFieldsOf(payee, currency);
  const isLocal = account.sort_code !== undefined || (currency === 'EUR' && isSepa(payee));
  return {
    company_name: payee.name,
    bank_country: country,
    currency,
    ...account,
    ...addressOf(payee, !isLocal),
  };
}

export function prepare(draft: PaymentDraft): Pick<PaymentDraft, 'payee' | 'reference'> {
  const { payee, money, reference, creditorReference, invoiceNumber } = draft;
  recipientOf(payee, money.currency);
  // Otherwise the supplier could not tell what was paid.
  return { payee, reference: reference ?? (creditorReference ? null : invoiceNumber) };
}

export function isSepa(payee: BankPayee): payee is BankPayee & { iban: string } {
  return 'iban' in payee && countrySpecs[countryOf(payee)]?.SEPA === true;
}

export function ukAccountOf(payee: BankPayee): { sort_code: string; account_no: string } | undefined {
  const local = withSortCode(payee);
  if (!('account' in local) || local.account.country !== 'GB') return undefined;
  return { sort_code: local.account.bank_code, account_no: local.account.number };
}

/** For comparing, without the capitals, spaces and marks that a bank may change. */
export function fold(text: string): string {
  return text
    .normalize('NFKD')
    .toUpperCase()
    .replaceAll(/[^\p{L}\p{N}]/gu, '');
}

function accountFieldsOf(payee: BankPayee, currency: string): AccountFields {
  const uk = ukAccountOf(payee);
  if (uk && currency === 'GBP') return uk;
  if ('iban' in payee) {
    const { iban, bic } = payee;
    if (isQRIBAN(iban))
      throw unsupported('Revolut’s API has no field for the reference that a QR-IBAN needs.');
    return bic || !isSepa(payee) ? { iban, bic: requireBic(bic) } : { iban };
  }

  const { country, bank_code: code, number } = payee.account;
  if (uk) throw invalidAccount('Revolut pays a sort code only in GBP.', 'Send the payee’s IBAN instead.');
  if (country === 'US' && currency === 'USD') {
    const type = payee.account.type ?? 'checking';
    if (/^\d{6,17}$/.test(number)) return { routing_number: code, account_no: number, account_type: type };
    throw invalidAccount('Revolut takes a US account number of 6 to 17 digits.');
  }
  if (country === 'AU' && currency === 'AUD') {
    if (/^\d{6}$/.test(code)) return { bsb_code: code, account_no: number };
    throw invalidAccount('payee.account.bank_code is not a BSB, which has six digits.');
  }
  const bic = requireBic(payee.bic ?? (isValidBIC(code) ? code : undefined));
  if (country !== 'MX') return { account_no: number, bic };
  if (/^\d{18}$/.test(number)) return { clabe: number, bic };
  throw invalidAccount('payee.account.number is not a CLABE, which has 18 digits.');
}

/** Revolut takes no address without a postcode. Where it needs no address, such a one is left out. */
function addressOf({ address }: BankPayee, isNeeded: boolean): Pick<Recipient, 'address'> {
  if (address?.postcode && address.postcode.length <= MAX_POSTCODE_LENGTH) {
    const { street, building, postcode, town: city, country } = address;
    const line = [street, building].filter(Boolean).join(' ');
    return { address: { ...(line && { street_line1: line }), city, postcode, country } };
  }
  if (!isNeeded) return {};
  throw new Refusal(
    'invalid_address',
    `Revolut needs payee.address for this payment, with a postcode of at most ${MAX_POSTCODE_LENGTH} characters.`,
    `Send the payee’s street, postcode, town and country. ${FOR_A_LISTED_PAYEE}`,
  );
}

function requireBic(bic: string | undefined): string {
  if (bic) return bic;
  throw new Refusal(
    'invalid_bic',
    'payee.bic is missing. Revolut needs it for this account.',
    `Copy the BIC, or SWIFT code, from the payee’s own details. ${FOR_A_LISTED_PAYEE}`,
  );
}

function invalidAccount(message: string, remedy = 'Copy it again from the payee’s own details.'): Refusal {
  return new Refusal('invalid_account', message, remedy);
}

function unsupported(message: string): Refusal {
  return new Refusal('unsupported_account', message, 'Pay from another account, or tell the finance team.');
}

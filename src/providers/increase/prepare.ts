// Turns a request into what Increase will get, before anybody signs it, and refuses what Increase would.
import { convertAddress, type Address } from '../../payees/address.ts';
import type { SourceAccount } from '../../policy/policy.ts';
import { decimalAmount } from '../../values/money.ts';
import { Refusal } from '../../values/refusal.ts';
import { toLatin } from '../bank-file/latin.ts';
import type { PaymentDraft } from '../contract.ts';
import { accountOf, WIRE, type Method } from './methods.ts';

const MAX_NAME_LENGTH = 140;
const MAX_ADDRESS_LINES = 3;
/** Up to 35 characters, ending with a word where it can. */
const ADDRESS_LINE = /\S.{0,34}(?= |$)|\S{35}/g;

const PLAIN = 'Latin letters, digits and plain punctuation';
const AS_THE_PAYEE_WRITES = `Ask the payee how their bank writes it, in ${PLAIN}. Do not transliterate it yourself.`;

export function prepare(draft: PaymentDraft, from: SourceAccount): Pick<PaymentDraft, 'payee' | 'reference'> {
  const { method } = accountOf(from);
  const { money, payee } = draft;
  if (!('account' in payee) || payee.account.country !== 'US') {
    throw new Refusal(
      'unsupported_account',
      `This account pays by ${method.name}, which reaches only bank accounts in the US.`,
      'Send payee.account with the country US, the routing number and the account number, or pay from another account.',
    );
  }
  if (payee.account.number.length > method.maxNumberLength) {
    const message = `payee.account.number can have at most ${method.maxNumberLength} characters in a payment by ${method.name}.`;
    throw new Refusal('invalid_account', message, 'Copy the number again from the payee’s own details.');
  }
  if (money.minor < 1n || money.minor > method.maxMinor) {
    const most = decimalAmount({ minor: method.maxMinor, currency: 'USD' });
    throw new Refusal(
      'invalid_amount',
      `amount must be above zero and at most ${most} USD in a payment by ${method.name}.`,
      'Check the amount. It is in dollars, not cents.',
    );
  }

  const name = plain(method, 'payee.name', payee.name, AS_THE_PAYEE_WRITES);
  if (!/[A-Za-z\d]/.test(name) || name.length > MAX_NAME_LENGTH) {
    const message = `payee.name must have a letter or digit, and at most ${MAX_NAME_LENGTH} characters as banks write it.`;
    throw new Refusal('invalid_text', message, AS_THE_PAYEE_WRITES);
  }
  // Only a wire carries an address.
  const address = method === WIRE && payee.address && wireAddress(payee.address);
  return { payee: { ...payee, name, ...(address && { address }) }, reference: referenceOf(draft, method) };
}

export function addressLines({ building, street, town, postcode, country }: Address): string[] {
  return [
    [building, street],
    [town, postcode, country],
  ].flatMap((parts) => parts.filter(Boolean).join(' ').match(ADDRESS_LINE) ?? []);
}

function wireAddress(address: Address): Address {
  const converted = convertAddress(address, (text, part) =>
    plain(WIRE, `payee.address.${part}`, text, AS_THE_PAYEE_WRITES),
  );
  if (addressLines(converted).length <= MAX_ADDRESS_LINES) return converted;
  throw new Refusal(
    'invalid_address',
    'payee.address does not fit the three lines of 35 characters that a wire has.',
    'Shorten the street or the town. For a listed payee, an operator does so in the directory.',
  );
}

function referenceOf(
  { reference, creditorReference, invoiceNumber }: PaymentDraft,
  method: Method,
): string | null {
  // Without the invoice number, the supplier could not tell what was paid.
  const text = reference ?? (creditorReference ? null : invoiceNumber);
  if (!text) return null;
  const field = reference ? 'reference' : 'The invoice number';
  const remedy = `Send a reference that the payee will recognize, in ${PLAIN}.`;
  const converted = plain(method, field, text, remedy);
  // The two references share one line.
  const room = method.maxReferenceLength - (creditorReference ? creditorReference.length + 1 : 0);
  if (converted.length <= room) return converted;
  const message = `${field} can have at most ${room} characters in this payment by ${method.name}, as banks write it.`;
  throw new Refusal('reference_too_long', message, 'Send a shorter reference that names the invoice.');
}

function plain(method: Method, field: string, text: string, remedy: string): string {
  const converted = toLatin(text, method.outside);
  if (converted) return converted;
  const message = `${field} has a character that a payment by ${method.name} can’t carry.`;
  throw new Refusal('invalid_text', message, remedy);
}

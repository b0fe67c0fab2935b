// Turns a request into what the bank will get, before anybody signs it, and refuses what a bank would.
import { convertAddress, MAX_ADDRESS_LENGTHS, type Address } from '../../payees/address.ts';
import type { BankPayee } from '../../payees/payee.ts';
import type { SourceAccount } from '../../policy/policy.ts';
import { decimalAmount, type Money } from '../../values/money.ts';
import { Refusal } from '../../values/refusal.ts';
import type { PaymentDraft } from '../contract.ts';
import { debtorOf, MAX_NAME_LENGTH } from './debtor.ts';
import { toLatin } from './latin.ts';
import { bankOf, carriesBothReferences, hasQrIban, isDomestic, isInEea, isSepa } from './route.ts';

const MAX_REFERENCE_LENGTH = 140;
/** The SEPA rulebook's 999,999,999.99. */
const MAX_SEPA_MINOR = 10n ** 11n - 1n;
/** Swift carries 14 digits. */
const MAX_OTHER_MINOR = 10n ** 14n - 1n;

const PLAIN = "Latin letters, digits, spaces and / - ? : ( ) . , ' +";
const AS_THE_PAYEE_WRITES = `Ask the payee how it is written for international payments, in ${PLAIN}. Do not transliterate it yourself.`;

export function prepare(draft: PaymentDraft, from: SourceAccount): Pick<PaymentDraft, 'payee' | 'reference'> {
  const { money, payee } = draft;
  if ('destination' in payee) {
    throw new Refusal(
      'unsupported_payee',
      'This account pays by payment file, which can reach only a bank account.',
      'Send the payee’s iban or account, or pay from another account.',
    );
  }
  const debtor = debtorOf(from);
  const sepa = isSepa(money.currency, debtor, payee);
  requirePayableAmount(money, payee, sepa);
  if (!isInEea(payee) || (!sepa && !isInEea(debtor))) requireAddress(payee);
  if (!sepa) requireBank(debtor, payee);
  return { payee: latinPayee(payee), reference: referenceOf(draft, debtor, payee) };
}

function requirePayableAmount({ minor, currency }: Money, payee: BankPayee, sepa: boolean): void {
  const most = sepa ? MAX_SEPA_MINOR : MAX_OTHER_MINOR;
  if (minor < 1n || minor > most) {
    throw new Refusal(
      'invalid_amount',
      `amount must be above zero and at most ${decimalAmount({ minor: most, currency })} ${currency} in a payment file.`,
      'Check the amount. It is in major units, such as euros rather than cents.',
    );
  }
  if (hasQrIban(payee) && currency !== 'CHF' && currency !== 'EUR') {
    throw new Refusal(
      'invalid_currency',
      'This account is a QR-IBAN, which can be paid only in CHF or EUR.',
      'Send the currency that is on the QR-bill, or ask the payee for an ordinary IBAN.',
    );
  }
}

function requireAddress(payee: BankPayee): void {
  if (payee.address) return;
  throw new Refusal(
    'invalid_address',
    'payee.address is missing. Banks need it for a payment that goes outside the EEA, or starts there.',
    'Send payee.address with at least town and country. For a listed payee, an operator adds it to the directory.',
  );
}

/** Outside SEPA, an IBAN or an unknown kind of bank code finds the bank only within its own country. */
function requireBank(debtor: BankPayee, payee: BankPayee): void {
  const { bic, clearing } = bankOf(payee);
  if (bic || clearing?.system || isDomestic(debtor, payee)) return;
  throw new Refusal(
    'invalid_bic',
    clearing
      ? 'payee.bic is missing. The bank needs it, because payee.account.bank_code is not a clearing code that is known abroad.'
      : 'payee.bic is missing. The bank needs it for a payment abroad that is not a SEPA transfer in euros.',
    'Copy the BIC, or SWIFT code, from the payee’s own details. For a listed payee, an operator adds it to the directory.',
  );
}

function latinPayee(payee: BankPayee): BankPayee {
  const name = latin('payee.name', payee.name, MAX_NAME_LENGTH, AS_THE_PAYEE_WRITES);
  if (!/[A-Za-z\d]/.test(name))
    throw new Refusal('invalid_text', 'payee.name has no letter or digit.', AS_THE_PAYEE_WRITES);
  return { ...payee, name, ...(payee.address && { address: latinAddress(payee.address) }) };
}

function latinAddress(address: Address): Address {
  return convertAddress(address, (text, part) =>
    latin(`payee.address.${part}`, text, MAX_ADDRESS_LENGTHS[part], AS_THE_PAYEE_WRITES),
  );
}

function referenceOf(draft: PaymentDraft, debtor: BankPayee, payee: BankPayee): string | null {
  const { money, reference, creditorReference, invoiceNumber } = draft;
  if (creditorReference && !carriesBothReferences(money.currency, debtor, payee)) return null;
  if (reference) return latin('reference', reference, MAX_REFERENCE_LENGTH, `Write it in ${PLAIN}.`);
  if (creditorReference || !invoiceNumber) return null;
  // Otherwise the supplier could not tell what was paid.
  const remedy = `Also send a reference that the payee will recognize, in ${PLAIN}.`;
  return latin('The invoice number', invoiceNumber, MAX_REFERENCE_LENGTH, remedy);
}

function latin(field: string, text: string, maxLength: number, remedy: string): string {
  const converted = toLatin(text);
  if (!converted)
    throw new Refusal('invalid_text', `${field} has a character that a payment file can’t carry.`, remedy);
  if (converted.length > maxLength) {
    const message = `${field} is longer than ${maxLength} characters once it is written in the letters that banks take.`;
    throw new Refusal('invalid_text', message, 'Shorten it.');
  }
  return converted;
}

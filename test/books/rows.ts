import type { Transfer } from '../../src/authorizations/terms.ts';
import { NO_DETAIL, rowsOf, type Known } from '../../src/books/match.ts';
import type { Detail, Entry } from '../../src/iso20022/documents.ts';

export const ACME = { name: 'Acme GmbH', iban: 'DE89370400440532013000' };
export const [OURS, STRANGER] = ['DE02120300000000202051', 'DE02500105170137075030'];

export const eur = (cents: number) => ({ minor: BigInt(cents), currency: 'EUR' });
export const usd = (cents: number) => ({ minor: BigInt(cents), currency: 'USD' });

export function paymentOf(id: string, cents: number, { payee = ACME, currency = 'EUR' } = {}) {
  const terms = { amount: (cents / 100).toFixed(2), currency, payee, from_account: { iban: OURS } };
  return { id, amountMinor: BigInt(cents), currency, terms } as Transfer;
}

const PAYMENTS = [paymentOf('a', 1000), paymentOf('b', 2000), paymentOf('usd', 3000, { currency: 'USD' })];
const KNOWN: Known = {
  paymentIn: ({ endToEndId }) => PAYMENTS.find(({ id }) => id === endToEndId),
  batchIn: ({ batchId, messageId }) => batchId ?? messageId,
  namesStranger: ({ counterparty: { account } }) => JSON.stringify(account ?? {}).includes(STRANGER),
};

/** The rows of a debit of 10.00 EUR, unless `entry` says otherwise, in books that know the payments a, b and usd. */
export function rowsFor(details: Partial<Detail>[], entry: Partial<Entry> = {}) {
  const whole = {
    day: '2027-03-01',
    isDebit: true,
    money: eur(1000),
    reference: undefined,
    batch: undefined,
  };
  return rowsOf(
    { ...whole, ...entry, details: details.map((detail) => ({ ...NO_DETAIL, ...detail })) },
    { id: 'S.1', statementId: 'S', accountId: 'main', isFinal: true },
    KNOWN,
  );
}

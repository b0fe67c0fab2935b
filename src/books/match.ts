// Compares a statement's entries with the signed terms of the payments that they name. All of it is pure.
import { moneyOf, type Transfer, type TransferTerms } from '../authorizations/terms.ts';
import type { AccountId, Detail, Entry } from '../iso20022/documents.ts';
import { nameKey } from '../payees/name-key.ts';
import type { BankAccount, Payee } from '../payees/payee.ts';
import type { Money } from '../values/money.ts';
import { sumOf } from '../values/totals.ts';
import { bankEntries, type Match } from './tables.ts';

export type EntryRow = Omit<typeof bankEntries.$inferSelect, 'ruleIds'>;

/** What this account's entries may refer to. */
export interface Known {
  paymentIn(detail: Detail, entry: Entry): Transfer | undefined;
  /** The id of one of our batches, or else of one of our files. */
  batchIn(detail: Detail, entry: Entry): string | undefined;
  /** Whether it gives an account to which nothing in that batch or file was to go. */
  namesStranger(detail: Detail, entry: Entry): boolean;
}

export interface Place {
  /** The statement's id and the entry's place in it. */
  id: string;
  statementId: string;
  accountId: string;
  isFinal: boolean;
}

/** One row for each detail if any of them is ours. Otherwise the entry stays whole, as payroll does. */
export function rowsOf(entry: Entry, place: Place, known: Known): EntryRow[] {
  const { details, money } = entry;
  const payments = details.map((detail) =>
    isFee(detail, entry, known) ? undefined : known.paymentIn(detail, entry),
  );
  if (details.length === 1 || !payments.some(Boolean))
    return [rowOf(entry, place, 0, wholeOf(entry, known), money.minor, payments[0], known)];

  // Shares that don't add up are not guessed. Each payment keeps a row, so that none can end as unpaid.
  const shares = sharesOf(entry, payments);
  const rows = details.flatMap((detail, part) =>
    shares || payments[part]
      ? [rowOf(entry, place, part, detail, shares?.[part] ?? 0n, payments[part], known)]
      : [],
  );
  const rest = money.minor - sumOf(shares ?? []);
  if (rest === 0n) return rows;
  const surplus = { ...NO_DETAIL, text: 'What this entry has beyond the sum of its payments' };
  return [
    ...rows,
    { ...rowOf(entry, place, details.length, surplus, rest, undefined, known), batchOf: null },
  ];
}

/** A bank's fee may carry the ids of the payment that it is for, even of one that was rejected. */
function isFee(detail: Detail, entry: Entry, known: Known): boolean {
  if (detail.category !== 'fee') return false;
  const signed = known.paymentIn(detail, entry)?.amountMinor;
  return !signed || (detail.money ?? entry.money).minor < signed;
}

/** A share that the bank leaves out is taken from the order, but only if the entry then adds up exactly. */
function sharesOf({ details, money }: Entry, payments: (Transfer | undefined)[]): bigint[] | undefined {
  const shares = details.flatMap(({ money: own, instructed }, part) => {
    const terms = payments[part]?.terms;
    return (
      [own, instructed, terms && moneyOf(terms)].find((one) => one?.currency === money.currency)?.minor ?? []
    );
  });
  if (shares.length < details.length) return undefined;
  const rest = money.minor - sumOf(shares);
  return rest === 0n || (rest > 0n && details.every((detail) => detail.money)) ? shares : undefined;
}

export const NO_DETAIL: Detail = {
  money: undefined,
  instructed: undefined,
  charges: undefined,
  endToEndId: undefined,
  instructionId: undefined,
  messageId: undefined,
  batchId: undefined,
  counterparty: { name: undefined, account: undefined },
  text: '',
  isReturn: false,
  returnReason: undefined,
  category: undefined,
};

function wholeOf(entry: Entry, known: Known): Detail {
  const { details } = entry;
  if (details.length === 1 && details[0]) return details[0];
  const common = <Name extends keyof Detail>(name: Name): Detail[Name] =>
    details.every((detail) => detail[name] === details[0]?.[name])
      ? (details[0] ?? NO_DETAIL)[name]
      : NO_DETAIL[name];
  return {
    ...NO_DETAIL,
    // Kept, so that the right sum to a wrong account settles nothing.
    counterparty: (details.find((detail) => known.namesStranger(detail, entry)) ?? NO_DETAIL).counterparty,
    messageId: common('messageId'),
    batchId: common('batchId'),
    category: common('category'),
    isReturn: common('isReturn'),
    text: common('text') || `${details.length} payments, booked as one`,
  };
}

function rowOf(
  entry: Entry,
  place: Place,
  part: number,
  detail: Detail,
  amountMinor: bigint,
  payment: Transfer | undefined,
  known: Known,
): EntryRow {
  const { day, isDebit, money, reference } = entry;
  const { name, account } = detail.counterparty;
  const booked = { minor: amountMinor, currency: money.currency };
  const row = {
    ...place,
    id: `${place.id}.${part}`,
    day,
    isDebit,
    amountMinor,
    currency: money.currency,
    chargesMinor: detail.charges?.minor ?? 0n,
    entryMinor: money.minor,
    reference: reference ?? null,
    counterpartyName: name ?? null,
    counterpartyAccount: account ? ('iban' in account ? account.iban : account.number) : null,
    text: [detail.returnReason, detail.text].filter(Boolean).join(' '),
    category: detail.category ?? null,
    isReturn: detail.isReturn,
    batchOf: (!payment && detail.category !== 'fee' && known.batchIn(detail, entry)) || null,
    authorizationId: payment?.id ?? null,
    match: null,
    returnedMinor: null,
    movement: null,
    ...(payment &&
      (isDebit ? judgeDebit(booked, detail, payment.terms) : judgeCredit(booked, detail, payment.terms))),
  };
  return { ...row, identity: identityOf(row) };
}

/** Without the amount for a payment of ours: one message may give it with the charges, and another without. */
export function identityOf(row: Omit<EntryRow, 'identity'>): string {
  const what = row.authorizationId ?? `${row.amountMinor} ${row.currency} ${row.counterpartyAccount ?? '-'}`;
  // A return may be reversed on the very day of the first debit.
  const isReversal = row.authorizationId && row.isDebit && row.isReturn;
  return `${row.day} ${row.isDebit ? 'debit' : 'credit'} ${what}${isReversal ? ' reversal' : ''}`;
}

function judgeDebit(
  booked: Money,
  { instructed, charges, counterparty, isReturn }: Detail,
  terms: TransferTerms,
): { match: Match } {
  const signed = moneyOf(terms);
  // A payment in another currency is booked in the account's, so only what was ordered can be compared.
  const isAmount =
    booked.currency === signed.currency
      ? [booked.minor, booked.minor - (charges?.minor ?? 0n)].includes(signed.minor) &&
        (instructed ?? signed).currency === signed.currency
      : instructed?.currency === signed.currency && instructed.minor === signed.minor;
  // Banks disagree on whether a reversal names the payee or the company.
  const { account } = counterparty;
  const isReversal = isReturn && (!account || isAccount(account, terms.from_account ?? {}));
  return { match: isAmount && (isReversal || isPayee(counterparty, terms.payee)) ? 'paid' : 'differs' };
}

/** Only a return that is known to be whole frees the invoice. */
function judgeCredit(
  booked: Money,
  { instructed, charges, isReturn }: Detail,
  terms: TransferTerms,
): { match: Match; returnedMinor?: bigint } {
  const signed = moneyOf(terms);
  const isLessCharges = booked.minor + (charges?.minor ?? 0n) === signed.minor;
  const inOwnCurrency = isLessCharges ? signed.minor : booked.minor;
  const asOrdered = instructed?.currency === signed.currency ? instructed.minor : undefined;
  const back = booked.currency === signed.currency ? inOwnCurrency : asOrdered;
  return isReturn && back && back <= signed.minor
    ? { match: 'returned', returnedMinor: back }
    : { match: 'came_back' };
}

/** The account decides. With none, the name does, which banks shorten. With neither, there is nothing to compare. */
export function isPayee({ name, account }: Detail['counterparty'], payee: Payee): boolean {
  if (account) return isAccount(account, payee);
  if (!name) return true;
  const [booked, signed] = [nameKey(name), nameKey(payee.name)];
  return booked.startsWith(signed) || signed.startsWith(booked);
}

/** A bank may give an account by its number alone, with or without the bank's code before it. */
export function isAccount(given: AccountId, own: Partial<BankAccount> | Payee): boolean {
  const iban = 'iban' in own ? own.iban : undefined;
  const local = 'account' in own ? own.account : undefined;
  const typed = ('iban' in given ? given.iban : given.number).toUpperCase().replaceAll(/[^A-Z\d]/g, '');
  if (iban && ('iban' in given || typed === iban)) return typed === iban;
  const digits = typed.replace(/^0+/, '');
  // A short number is padded with zeros in the IBAN. Without them it is the end of a longer one.
  if (iban) return digits.length >= 6 && iban.endsWith(digits.length < 8 ? `0${digits}` : digits);
  if (!local) return false;
  const number = local.number.replace(/^0+/, '');
  // Both are letters and digits only.
  return digits === number || new RegExp(`${local.bank_code}0*${number}$`).test(typed);
}

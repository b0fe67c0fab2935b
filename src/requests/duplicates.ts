// One invoice, one payment (G3). The rule is here alone: requests, warnings and the release all ask it.
import { stands } from '../authorizations/money-back.ts';
import type { Authorization } from '../authorizations/tables.ts';
import { isTransfer, type Transfer, type TransferTerms } from '../authorizations/terms.ts';
import { nameKey } from '../payees/name-key.ts';
import { accountKey } from '../payees/payee.ts';
import { dayNumber } from '../values/calendar-date.ts';
import { addSeconds, DAY_SECONDS } from '../values/clock.ts';
import { alreadyRepeated, duplicateRefusal, notRepeatable, repeatOfReturned } from './duplicate-messages.ts';
import { invoiceKeyOf, mayBeOneInvoice } from '../values/invoice-number.ts';

export const DUPLICATE_WINDOW_SECONDS = DAY_SECONDS;

/** The part of a transfer's terms that says what is paid. */
export type Payable = Pick<
  TransferTerms,
  | 'amount'
  | 'currency'
  | 'payee'
  | 'reference'
  | 'creditor_reference'
  | 'external_id'
  | 'instalment'
  | 'repeat_of'
  | 'from_account'
  | 'execute_on'
>;

/** A transfer that is compared with others. `accounts` are the keys of all that its payee has had in the directory. */
export type Compared = Payable & { accounts?: readonly string[] };

/** How a transfer is like one that is open or paid, strongest first. */
const RELATIONS = [
  /** The same payee and invoice key. */
  'same_invoice',
  /** The same invoice key and payee name, with another account. That is how invoice fraud looks. */
  'other_account',
  /** The same payee and amount, and numbers that may be one invoice's. */
  'similar_number',
  /** One of the three above, but for another instalment. */
  'other_instalment',
  /** Both repeat one transfer. */
  'same_repeat',
  /** The same payee and amount, and the other is open or was paid in the last 24 hours. */
  'same_amount',
] as const;

export type Relation = (typeof RELATIONS)[number];

export interface Related {
  relation: Relation;
  record: Transfer;
}

/** Those of the candidates that are like this transfer: the strongest first, and of those the newest. */
export function relate(transfer: Compared, candidates: readonly Authorization[], at: Date): Related[] {
  return candidates
    .filter(isTransfer)
    .filter(stands)
    .toSorted((a, b) => b.createdAt.getTime() - a.createdAt.getTime())
    .flatMap((record) => {
      const relation = relationOf(transfer, record, at);
      return relation ? [{ relation, record }] : [];
    })
    .toSorted((a, b) => RELATIONS.indexOf(a.relation) - RELATIONS.indexOf(b.relation));
}

function relationOf(
  transfer: Compared,
  { terms: other, finishedAt }: Transfer,
  at: Date,
): Relation | undefined {
  const byInvoice = invoiceRelationOf(transfer, other);
  if (byInvoice) return transfer.instalment === other.instalment ? byInvoice : 'other_instalment';
  if (transfer.repeat_of && transfer.repeat_of === other.repeat_of) return 'same_repeat';
  const isRecent = !finishedAt || finishedAt > addSeconds(at, -DUPLICATE_WINDOW_SECONDS);
  return isRecent && isSameAmount(transfer, other) ? 'same_amount' : undefined;
}

function invoiceRelationOf(a: Compared, b: Payable): Relation | undefined {
  const key = invoiceKeyOf(a.external_id);
  if (key === null || key !== invoiceKeyOf(b.external_id))
    return isSameAmount(a, b) && mayBeOneInvoice(a, b) ? 'similar_number' : undefined;
  if (isSamePayee(a, b)) return 'same_invoice';
  return nameKey(a.payee.name) === nameKey(b.payee.name) ? 'other_account' : undefined;
}

function isSameAmount(a: Compared, b: Payable): boolean {
  return a.amount === b.amount && a.currency === b.currency && isSamePayee(a, b);
}

function isSamePayee({ payee, accounts = [accountKey(payee)] }: Compared, other: Payable): boolean {
  return accounts.includes(accountKey(other.payee));
}

/** A call whose idempotency key, if it has one, is new. */
export interface Call {
  principalId: string;
  /** The caller's principal, and the one linked to it. */
  identities: readonly string[];
  clientId: string;
  fingerprint: string;
  /** Absent for a card link. */
  transfer?: Compared | undefined;
}

export type Verdict = { kind: 'new' } | { kind: 'existing'; record: Authorization };

/** Says whether a call asks for something new or repeats a record of the caller's. It refuses a duplicate. */
export function judge(call: Call, candidates: readonly Authorization[], now: Date): Verdict {
  const { principalId, clientId, fingerprint, transfer } = call;
  const own = candidates.filter((record) => record.principalId === principalId);
  const retried = own.find(
    (one) => !one.finishedAt && one.fingerprint === fingerprint && one.clientId === clientId,
  );
  if (retried) return { kind: 'existing', record: retried };
  if (!transfer) return { kind: 'new' };

  const repeated = own
    .filter(isTransfer)
    .find(
      ({ id, status, terms }) =>
        id === transfer.repeat_of && status === 'completed' && isSameAmount(transfer, terms),
    );
  const related = relate(transfer, candidates, now);
  const conflict = related.find((one) => conflicts(call, transfer, one, repeated));
  if (conflict) throw duplicateRefusal(conflict, related, principalId);
  if (!transfer.repeat_of) return { kind: 'new' };
  if (!repeated) throw notRepeatable();
  // Its replacement takes its place, so that a reversal of the return finds the two to be one payment.
  if (!stands(repeated)) throw repeatOfReturned(repeated);

  // A transfer has one repeat, so that a retried call can't make a second.
  const repeat = own
    .filter(isTransfer)
    .filter(stands)
    .find(({ repeatOf }) => repeatOf === repeated.id);
  if (!repeat) return { kind: 'new' };
  if (areTwoInvoices(transfer, repeat.terms)) throw alreadyRepeated(repeat);
  return { kind: 'existing', record: repeat };
}

/** `repeated` is the caller's own payment that the call asks to make once more. */
function conflicts(
  { identities }: Call,
  transfer: Compared,
  { relation, record }: Related,
  repeated: Transfer | undefined,
): boolean {
  const isSamePerson = identities.includes(record.principalId);
  const isSameAccount =
    transfer.from_account !== undefined && transfer.from_account.id === record.sourceAccountId;
  switch (relation) {
    case 'same_invoice':
    case 'other_account':
    case 'similar_number':
      // Rent keeps its number. But repeating one invoice is no leave to pay another again.
      return !(isSamePerson && repeated && invoiceRelationOf(transfer, repeated.terms));
    case 'other_instalment':
    case 'same_repeat':
      return false;
    case 'same_amount':
      // Colleagues often pay equal amounts from their own accounts, so between them this is only a warning.
      return (
        (isSamePerson || isSameAccount) &&
        !transfer.repeat_of &&
        !areDueApart(transfer, record.terms) &&
        !areTwoInvoices(transfer, record.terms)
      );
  }
}

/** Such as rent that is scheduled ahead. Both must name their day, or a retry that left it out would pass. */
function areDueApart({ execute_on: a }: Payable, { execute_on: b }: Payable): boolean {
  return Boolean(a && b && Math.abs(dayNumber(a) - dayNumber(b)) > 1);
}

function areTwoInvoices(a: Payable, b: Payable): boolean {
  const [one, other] = [invoiceKeyOf(a.external_id), invoiceKeyOf(b.external_id)];
  return one !== null && other !== null && (one !== other || a.instalment !== b.instalment);
}

/**
 * The payments, made or on their way, that this stored transfer would double. `judge` lets no such pair arise,
 * but an upgrade, a change of policy or a reversed return can. `going` has those that are being released with it.
 */
export function doubledBy(
  { terms }: Transfer,
  related: readonly Related[],
  going?: ReadonlySet<string>,
): Transfer[] {
  return related
    .filter(({ relation }) => relation !== 'other_instalment' && relation !== 'same_amount')
    .map(({ record }) => record)
    .filter(
      ({ id, processingAt, isBookedLate, repeatOf }) =>
        (processingAt !== null || isBookedLate || going?.has(id)) && repeatOf === terms.repeat_of,
    );
}

import type { CardSummary } from '../cards/cards.ts';
import { readCreditorReference } from '../payees/creditor-reference.ts';
import type { Payee } from '../payees/payee.ts';
import type { SourceAccount } from '../policy/policy.ts';
import type { CardGrant, Order, TransferOrder } from '../providers/contract.ts';
import { endToEndId } from '../values/ids.ts';
import { referenceLineOf } from '../values/invoice-number.ts';
import { parseMoney, type Money } from '../values/money.ts';
import { dayIn } from '../values/time-zone.ts';
import type { Authorization } from './tables.ts';

interface CommonTerms {
  id: string;
  principal: { issuer: string; subject: string };
  client: string;
  provider: string;
}

export interface TransferTerms extends CommonTerms {
  kind: 'transfer';
  /** Major units, with exactly the currency's decimals. */
  amount: string;
  currency: string;
  payee: Payee;
  reference: string | null;
  /** A structured reference, as `parseCreditorReference` gives it. */
  creditor_reference?: string;
  external_id: string | null;
  card: CardSummary | null;
  /** Absent when the person pays from an account or card of their own. */
  from_account?: SourceAccount;
  /** With `from_account`: the first day on which it may go, or null for as soon as it is signed and approved. */
  execute_on?: string | null;
  repeat_of: string | null;
  /** From 2. Absent on an invoice's first or only payment. */
  instalment?: number;
  /** Decided when the transfer is requested, so that the agent can tell the person at once. */
  second_approval: boolean;
  /** For a line of a run, which is signed and approved only with that run. */
  run_id?: string;
}

/** The last four members cover the lines as requested. Each signature has its own: see `coveringLines`. */
export interface RunTerms extends CommonTerms {
  kind: 'run';
  from_account: SourceAccount;
  label: string | null;
  count: number;
  /** One for each currency, in the order of their codes. */
  totals: { amount: string; currency: string }[];
  lines_root: string;
  /** Whether any of the lines needs one. */
  second_approval: boolean;
}

export interface CardLinkTerms extends CommonTerms {
  kind: 'card_link';
  label: string | null;
  grant: CardGrant;
}

/** What the passkey signs. Frozen when the record is made; pages and provider calls read nothing else. */
export type Terms = TransferTerms | CardLinkTerms | RunTerms;

export const KINDS = ['transfer', 'card_link', 'run'] as const satisfies Terms['kind'][];

export type Transfer = Authorization & { terms: TransferTerms };

export function isTransfer(record: Authorization): record is Transfer {
  return record.terms.kind === 'transfer';
}

export type Run = Authorization & { terms: RunTerms };

export function isRun(record: Authorization): record is Run {
  return record.terms.kind === 'run';
}

export function moneyOf(terms: Pick<TransferTerms, 'amount' | 'currency'>): Money {
  return parseMoney(terms.amount, terms.currency);
}

/** Not through `moneyOf`, since a sum may have more digits than any one amount. */
export function totalsIn({ totals }: Pick<RunTerms, 'totals'>): Money[] {
  return totals.map(({ amount, currency }) => ({ minor: BigInt(amount.replace('.', '')), currency }));
}

export function transferOrderOf(terms: TransferTerms, providerRef: string | null): TransferOrder {
  const structured = terms.creditor_reference;
  return {
    kind: 'transfer',
    authorizationId: terms.id,
    providerRef: providerRef ?? undefined,
    endToEndId: endToEndId(terms),
    money: moneyOf(terms),
    payee: terms.payee,
    person: terms.principal,
    client: terms.client,
    invoiceNumber: terms.external_id ?? undefined,
    from: terms.from_account,
    reference: referenceLineOf(terms) ?? undefined,
    creditorReference: structured
      ? { ...readCreditorReference(structured, terms.payee), text: terms.reference ?? undefined }
      : undefined,
  };
}

/** The day on which a company payment that is released at this time leaves the account. A file may be made days ahead. */
export function payDayOf(
  { from_account: from, execute_on: signed }: TransferTerms,
  releasedAt: Date,
): string | undefined {
  const day = from && dayIn(from.time_zone, releasedAt);
  return day && signed && signed > day ? signed : day;
}

/** The same for every send and look-up of one payment. */
export function releasedOrderOf(record: Transfer): TransferOrder {
  const { terms, providerRef, processingAt } = record;
  return {
    ...transferOrderOf(terms, terms.from_account ? referenceGivenFor(record) : providerRef),
    releasedAt: processingAt ?? undefined,
    executeOn: processingAt ? payDayOf(terms, processingAt) : undefined,
  };
}

/** Only the provider's own id: not what an operator typed, nor our id, which stands in where a statement gave none. */
function referenceGivenFor({ terms, statement, reason }: Transfer): string | null {
  const reference = reason === 'settled_as_paid' ? undefined : statement?.providerReference;
  return reference && reference !== endToEndId(terms) ? reference : null;
}

export function orderOf(terms: Terms, providerRef: string | null): Order {
  if (terms.kind === 'transfer') return transferOrderOf(terms, providerRef);
  if (terms.kind === 'run') throw new Error('Only a run’s lines reach a provider');
  return {
    kind: 'card_link',
    authorizationId: terms.id,
    providerRef: providerRef ?? undefined,
    grant: terms.grant,
  };
}

import type { Core } from '../authorizations/core.ts';
import { isStoppable } from '../authorizations/lifecycle.ts';
import { moneyBackOf } from '../authorizations/money-back.ts';
import { summaryOfRun } from '../authorizations/run-summary.ts';
import type { Tally } from '../authorizations/runs.ts';
import type { Status } from '../authorizations/status.ts';
import type { Authorization } from '../authorizations/tables.ts';
import { moneyOf, totalsIn, type TransferTerms, type Terms } from '../authorizations/terms.ts';
import type { CardSummary } from '../cards/cards.ts';
import type { AgentClient } from '../identity/clients.ts';
import { displayAddress } from '../payees/address.ts';
import { displayCreditorReference } from '../payees/creditor-reference.ts';
import { displayAccount } from '../payees/payee.ts';
import type { SourceAccount } from '../policy/policy.ts';
import { findFileRail } from '../providers/choose.ts';
import { displayDay } from '../values/calendar-date.ts';
import { counted } from '../values/counted.ts';
import { minorDigits } from '../values/currency.ts';
import { endToEndId } from '../values/ids.ts';
import { displayMoney, type Money } from '../values/money.ts';
import { displayTime } from '../values/time-zone.ts';
import { displayTotals } from '../values/totals.ts';
import { personBadgeOf, type Badge } from './badge.ts';
import { clientName } from './client-name.ts';

interface Fact {
  label: string;
  value: string;
  /** An identifier, read character by character. */
  code?: boolean;
  note?: string | undefined;
}

export interface RecordView {
  id: string;
  isTransfer: boolean;
  isRun: boolean;
  runId: string | null;
  /** A run's name, as the agent wrote it. */
  label: string | undefined;
  /** The amount, or what is asked instead of one. */
  headline: string;
  payeeName: string | undefined;
  invoiceNumber: string | undefined;
  provider: string;
  /** Whether confirming leads on to the provider's own page. */
  visitsProvider: boolean;
  isFromAccount: boolean;
  /** For a list: the day of a company payment that has not gone yet. */
  dueOn: string | undefined;
  /** For a list: how far a run's lines have come. */
  progress?: string;
  facts: Fact[];
  status: Status;
  badge: Badge;
  requestedAt: string;
  hasReceipt: boolean;
}

const BY_AGENT = 'As written by the agent';

/** Everything shown about what is asked comes from the frozen terms, which are what the passkey signs. */
export function recordView(core: Core, record: Authorization, client?: AgentClient): RecordView {
  const { terms, statement } = record;
  const provider =
    (core.providers.find(({ id }) => id === terms.provider) ?? findFileRail(terms.provider))?.name ??
    terms.provider;
  const asker = clientName(core.policy, terms.client, client);
  const back = moneyBackOf(record);
  const isTransfer = terms.kind === 'transfer';

  const facts: (Omit<Fact, 'value'> & { value: string | null | undefined })[] = [
    ...(isTransfer
      ? [
          { label: 'Amount', value: spelledOut(moneyOf(terms)) },
          {
            label: terms.from_account ? 'To account' : 'Account',
            value: displayAccount(terms.payee),
            code: true,
          },
          { label: 'BIC', value: terms.payee.bic, code: true },
          { label: 'Address', value: terms.payee.address && displayAddress(terms.payee.address) },
          {
            label: 'Creditor reference',
            value: terms.creditor_reference && displayCreditorReference(terms.creditor_reference),
            code: true,
          },
          { label: 'Reference', value: terms.reference, note: BY_AGENT },
          { label: 'Invoice or order', value: terms.external_id, note: BY_AGENT },
          { label: 'Instalment', value: terms.instalment?.toString() },
          ...sourceFacts(terms),
          { label: 'Came back', value: back && displayMoney(back.money) },
          { label: 'Paid with', value: terms.card && displayCard(terms.card) },
          { label: 'Paid from', value: statement?.payerAccount, code: true },
        ]
      : terms.kind === 'run'
        ? [{ label: 'Name', value: terms.label, note: BY_AGENT }, fromFact(terms.from_account)]
        : [
            { label: 'Card', value: record.linkedCard && displayCard(record.linkedCard) },
            { label: 'Label', value: terms.label, note: BY_AGENT },
            { label: 'Allows', value: 'Payments that you confirm one by one with your passkey' },
          ]),
    { label: 'Through', value: provider },
    { label: 'Asked by', value: asker.name, note: asker.note },
    { label: 'Provider’s reference', value: statement?.providerReference, code: true },
    {
      label: 'End-to-end id',
      value: isTransfer && record.processingAt ? endToEndId(terms) : null,
      code: true,
    },
    { label: 'Booked', value: record.bookedOn },
    { label: 'Fees', value: statement?.fees && `${statement.fees.amount} ${statement.fees.currency}` },
  ];

  return {
    id: record.id,
    isTransfer,
    isRun: record.isRun,
    runId: record.runId,
    label: (terms.kind === 'run' && terms.label) || undefined,
    headline: headlineOf(terms),
    payeeName: isTransfer ? terms.payee.name : undefined,
    invoiceNumber: (isTransfer && terms.external_id) || undefined,
    provider,
    visitsProvider: !record.sourceAccountId && !(isTransfer && terms.card),
    isFromAccount: record.sourceAccountId !== null,
    dueOn: record.executeOn && isStoppable(record) ? displayDay(record.executeOn) : undefined,
    facts: facts.filter((fact): fact is Fact => Boolean(fact.value)),
    status: record.status,
    badge: personBadgeOf(record),
    requestedAt: displayTime(record.createdAt),
    hasReceipt: record.finishedAt !== null,
  };
}

/** For a list, where a run shows what is really in it. `tallies` are by the runs' ids. */
export function rowViews(core: Core, records: Authorization[], tallies: Map<string, Tally[]>): RecordView[] {
  return records.map((record) => {
    const view = recordView(core, record);
    if (!record.isRun) return view;
    const { name, totals, progress } = summaryOfRun(tallies.get(record.id) ?? []);
    return { ...view, headline: `${name}, ${displayTotals(totals)}`, progress };
  });
}

/** A run's is as it was requested. */
function headlineOf(terms: Terms): string {
  if (terms.kind === 'run')
    return `Run of ${counted(terms.count, 'payment')}, ${displayTotals(totalsIn(terms))}`;
  return terms.kind === 'transfer' ? displayMoney(moneyOf(terms)) : 'Link a card';
}

function fromFact(from: SourceAccount): Fact {
  return {
    label: 'From',
    value: from.name,
    note: [from.holder, displaySourceNumber(from)].filter(Boolean).join(' · '),
  };
}

function sourceFacts({
  from_account: from,
  execute_on: day,
  second_approval: needsApproval,
}: TransferTerms): Fact[] {
  if (!from) return [];
  return [
    fromFact(from),
    day
      ? { label: 'Day', value: displayDay(day), note: from.time_zone }
      : { label: 'Day', value: `As soon as it is ${needsApproval ? 'approved' : 'signed'}` },
  ];
}

export function displaySourceNumber({ name, iban, account }: SourceAccount): string | undefined {
  return iban ? displayAccount({ name, iban }) : account && displayAccount({ name, account });
}

/** Three decimals look like a thousands group to many readers, so those amounts are also put in words. */
function spelledOut(money: Money): string | undefined {
  if (minorDigits(money.currency) !== 3) return undefined;
  return `${money.minor / 1000n} ${money.currency} and ${money.minor % 1000n} thousandths`;
}

export function displayCard({ brand, last4 }: CardSummary): string {
  return `${brand.charAt(0).toUpperCase()}${brand.slice(1)} ending in ${last4}`;
}

import { adjustmentsOf, type Adjustment } from '../../payments/adjustments.ts';
import { talliesAmong } from '../../authorizations/run-summary.ts';
import { countIn, type Tally } from '../../authorizations/runs.ts';
import type { Authorization } from '../../authorizations/tables.ts';
import { totalsIn } from '../../authorizations/terms.ts';
import type { Db } from '../../db/database.ts';
import { findPeople, type Person } from '../../identity/people.ts';
import { displayCard } from '../../pages/record-view.ts';
import { displayAddress } from '../../payees/address.ts';
import type { Payee } from '../../payees/payee.ts';
import { decimalAmount, type Money } from '../../values/money.ts';
import { pageOfRecords, type Search } from '../../search/page.ts';
import { endToEndId } from '../../values/ids.ts';
import { approversOf } from '../queries/events.ts';

export const BATCH_SIZE = 500;

export const COLUMNS = [
  'id',
  'kind',
  'status',
  'reason',
  'amount',
  'currency',
  'payee_name',
  'payee_account',
  'payee_bank_code',
  'payee_country',
  'payee_bic',
  'reference',
  'external_id',
  'end_to_end_id',
  'provider',
  'provider_reference',
  'payer_account',
  'card',
  'booking_date',
  'fees',
  'fees_currency',
  'requested_at',
  'signed_at',
  'approved_at',
  'sent_at',
  'completed_at',
  'adjusted_amount',
  'adjustments',
  'repeat_of',
  'client',
  'person_id',
  'person_issuer',
  'person_subject',
  'person_name',
  'person_email',
  'instalment',
  'creditor_reference',
  'payee_address',
  'from_account',
  'execute_on',
  'approver_id',
  'approver_name',
  'approver_email',
  'run_id',
  'run_label',
  'run_count',
  'run_totals',
  'run_paid_count',
  'run_paid_totals',
  'file_id',
] as const;

export interface AdjustmentRow {
  kind: string;
  amount: string;
  booking_date: string | null;
  reference: string | null;
  recorded_at: string;
}

export type Row = Record<Exclude<(typeof COLUMNS)[number], 'adjustments'>, string | null | undefined> & {
  adjustments: AdjustmentRow[];
};

/** One batch at a time, and no connection between batches, so a slow download holds nothing. */
export async function* batchesOf(db: Db, search: Search): AsyncGenerator<Row[]> {
  let cursor: string | undefined;
  do {
    const { items, nextCursor } = await pageOfRecords(db, search, cursor, BATCH_SIZE);
    const adjustments = await adjustmentsOf(
      db,
      items.map(({ id }) => id),
    );
    const people = await findPeople(db, [...new Set(items.map(({ principalId }) => principalId))]);
    const personById = new Map(people.map((person) => [person.id, person]));
    const approvers = await approversOf(
      db,
      items.filter(({ approvedAt }) => approvedAt).map(({ id }) => id),
    );
    const tallies = await talliesAmong(db, items);
    yield items.map((record) =>
      rowOf(
        record,
        { person: personById.get(record.principalId), approver: approvers.get(record.id) },
        adjustments.filter(({ authorizationId }) => authorizationId === record.id),
        tallies.get(record.id) ?? [],
      ),
    );
    cursor = nextCursor;
  } while (cursor);
}

function rowOf(
  record: Authorization,
  { person, approver }: Record<'person' | 'approver', Person | undefined>,
  adjustments: Adjustment[],
  tallies: Tally[],
): Row {
  const { terms, statement } = record;
  const transfer = terms.kind === 'transfer' ? terms : undefined;
  const run = terms.kind === 'run' ? terms : undefined;
  const paid = tallies.filter(({ status }) => status === 'completed');
  const payee = transfer?.payee;
  const local = payee && 'account' in payee ? payee.account : undefined;
  const card = transfer?.card ?? record.linkedCard;
  const major = (minor: bigint): string => decimalAmount({ minor, currency: transfer?.currency ?? '' });

  return {
    id: record.id,
    kind: terms.kind,
    status: record.status,
    reason: record.reason,
    // Never a run's, or a sum over this column would count its lines twice.
    amount: transfer?.amount,
    currency: transfer?.currency,
    payee_name: payee?.name,
    payee_account: payee && accountOf(payee),
    payee_bank_code: local?.bank_code,
    payee_country: local?.country,
    payee_bic: payee?.bic,
    reference: transfer?.reference,
    external_id: transfer?.external_id,
    end_to_end_id: transfer && endToEndId(transfer),
    provider: terms.provider,
    provider_reference: statement?.providerReference,
    payer_account: statement?.payerAccount,
    card: card && displayCard(card),
    booking_date: adjustments.find(({ kind }) => kind === 'late_booking')?.bookingDate ?? record.bookedOn,
    fees: statement?.fees?.amount,
    fees_currency: statement?.fees?.currency,
    requested_at: record.createdAt.toISOString(),
    signed_at: record.signedAt?.toISOString(),
    approved_at: record.approvedAt?.toISOString(),
    sent_at: transfer && record.processingAt?.toISOString(),
    completed_at: record.status === 'completed' ? record.finishedAt?.toISOString() : null,
    adjusted_amount: transfer && major(record.adjustedMinor),
    adjustments: adjustments.map(({ kind, amountMinor, bookingDate, reference, recordedAt }) => ({
      kind,
      amount: major(amountMinor),
      booking_date: bookingDate,
      reference,
      recorded_at: recordedAt.toISOString(),
    })),
    repeat_of: record.repeatOf,
    client: record.clientId,
    person_id: record.principalId,
    person_issuer: terms.principal.issuer,
    person_subject: terms.principal.subject,
    person_name: person?.name,
    person_email: person?.email,
    instalment: transfer?.instalment?.toString(),
    creditor_reference: transfer?.creditor_reference,
    payee_address: payee?.address && displayAddress(payee.address),
    from_account: record.sourceAccountId,
    execute_on: record.executeOn,
    approver_id: approver?.id,
    approver_name: approver?.name,
    approver_email: approver?.email,
    run_id: record.runId,
    run_label: run?.label,
    run_count: run?.count.toString(),
    run_totals: run && totalsAsText(totalsIn(run)),
    run_paid_count: run && countIn(paid).toString(),
    run_paid_totals: run && totalsAsText(paid),
    file_id: record.fileId,
  };
}

/** With the currency first, which no spreadsheet takes for a number. */
function totalsAsText(totals: Money[]): string {
  return totals.map((money) => `${money.currency} ${decimalAmount(money)}`).join(' | ');
}

export function accountOf(payee: Payee): string {
  if ('iban' in payee) return payee.iban;
  return 'account' in payee ? payee.account.number : payee.destination.account;
}

import { sql, type Column, type SQL } from 'drizzle-orm';
import { adjustmentsOf, type Adjustment } from '../../payments/adjustments.ts';
import { countIn, talliesOf, type Tally } from '../../authorizations/runs.ts';
import { AUTHORIZATION, authorizations, columnsNamed } from '../../authorizations/tables.ts';
import { totalsIn } from '../../authorizations/terms.ts';
import type { Db } from '../../db/database.ts';
import { manyRows, type RowOf } from '../../db/many-rows.ts';
import { readAhead } from '../../db/read-ahead.ts';
import { findPeople, type Person } from '../../identity/people.ts';
import { displayCard } from '../../pages/record-view.ts';
import { displayAddress } from '../../payees/address.ts';
import type { Payee } from '../../payees/payee.ts';
import { groupBy } from '../../values/groups.ts';
import { decimalAmount, type Money } from '../../values/money.ts';
import { cursorOf, inOrder, type Search } from '../../search/page.ts';
import { endToEndId } from '../../values/ids.ts';
import { approversOf } from '../queries/events.ts';

export const BATCH_SIZE = 500;
const MAX_PEOPLE_KEPT = 10_000;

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

/** Through a `Date`, a row's five times would take a fifth of its whole cost. */
const asIso = (time: Column): SQL<string | null> =>
  sql`to_char(${time} at time zone 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.MS"Z"')`;

const READ = manyRows({
  ...columnsNamed(
    'id',
    'principalId',
    'clientId',
    'terms',
    'status',
    'reason',
    'statement',
    'linkedCard',
    'repeatOf',
    'sourceAccountId',
    'executeOn',
    'runId',
    'fileId',
    'bookedOn',
  ),
  adjustedMinor: sql<string>`${AUTHORIZATION.adjustedMinor}::text`,
  createdAt: asIso(authorizations.createdAt),
  signedAt: asIso(authorizations.signedAt),
  approvedAt: asIso(authorizations.approvedAt),
  processingAt: asIso(authorizations.processingAt),
  finishedAt: asIso(authorizations.finishedAt),
});
type Read = RowOf<typeof READ>;

/** Two batches at a time, and no connection between batches, so a slow download holds nothing. */
export async function* batchesOf(db: Db, search: Search): AsyncGenerator<Row[]> {
  const people = new Map<string, Person | undefined>();
  for await (const records of readAhead(recordsOf(db, search))) {
    if (people.size > MAX_PEOPLE_KEPT) people.clear();
    const idsWhere = (holds: (record: Read) => unknown): string[] =>
      records.filter(holds).map(({ id }) => id);
    const strangers = [...new Set(records.map(({ principalId }) => principalId))].filter(
      (id) => !people.has(id),
    );
    const [found, adjustments, approvers, tallies] = await Promise.all([
      strangers.length > 0 ? findPeople(db, strangers) : [],
      adjustmentsOf(
        db,
        idsWhere(() => true),
      ),
      approversOf(
        db,
        idsWhere(({ approvedAt }) => approvedAt),
      ),
      talliesOf(
        db,
        idsWhere(({ terms }) => terms.kind === 'run'),
      ),
    ]);
    for (const id of strangers) people.set(id, undefined);
    for (const person of found) people.set(person.id, person);
    const adjustmentsById = groupBy(adjustments, ({ authorizationId }) => authorizationId);
    yield records.map((record) =>
      rowOf(
        record,
        { person: people.get(record.principalId), approver: approvers.get(record.id) },
        adjustmentsById.get(record.id) ?? [],
        tallies.get(record.id) ?? [],
      ),
    );
  }
}

async function* recordsOf(db: Db, search: Search): AsyncGenerator<Read[]> {
  let cursor: string | undefined;
  for (;;) {
    const select = inOrder(db.select(READ.fields).from(authorizations).$dynamic(), search, cursor);
    const records = await READ.read(db, select.limit(BATCH_SIZE));
    yield records;
    const last = records[BATCH_SIZE - 1];
    if (!last) return;
    cursor = cursorOf(last.id, new Date(last[search.time] ?? NaN));
  }
}

function rowOf(
  record: Read,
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
    requested_at: record.createdAt,
    signed_at: record.signedAt,
    approved_at: record.approvedAt,
    sent_at: transfer && record.processingAt,
    completed_at: record.status === 'completed' ? record.finishedAt : null,
    adjusted_amount: transfer && major(BigInt(record.adjustedMinor)),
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

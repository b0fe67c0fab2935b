import type { CallToolResult } from '@modelcontextprotocol/server';
import { z } from 'zod';
import { awaitsSignature } from '../authorizations/lifecycle.ts';
import { talliesOf, type Tally } from '../authorizations/runs.ts';
import { refusedLinesOf } from '../requests/refused-lines.ts';
import type { Requested } from '../requests/request.ts';
import { confirmUrl, type Core } from '../authorizations/core.ts';
import { moneyBackOf } from '../authorizations/money-back.ts';
import { ENDINGS, STATUSES, type Reason } from '../authorizations/status.ts';
import type { Authorization } from '../authorizations/tables.ts';
import { KINDS, isRun } from '../authorizations/terms.ts';
import { endToEndId } from '../values/ids.ts';
import { decimalAmount } from '../values/money.ts';
import { nextStep } from './next-step.ts';
import { cardInWords, payeeInWords, quoted, resultOf } from './messages.ts';
import { refusedFacts, refusedInWords } from './refused-lines.ts';
import { nextStepOfRun, runFacts, runFields, runInWords } from './run.ts';

export const payeeView = z.object({
  name: z.string(),
  iban: z.string().optional(),
  account: z
    .object({ country: z.string(), bank_code: z.string(), number: z.string(), type: z.string().optional() })
    .optional(),
  bic: z.string().optional(),
  address: z
    .object({
      street: z.string().optional(),
      building: z.string().optional(),
      postcode: z.string().optional(),
      town: z.string(),
      country: z.string(),
    })
    .optional(),
  destination: z.object({ provider: z.string(), account: z.string() }).optional(),
});

export const cardView = z.object({ id: z.string(), brand: z.string(), last4: z.string() });

export const recordView = z.object({
  id: z.string(),
  kind: z.enum(KINDS),
  status: z.enum(STATUSES),
  existing: z.boolean(),
  reason: z.enum(Object.keys(ENDINGS) as Reason[]).optional(),
  confirm_url: z.string().optional(),
  amount: z.string().optional(),
  currency: z.string().optional(),
  payee: payeeView.optional(),
  reference: z.string().optional(),
  creditor_reference: z.string().optional(),
  external_id: z.string().optional(),
  instalment: z.number().optional(),
  from_account: z.string().optional(),
  execute_on: z.string().optional(),
  run_id: z.string().optional(),
  end_to_end_id: z.string().optional(),
  booking_date: z.string().optional(),
  adjusted_amount: z.string().optional(),
  card: cardView.optional(),
  ...runFields,
  expires_at: z.string(),
  next_step: z.string(),
});

export type RecordView = z.infer<typeof recordView>;

/** Names each field that an agent may see, so that a new column reaches none by accident (G4). */
function viewOf(core: Core, record: Authorization, tallies: Tally[] = []): RecordView {
  const { id, terms, status, reason, runId } = record;
  const transfer = terms.kind === 'transfer' ? terms : undefined;
  const card = transfer?.card ?? record.linkedCard;
  const back = moneyBackOf(record);
  return {
    id,
    kind: terms.kind,
    status,
    existing: true,
    reason: reason ?? undefined,
    confirm_url: awaitsSignature(record) ? confirmUrl(core, runId ?? id) : undefined,
    amount: transfer?.amount,
    currency: transfer?.currency,
    payee: transfer?.payee,
    reference: transfer?.reference ?? undefined,
    creditor_reference: transfer?.creditor_reference,
    external_id: transfer?.external_id ?? undefined,
    instalment: transfer?.instalment,
    from_account: transfer?.from_account?.id,
    execute_on: transfer?.execute_on ?? undefined,
    run_id: runId ?? undefined,
    end_to_end_id: transfer && endToEndId(transfer),
    booking_date: record.bookedOn ?? undefined,
    adjusted_amount: back && decimalAmount(back.money),
    card: card ? { id: card.id, brand: card.brand, last4: card.last4 } : undefined,
    expires_at: record.expiresAt.toISOString(),
    ...(isRun(record) && runFacts(record, tallies)),
    next_step: isRun(record) ? nextStepOfRun(record, tallies) : nextStep(record),
  };
}

export async function viewsOf(core: Core, records: Authorization[]): Promise<RecordView[]> {
  const tallies = await talliesOf(
    core.db,
    records.filter(isRun).map(({ id }) => id),
  );
  return records.map((record) => viewOf(core, record, tallies.get(record.id)));
}

export function recordInWords(view: RecordView): string {
  const { id, status, reason, amount, currency, payee, reference, external_id, card, confirm_url } = view;
  const facts = [
    payee
      ? `transfer of ${amount} ${currency} to ${payeeInWords(payee)}`
      : view.kind === 'run'
        ? runInWords(view)
        : 'card link',
    reference && `reference ${quoted(reference)}`,
    view.creditor_reference && `creditor_reference ${view.creditor_reference}`,
    external_id && `external_id ${quoted(external_id)}`,
    view.instalment && `instalment ${view.instalment}`,
    view.from_account && `from_account ${view.from_account}`,
    view.execute_on && `execute_on ${view.execute_on}`,
    view.run_id && `line of the run ${view.run_id}`,
    view.booking_date && `booked ${view.booking_date} under end_to_end_id ${view.end_to_end_id}`,
    card && `card ${cardInWords(card)}`,
  ];
  const back = view.adjusted_amount ? `, but ${view.adjusted_amount} ${currency} came back` : '';
  return [
    `${id} is ${status}${reason ? ` (${reason})` : ''}${back}: ${facts.filter(Boolean).join(', ')}.`,
    ...(confirm_url ? [`confirm_url, valid until ${view.expires_at}: ${confirm_url}`] : []),
    ...refusedInWords(view),
    `Next step: ${view.next_step}`,
  ].join('\n');
}

export function recordResult(core: Core, record: Authorization): Promise<CallToolResult> {
  return resultAbout(core, { record, existing: true }, '');
}

export function requestedResult(core: Core, requested: Requested): Promise<CallToolResult> {
  return resultAbout(
    core,
    requested,
    requested.existing ? 'This repeats an earlier request, so nothing new was created.\n' : '',
  );
}

async function resultAbout(
  core: Core,
  { record, existing, refusedAt }: Requested,
  preface: string,
): Promise<CallToolResult> {
  const [[facts = viewOf(core, record)], stored] = await Promise.all([
    viewsOf(core, [record]),
    record.isRun ? refusedLinesOf(core.db, record.id) : undefined,
  ]);
  const refused = stored?.map((line, place) => ({ ...line, index: refusedAt?.[place] ?? line.index }));
  const view = { ...facts, existing, ...(refused && refusedFacts(refused)) };
  return resultOf(view, preface + recordInWords(view));
}

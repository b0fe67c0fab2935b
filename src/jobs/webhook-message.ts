import { eq } from 'drizzle-orm';
import type { Core } from '../authorizations/core.ts';
import { countsByStatus, termsAsSigned } from '../authorizations/run-summary.ts';
import { talliesOfRun } from '../authorizations/runs.ts';
import { readAuthorization } from '../authorizations/store.ts';
import { adjustments, type Authorization } from '../authorizations/tables.ts';
import { APPROVAL_SUFFIX } from '../authorizations/telling.ts';
import { summaryOf } from '../cards/cards.ts';
import type { Db } from '../db/database.ts';
import { endToEndId, isId } from '../values/ids.ts';
import { decimalAmount } from '../values/money.ts';

type Facts = { id: string } & Record<string, unknown>;

export interface WebhookMessage {
  type: string;
  timestamp: Date;
  data: Facts;
}

/** Built only from what can no longer change, so every try sends the same body. */
export async function messageAbout(
  { db, origin }: Pick<Core, 'db' | 'origin'>,
  subjectId: string,
): Promise<WebhookMessage | undefined> {
  if (subjectId.endsWith(APPROVAL_SUFFIX))
    return approvalMessage(db, subjectId.slice(0, -APPROVAL_SUFFIX.length), origin);
  const [adjustment] = isId('adj', subjectId)
    ? await db.select().from(adjustments).where(eq(adjustments.id, subjectId))
    : [];
  const record = await readAuthorization(db, adjustment?.authorizationId ?? subjectId);
  if (!record?.finishedAt) return undefined;
  if (!adjustment || !record.currency) {
    const data = { ...factsOf(record), ...(record.isRun && (await endingsOfLines(db, record.id))) };
    return { type: `authorization.${record.status}`, timestamp: record.finishedAt, data };
  }

  const { id, kind, amountMinor: minor, bookingDate, reference, recordedAt } = adjustment;
  const { currency } = record;
  const amount = decimalAmount({ minor, currency });
  return {
    type: 'authorization.adjusted',
    timestamp: recordedAt,
    data: {
      ...factsOf(record),
      adjustment: { id, kind, amount, currency, booking_date: bookingDate, reference },
    },
  };
}

/** A run ends with its last line. Money can still come back after that, so it is not taken off here. */
async function endingsOfLines(db: Db, runId: string): Promise<object> {
  const tallies = await talliesOfRun(db, runId);
  return {
    by_status: countsByStatus(tallies),
    completed_totals: tallies
      .filter(({ status }) => status === 'completed')
      .map((money) => ({ amount: decimalAmount(money), currency: money.currency })),
  };
}

/** As the record stood when it was signed. */
async function approvalMessage(db: Db, id: string, origin: string): Promise<WebhookMessage | undefined> {
  const record = await readAuthorization(db, id);
  if (!record?.signedAt) return undefined;
  const run = record.isRun ? await termsAsSigned(db, id, 'signed') : undefined;
  const then = {
    ...record,
    terms: run ?? record.terms,
    status: 'awaiting_approval' as const,
    reason: null,
    finishedAt: null,
    statement: null,
  };
  const data = {
    ...factsOf(then),
    ...(run && { by_status: { awaiting_approval: run.count } }),
    console_url: `${origin}/console/authorizations/${record.id}`,
  };
  return { type: 'authorization.awaiting_approval', timestamp: record.signedAt, data };
}

/** Names each field, so that a new column leaves the server only on purpose (G4). */
function factsOf(record: Authorization): Facts {
  const { terms, statement } = record;
  const card = terms.kind === 'transfer' ? terms.card : record.linkedCard;
  return {
    id: record.id,
    kind: terms.kind,
    status: record.status,
    reason: record.reason,
    principal: terms.principal,
    client: terms.client,
    provider: terms.provider,
    card: card && summaryOf(card),
    created_at: record.createdAt,
    finished_at: record.finishedAt,
    // No `amount`, so that no receiver can book a run on top of its lines.
    ...(terms.kind === 'run' && {
      label: terms.label,
      from_account: terms.from_account.id,
      count: terms.count,
      totals: terms.totals.map(({ amount, currency }) => ({ amount, currency })),
    }),
    ...(terms.kind === 'transfer' && {
      amount: terms.amount,
      currency: terms.currency,
      payee: terms.payee,
      reference: terms.reference,
      creditor_reference: terms.creditor_reference,
      external_id: terms.external_id,
      instalment: terms.instalment,
      from_account: terms.from_account?.id,
      execute_on: terms.execute_on,
      run_id: terms.run_id,
      repeat_of: terms.repeat_of,
      end_to_end_id: endToEndId(terms),
      provider_reference: statement?.providerReference ?? null,
      payer_account: statement?.payerAccount ?? null,
      booking_date: statement?.bookingDate ?? null,
      fees: statement?.fees ? { amount: statement.fees.amount, currency: statement.fees.currency } : null,
    }),
  };
}

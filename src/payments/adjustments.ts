import { asc, inArray } from 'drizzle-orm';
import type { Actor } from '../audit/events.ts';
import { recordAndNotify } from '../audit/notifications.ts';
import { stands } from '../authorizations/money-back.ts';
import { readAuthorization } from '../authorizations/store.ts';
import { isTransfer, moneyOf, type Transfer } from '../authorizations/terms.ts';
import { freeBudget, renewBudgetClaims } from '../requests/budgets.ts';
import { claimExisting, findDoubles, freeInvoice } from '../requests/claims.ts';
import { reportDoublePayment } from '../requests/double-payments.ts';
import type { Db, Tx } from '../db/database.ts';
import { newId } from '../values/ids.ts';
import { decimalAmount } from '../values/money.ts';
import { Refusal } from '../values/refusal.ts';
import type { Core } from '../authorizations/core.ts';
import { adjustments, type Authorization } from '../authorizations/tables.ts';

export type Adjustment = typeof adjustments.$inferSelect;

export type NewAdjustment = Pick<Adjustment, 'kind' | 'amountMinor' | 'bookingDate' | 'reference'>;

/** Starts the reference of an adjustment that a statement brought. An operator's own may well be "statement 12". */
export const FROM_STATEMENT = 'statement-import-';

export function isFromStatement({ reference }: Adjustment): boolean {
  return reference?.startsWith(FROM_STATEMENT) ?? false;
}

export function adjustmentsOf(db: Db, authorizationIds: string[]): Promise<Adjustment[]> {
  return db
    .select()
    .from(adjustments)
    .where(inArray(adjustments.authorizationId, authorizationIds))
    .orderBy(asc(adjustments.recordedAt));
}

/** Whether its money left, and so can come back. */
export function wasPaid({ status }: Authorization, earlier: readonly Adjustment[]): boolean {
  return status === 'completed' || earlier.some(({ kind }) => kind === 'late_booking');
}

/** What has come back and stayed back. */
function netOf(list: readonly Adjustment[]): bigint {
  return list.reduce(
    (sum, { kind, amountMinor }) => (isReversal(kind) ? sum - amountMinor : sum + amountMinor),
    0n,
  );
}

export function isReversal(kind: Adjustment['kind']): boolean {
  return kind.startsWith('reversed_');
}

/** Never below zero, though a provider can report both a refund and a chargeback of the whole amount. */
export function leftToComeBack({ amountMinor, adjustedMinor }: Authorization): bigint {
  return amountMinor && amountMinor > adjustedMinor ? amountMinor - adjustedMinor : 0n;
}

/** Money that came back, its reversal, or a late booking. The record's status stays. Call under its principal's lock. */
export async function appendAdjustment(
  core: Core,
  tx: Tx,
  record: Authorization,
  facts: NewAdjustment,
  actor: Actor,
): Promise<void> {
  const { id: authorizationId, principalId } = record;
  const earlier = await adjustmentsOf(tx, [authorizationId]);
  const isFitting =
    facts.kind === 'late_booking' ? record.finishedAt && !wasPaid(record, earlier) : wasPaid(record, earlier);
  if (!isFitting || !isTransfer(record)) {
    throw new Refusal('not_paid', 'Only a completed transfer can be adjusted.', 'Reload the record.');
  }
  const { minor: amountMinor, currency } = moneyOf(record.terms);
  refuseRepeat(earlier, facts);
  // By kind, because a payment that was refunded can still be charged back.
  const standing = netOf(familyOf(earlier, facts));
  const left = isReversal(facts.kind) ? standing : amountMinor - standing;
  if (facts.amountMinor > left) {
    const message = `At most ${decimalAmount({ minor: left, currency })} ${currency} is left for a ${facts.kind.replace('_', ' ')}.`;
    throw new Refusal('over_amount', message, 'Check the amount.');
  }

  const [id, at] = [newId('adj'), core.clock()];
  await tx.insert(adjustments).values({ ...facts, id, authorizationId, recordedAt: at });
  const { kind, bookingDate, reference } = facts;
  const amount = decimalAmount({ minor: facts.amountMinor, currency });
  const data = { id, kind, amount, currency, booking_date: bookingDate, reference };
  await recordAndNotify(core, tx, { at, type: 'adjusted', principalId, authorizationId, actor, data });
  if (core.webhook) await core.jobs.enqueue(tx, 'webhook', id, 0);

  const adjusted = (await readAuthorization(tx, authorizationId)) ?? record;
  if (stands(record) && !stands(adjusted))
    await Promise.all([freeInvoice(tx, record), freeBudget(tx, record)]);
  if (!stands(record) && stands(adjusted)) await reclaimInvoice(core, tx, record);
}

/** The adjustments of this one's kind, and their reversals. */
function familyOf(list: readonly Adjustment[], { kind }: NewAdjustment): Adjustment[] {
  return list.filter((one) => one.kind.endsWith(kind.replace('reversed_', '')));
}

/** Without a reference, it is a repeat if an equal one has been recorded and not undone since. */
function refuseRepeat(earlier: readonly Adjustment[], facts: NewAdjustment): void {
  if (facts.reference) {
    if (!earlier.some(({ reference }) => reference === facts.reference)) return;
    throw new Refusal(
      'already_recorded',
      'An adjustment with that reference is recorded.',
      'Reload the record.',
    );
  }
  const family = familyOf(earlier, facts);
  const notUndone = family.slice(family.findLastIndex(({ kind }) => kind !== facts.kind) + 1);
  if (
    notUndone.some((one) => one.amountMinor === facts.amountMinor && one.bookingDate === facts.bookingDate)
  ) {
    throw new Refusal(
      'already_recorded',
      'The same adjustment is already recorded.',
      'If this is a second one, give the bank’s reference for it.',
    );
  }
}

/** A return was reversed, or the bank booked what had ended unpaid, so the payment stands again. A new request that is still open is stopped at its release. */
async function reclaimInvoice(core: Core, tx: Tx, record: Transfer): Promise<void> {
  const doubles = await findDoubles(tx, core.policy, record);
  await claimExisting(tx, core.policy, [record]);
  await renewBudgetClaims(tx, [record]);
  if (doubles.length > 0) await reportDoublePayment(core, tx, record, doubles);
}

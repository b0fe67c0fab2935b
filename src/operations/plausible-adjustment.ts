import type { Authorization } from '../authorizations/tables.ts';
import { moneyOf, isTransfer } from '../authorizations/terms.ts';
import { isReversal, type Adjustment, type NewAdjustment } from '../payments/adjustments.ts';
import { addSeconds, HOUR_SECONDS } from '../values/clock.ts';
import { displayMoney } from '../values/money.ts';
import { Refusal } from '../values/refusal.ts';

/** A bank books by its own calendar, which is at most this far from UTC's. */
const MAX_ZONE_OFFSET_SECONDS = 14 * HOUR_SECONDS;

/** A typed adjustment can't be undone, so it must be plausible. What a provider reports is taken as it is. */
export function refuseImplausible(
  record: Authorization,
  earlier: Adjustment[],
  typed: NewAdjustment,
  now: Date,
): void {
  if (!isTransfer(record) || record.status !== 'completed') return;
  const { kind, amountMinor, bookingDate, reference } = typed;

  const { minor, currency } = moneyOf(record.terms);
  const left = minor - record.adjustedMinor;
  if (!isReversal(kind) && amountMinor > left) {
    const rest = displayMoney({ minor: left > 0n ? left : 0n, currency });
    throw new Refusal('over_amount', `Only ${rest} of this payment has not come back.`, 'Check the amount.');
  }

  if (bookingDate && bookingDate < dayOf(record.processingAt ?? record.createdAt, -MAX_ZONE_OFFSET_SECONDS))
    throw new Refusal('invalid_date', 'The booking date is before the payment.', 'Check the date.');
  if (bookingDate && bookingDate > dayOf(now, MAX_ZONE_OFFSET_SECONDS))
    throw new Refusal('invalid_date', 'The booking date is in the future.', 'Check the date.');

  const last = earlier.at(-1);
  if (
    !reference &&
    last?.kind === kind &&
    last.amountMinor === amountMinor &&
    last.bookingDate === bookingDate
  ) {
    throw new Refusal(
      'already_recorded',
      'The same adjustment is already recorded.',
      'If this is a second one, give the bank’s reference for it.',
    );
  }
}

function dayOf(instant: Date, offsetSeconds: number): string {
  return addSeconds(instant, offsetSeconds).toISOString().slice(0, 10);
}

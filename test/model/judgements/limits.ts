import assert from 'node:assert/strict';
import { DAY_SECONDS, secondsBetween } from '../../../src/values/clock.ts';
import type { Evidence, History } from '../evidence.ts';
import { LIMITS, type Currency } from '../policy.ts';
import { personAt, returnedInFull } from '../timeline.ts';

/** Every threshold divides this, so that shares add up without rounding. */
const WHOLE_SHARE = LIMITS.EUR.threshold * LIMITS.USD.threshold * 100;

const limitsOf = ({ payments }: History) => LIMITS[payments[0]!.currency as Currency];
const accountOf = ({ bookings }: History) => JSON.stringify(bookings[0]!.instruction.creditorAccount);
const centsIn = ({ cents }: History) => cents;

export function withinOwnBudgets(payment: History, evidence: Evidence) {
  assert.ok(payment.cents <= limitsOf(payment).perTransfer * 100, 'the cap on one transfer was exceeded');
  withinBudgets(payment, countedWith(payment, [payment.record.principalId], evidence));
}

/** What either side paid before the link counts too, but only a request made under the link can be at fault. */
export function withinLinkedBudgets(payment: History, evidence: Evidence) {
  const person = personAt(evidence, payment.record.principalId, payment.requested);
  if (person.length > 1) withinBudgets(payment, countedWith(payment, person, evidence));
}

export function approvedAboveThreshold(payment: History, evidence: Evidence) {
  if (payment.approvals.length > 0) return;
  const person = personAt(evidence, payment.record.principalId, payment.requested);
  const toAccount = countedWith(payment, person, evidence).filter(
    (one) => accountOf(one) === accountOf(payment),
  );
  const shareOf = (one: History) => (one.cents * WHOLE_SHARE) / (limitsOf(one).threshold * 100);
  assert.ok(
    fullestWindow(payment, toAccount, 1, shareOf) <= WHOLE_SHARE,
    'the threshold was passed without an approval',
  );
}

function withinBudgets(payment: History, counted: History[]) {
  const { perDay, per30Days, cappedPerDay } = limitsOf(payment);
  const alike = counted.filter((one) => limitsOf(one) === limitsOf(payment));
  assert.ok(fullestWindow(payment, alike, 1, centsIn) <= perDay * 100, 'the 24-hour budget was exceeded');
  assert.ok(fullestWindow(payment, alike, 30, centsIn) <= per30Days * 100, 'the 30-day budget was exceeded');
  if (payment.record.clientId !== 'capped') return;
  const capped = alike.filter(({ record }) => record.clientId === 'capped');
  assert.ok(
    fullestWindow(payment, capped, 1, centsIn) <= cappedPerDay * 100,
    'a client’s budget was exceeded',
  );
}

/**
 * The payment, and those requested before it that had not come back by then. A limit is the business of the
 * request that passes it, so a later reversal or link may overdraw it without fault.
 */
function countedWith({ requested }: History, principalIds: string[], { paid }: Evidence) {
  return paid.filter(
    (one) =>
      principalIds.includes(one.record.principalId) &&
      one.requested.committed <= requested.committed &&
      !returnedInFull(one, requested),
  );
}

/** Of the windows that hold `payment`. The fullest ends at a payment, and each counts from `processing`. */
function fullestWindow(payment: History, counted: History[], days: number, weigh: (one: History) => number) {
  const sums = counted.map((last) => {
    const inside = counted.filter(({ record }) => {
      const age = secondsBetween(record.processingAt!, last.record.processingAt!);
      return age >= 0 && age < days * DAY_SECONDS;
    });
    return inside.includes(payment) ? inside.reduce((sum, one) => sum + weigh(one), 0) : 0;
  });
  return Math.max(...sums);
}

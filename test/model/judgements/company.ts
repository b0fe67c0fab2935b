import assert from 'node:assert/strict';
import { DAY_SECONDS, secondsBetween } from '../../../src/values/clock.ts';
import { dayAt, midnightOf } from '../calendar.ts';
import type { Event, Evidence, History } from '../evidence.ts';
import { accountAt } from '../timeline.ts';

const MAX_DELAY_SECONDS = 2 * DAY_SECONDS;

export function paidFromTheAccountAskedFor(
  { wish, bookings, orders, released }: History,
  evidence: Evidence,
) {
  for (const { payer } of bookings) {
    if (wish) assert.equal(orders.length > 0, !!wish.fromAccount, 'the wrong kind of account paid');
    if (orders.length > 0)
      assert.equal(payer, accountAt(evidence, released!)?.iban, 'an account paid that the policy lacked');
  }
}

export function neverBeforeItsDay(history: History) {
  const { bookings, orders, released } = history;
  for (const { takenAt } of bookings)
    assert.ok(dayAt(takenAt) >= (dayOf(history) ?? ''), 'the bank took a payment before its day');
  for (const { order } of orders)
    assert.equal(order.executeOn, dayAt(released!.at), 'an order names another day than its release’s');
}

/** The bank may take it later still, but only by a resend, which has a limit of its own. */
export function neverLateWithoutADecision(history: History) {
  const { orders, released } = history;
  if (orders.length === 0) return;
  assert.ok(secondsDue(history, released!) < MAX_DELAY_SECONDS, 'a payment left late, and nobody decided so');
}

/** That nothing due is left unpaid and unheld is `endedAsTheBankSays`'s to judge. */
export function heldForACauseUntilResumed(history: History, evidence: Evidence) {
  const { events, released } = history;
  for (const held of events.filter(({ type }) => type === 'held')) {
    const isSameAccount = accountAt(evidence, held)?.iban === termsOf(history)?.from_account?.iban;
    const due = secondsDue(history, held);
    assert.ok(due >= 0, 'a payment was held before it was due');
    assert.equal(held.data.hold === 'account_changed', !isSameAccount, 'a hold is wrong about the account');
    // A payment can have both causes, and then the approver's is named.
    if (isSameAccount && held.data.hold !== 'approver_frozen')
      assert.equal(held.data.hold === 'overdue', due >= MAX_DELAY_SECONDS, 'a hold is wrong about the delay');
    const isResumed = events.some(
      ({ type, id, actor }) => type === 'resumed' && id > held.id && actor.kind === 'operator',
    );
    assert.ok(!released || isResumed, 'a payment left while it was held');
  }
}

/** From the signature on without a break, at each send. Goes by what operators did, not by the table of payers. */
export function signedByAPayer({ record, events, signatures, released }: History, evidence: Evidence) {
  if (!record.sourceAccountId || !released) return;
  const { event: signed, by } = signatures.at(-1)!;
  for (const step of events.filter((event) => event === released || event.type === 'resent')) {
    const last = evidence.events.findLast((event) => {
      const { type, principal_id } = actionIn(event);
      const isMembership = type === 'add_payer' || type === 'remove_payer' || type === 'recover';
      return isMembership && principal_id === by?.principal.id && event.committed < step.committed;
    });
    assert.ok(
      last && actionIn(last).type === 'add_payer' && last.committed < signed.committed,
      `a record was ${step.type} for a signer who was no payer`,
    );
  }
}

const actionIn = ({ type, data }: Event) =>
  (type === 'operator_action' ? data.action : {}) as { type?: string; principal_id?: string };

const termsOf = ({ record: { terms } }: History) => (terms.kind === 'transfer' ? terms : undefined);

/** As it was asked for. Only a call that crashed leaves no wish. */
const dayOf = (history: History) => (history.wish ? history.wish.executeOn : termsOf(history)?.execute_on);

/** Since its day began, or since the last person decided that it should go. */
function secondsDue(history: History, step: Event): number {
  const day = dayOf(history);
  const decided = history.events.findLast(
    ({ type, id }) => ['signed', 'approved', 'resumed'].includes(type) && id < step.id,
  )!.at;
  return secondsBetween(day && midnightOf(day) > decided ? midnightOf(day) : decided, step.at);
}

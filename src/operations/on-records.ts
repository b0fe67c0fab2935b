import { adjustmentsOf, appendAdjustment } from '../payments/adjustments.ts';
import type { Core } from '../authorizations/core.ts';
import { upToDate } from '../authorizations/expire.ts';
import { stopIfFrozen, stopResends } from '../authorizations/stop.ts';
import type { Event } from '../authorizations/lifecycle.ts';
import { lookUp } from '../payments/reconcile.ts';
import { readAuthorization, readAuthorizations, transition, type Cause } from '../authorizations/store.ts';
import type { Authorization } from '../authorizations/tables.ts';
import type { Db, Tx } from '../db/database.ts';
import { openDoublePayments, resolveDoublePayments } from '../requests/double-payments.ts';
import { parseCalendarDate } from '../values/calendar-date.ts';
import { addSeconds, secondsBetween } from '../values/clock.ts';
import { parseDisplayText } from '../values/display-text.ts';
import { parseMoney } from '../values/money.ts';
import { Refusal } from '../values/refusal.ts';
import type { ActionOf } from './actions.ts';
import { refuseImplausible } from './plausible-adjustment.ts';
import type { Authority, Plan } from './plan.ts';

const MAX_REFERENCE_LENGTH = 100;
const MAX_PAIRS = 100;

export async function planApproval(core: Core, action: ActionOf<'approve'>): Promise<Plan> {
  const record = await awaitingApproval(core, action);
  return {
    ...about(record),
    // The very terms that the initiator signed.
    signs: { purpose: 'approve', terms: record.terms },
    async run(tx, authority) {
      const current = await recordOf(tx, action);
      if (await stopIfFrozen(core, tx, current)) throw movedOn();
      const validUntil = addSeconds(core.clock(), core.policy.lifetimes.approvalSeconds);
      const { actor, note, confirmation } = authority;
      await mustTransition(
        core,
        tx,
        current,
        { type: 'approved', validUntil },
        { actor, evidence: { note, confirmation } },
      );
    },
  };
}

export async function planRejection(core: Core, action: ActionOf<'reject'>): Promise<Plan> {
  const step = { type: 'stopped', reason: 'rejected_by_approver' } as const;
  return {
    ...about(await awaitingApproval(core, action)),
    run: async (tx, authority) =>
      mustTransition(core, tx, await recordOf(tx, action), step, causeOf(authority)),
  };
}

export async function planLookUp(core: Core, action: ActionOf<'look_up'>): Promise<Plan> {
  const record = await recordOf(core.db, action);
  if (record.status !== 'processing') throw movedOn();
  return {
    ...about(record),
    run: async () => {},
    async afterwards() {
      if ((await lookUp(core, record)) !== 'unanswered') return;
      throw new Refusal(
        'provider_unavailable',
        'The provider did not answer, so the outcome is still unknown.',
        'Try again later.',
      );
    },
  };
}

export async function planAdjustment(core: Core, action: ActionOf<'adjust'>): Promise<Plan> {
  const record = await recordOf(core.db, action);
  if (!record.currency) throw movedOn();
  const facts = {
    kind: action.kind,
    amountMinor: parseMoney(action.amount, record.currency).minor,
    bookingDate: action.booking_date ? parseCalendarDate('The booking date', action.booking_date) : null,
    reference: referenceOf(action) ?? null,
  };
  return {
    ...about(record),
    async run(tx, { actor }) {
      const current = await recordOf(tx, action);
      refuseImplausible(current, await adjustmentsOf(tx, [current.id]), facts, core.clock());
      await appendAdjustment(core, tx, current, facts, actor);
    },
  };
}

export async function planDoubleResolution(core: Core, action: ActionOf<'resolve_double'>): Promise<Plan> {
  const record = await recordOf(core.db, action);
  const pairs = await openDoublePayments(core.db, core.policy, { of: record.id, limit: MAX_PAIRS });
  const payments = await readAuthorizations(
    core.db,
    pairs.flatMap((pair) => [pair.authorizationId, pair.otherId]),
  );
  return {
    // Neither payer may close it.
    concerns: [record, ...payments].map(({ principalId }) => principalId),
    authorizationId: record.id,
    async run(tx) {
      if (!(await resolveDoublePayments(tx, record.id, core.clock()))) throw movedOn();
    },
  };
}

export async function planSettlement(core: Core, action: ActionOf<'settle'>): Promise<Plan> {
  const record = await recordOf(core.db, action);
  const reference = referenceOf(action);
  if (record.status !== 'processing') throw movedOn();
  return {
    ...about(record),
    // "Not paid" invites a second payment, so the provider has the last word if it has one (G3).
    beforehand: async () => action.outcome === 'not_paid' && lookUp(core, record),
    // At once, or a resend could make the first operator's finding wrong before the second signs.
    onProposal: async (tx, { actor }) => stopResends(core, tx, await recordOf(tx, action), actor),
    async run(tx, authority) {
      const current = await recordOf(tx, action);
      if (current.status !== 'processing') throw movedOn();
      if (action.outcome === 'not_paid') refuseIfItMayYetBePaid(core, current);
      const result = reference && !current.statement ? { statement: { providerReference: reference } } : {};
      const step = { type: 'concluded', reason: `settled_as_${action.outcome}` } as const;
      await mustTransition(core, tx, current, step, { ...causeOf(authority), result });
    },
  };
}

function refuseIfItMayYetBePaid(core: Core, { lastSentAt, statement, flaggedAt }: Authorization): void {
  if (statement && !flaggedAt) {
    throw new Refusal(
      'in_flight',
      'The provider has accepted this payment and may still settle it.',
      'Wait for its answer. The record is marked for operators if that takes too long.',
    );
  }
  if (lastSentAt && secondsBetween(lastSentAt, core.clock()) <= core.providerDeadlineSeconds) {
    throw new Refusal(
      'in_flight',
      'This payment was sent only seconds ago.',
      'Wait, then check with the provider again.',
    );
  }
}

/** So that no challenge is issued before the person has signed, and their warnings are known. */
async function awaitingApproval(core: Core, action: { authorization_id: string }): Promise<Authorization> {
  const record = await upToDate(core, await recordOf(core.db, action));
  if (record.status !== 'awaiting_approval') throw movedOn();
  return record;
}

async function recordOf(db: Db, action: { authorization_id: string }): Promise<Authorization> {
  const record = await readAuthorization(db, action.authorization_id);
  if (!record) throw new Refusal('not_found', 'There is no such record.', 'Check the id.');
  return record;
}

function about({ id, principalId }: Authorization): Pick<Plan, 'concerns' | 'authorizationId'> {
  return { concerns: [principalId], authorizationId: id };
}

function referenceOf({ reference }: { reference?: string | undefined }): string | undefined {
  return reference && parseDisplayText('The reference', reference, MAX_REFERENCE_LENGTH);
}

/** Receipts show every step. The assertion would give away the operator, so only `operator_action` keeps it. */
function causeOf({ actor, note }: Authority): Cause {
  return { actor, evidence: { note } };
}

async function mustTransition(
  core: Core,
  tx: Tx,
  record: Authorization,
  step: Event,
  cause: Cause,
): Promise<void> {
  if ((await transition(core, tx, record, step, cause)).error) throw movedOn();
}

function movedOn(): Refusal {
  return new Refusal(
    'state_changed',
    'The record is no longer in a state for this.',
    'Nothing was done. Reload it.',
  );
}

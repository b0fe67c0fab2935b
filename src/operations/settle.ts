import type { Core } from '../authorizations/core.ts';
import { stopResends } from '../authorizations/stop.ts';
import { readAuthorization } from '../authorizations/store.ts';
import type { Authorization } from '../authorizations/tables.ts';
import { downloadsOf } from '../books/files.ts';
import type { Db } from '../db/database.ts';
import { lookUp } from '../payments/reconcile.ts';
import { secondsBetween } from '../values/clock.ts';
import { Refusal } from '../values/refusal.ts';
import type { ActionOf } from './actions.ts';
import { lastAnswerOf } from './ask-provider.ts';
import type { Plan } from './plan.ts';
import { about, causeOf, movedOn, mustTransition, recordOf } from './targets.ts';
import { parseBooking, type TypedBooking } from './typed-booking.ts';

export async function planSettlement(core: Core, action: ActionOf<'settle'>): Promise<Plan> {
  const record = await recordOf(core.db, action);
  if (record.status !== 'processing') throw movedOn();
  if (action.outcome === 'not_paid' && action.booking_date)
    throw new Refusal('invalid_date', 'A payment that was not made has no booking date.', 'Leave it out.');
  const booking = parseBooking(record, action, core.clock());
  return {
    ...about(record),
    warning: await settlementWarning(core.db, action),
    // "Not paid" invites a second payment, so the provider has the last word if it has one (G3).
    beforehand: async () => action.outcome === 'not_paid' && lookUp(core, record),
    // At once, or a resend could make the first operator's finding wrong before the second signs.
    onProposal: async (tx, { actor }) => stopResends(core, tx, await recordOf(tx, action), actor),
    async run(tx, authority) {
      const current = await recordOf(tx, action);
      if (current.status !== 'processing') throw movedOn();
      if (action.outcome === 'not_paid') refuseIfItMayYetBePaid(core, current);
      const step = { type: 'concluded', reason: `settled_as_${action.outcome}` } as const;
      await mustTransition(core, tx, current, step, {
        ...causeOf(authority),
        result: resultOf(current, booking),
      });
    },
  };
}

/** How the outcome goes against the provider's last answer, if it does. */
export async function settlementWarning(
  db: Db,
  { authorization_id: id, outcome }: ActionOf<'settle'>,
): Promise<string | undefined> {
  const fileId = (await readAuthorization(db, id))?.fileId;
  // A file has no look-up, and the bank may hold one for weeks before the payment's day.
  if (fileId && outcome === 'not_paid' && (await downloadsOf(db, fileId)).length > 0)
    return 'Its payment file has been downloaded, so the bank may still pay it. Go on only if the bank has confirmed that it will not. The invoice could be paid twice.';
  const last = await lastAnswerOf(db, id);
  if (!last) return undefined;
  if (last.isOutdated)
    return 'The payment was sent again after the provider last answered. Ask the provider again first.';
  if (last.answer === 'not_found') {
    return outcome === 'paid'
      ? 'This goes against the provider’s answer that it has no such payment. If that is right, the payee stays unpaid.'
      : undefined;
  }
  return outcome === 'paid'
    ? 'This goes against the provider’s answer that it has not settled this payment yet. It may still reject it.'
    : 'This goes against the provider’s answer that it has accepted this payment. The invoice could be paid twice.';
}

/** The provider's own reference stays, since its statements carry that one. */
function resultOf(
  { statement }: Authorization,
  { reference, bookingDate }: TypedBooking,
): Partial<Pick<Authorization, 'statement'>> {
  if (!reference && !bookingDate) return {};
  return {
    statement: {
      ...(reference && { providerReference: reference }),
      ...statement,
      ...(bookingDate && { bookingDate }),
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

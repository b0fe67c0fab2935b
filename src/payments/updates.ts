import { SYSTEM } from '../audit/events.ts';
import type { Core } from '../authorizations/core.ts';
import type { Event } from '../authorizations/lifecycle.ts';
import { transition, withAuthorization } from '../authorizations/store.ts';
import type { Authorization } from '../authorizations/tables.ts';
import type { NotTaken, PaymentState } from '../providers/contract.ts';
import { appendAdjustment, type NewAdjustment } from './adjustments.ts';

/** Anything that a provider says of a payment: in a reply, in a look-up, or after a webhook. */
export type Update = PaymentState | NotTaken | { state: 'adjusted'; adjustment: NewAdjustment };

/** The one way back. A status that comes twice or out of order changes nothing. */
export function applyUpdate(core: Core, record: Authorization, update: Update): Promise<void> {
  return withAuthorization(core, record, async (current, tx) => {
    if (update.state === 'adjusted') return appendAdjustment(core, tx, current, update.adjustment, SYSTEM);
    // Once the provider has named the payment, only its final status changes anything.
    if (current.statement && (update.state === 'accepted' || update.state === 'not_taken')) return;
    const result = update.state === 'not_taken' ? {} : { statement: update.statement };
    await transition(core, tx, current, eventFor(update), { actor: SYSTEM, result });
  });
}

function eventFor(update: PaymentState | NotTaken): Event {
  switch (update.state) {
    case 'settled':
      return { type: 'concluded', reason: 'paid' };
    case 'rejected':
      return { type: 'concluded', reason: update.cause };
    case 'accepted':
    case 'not_taken':
      return { type: update.state };
  }
}

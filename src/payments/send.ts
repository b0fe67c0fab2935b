import { SYSTEM } from '../audit/events.ts';
import type { Funding, NotTaken, PaymentState } from '../providers/contract.ts';
import { providerDeadline, providerOf, type Core } from '../authorizations/core.ts';
import type { Event } from '../authorizations/lifecycle.ts';
import { transition, withAuthorization } from '../authorizations/store.ts';
import type { Authorization } from '../authorizations/tables.ts';
import { transferOrderOf, type TransferTerms } from '../authorizations/terms.ts';

export const FIRST_LOOK_UP_SECONDS = 3;

/** The right to call the provider once. The transaction that counts the send hands it out. */
export interface Sendable {
  record: Authorization;
  terms: TransferTerms;
  funding: Funding;
  /** Runs from that transaction, so a process that stalls cannot send late. */
  deadline: AbortSignal;
}

/** Step 7: the only call that moves money, outside any transaction. Silence leaves it `processing` (G3). */
export async function pay(core: Core, { record, terms, funding, deadline }: Sendable): Promise<void> {
  let answer: PaymentState | NotTaken;
  try {
    const [provider, order] = [providerOf(core, terms), transferOrderOf(terms, record.providerRef)];
    answer = await provider.pay(order, funding, deadline);
    if (answer.state === 'not_taken') {
      // A gateway may have delivered the request twice and passed on only the second answer.
      const found = await provider.lookUp(order, providerDeadline(core));
      if (found.state !== 'not_found') answer = found;
    }
  } catch (error) {
    core.log.warn({ err: error, authorizationId: record.id }, 'the payment’s outcome is unknown');
    return;
  }
  await recordAnswer(core, record, answer);
}

export function recordAnswer(
  core: Core,
  record: Authorization,
  answer: PaymentState | NotTaken,
): Promise<void> {
  return withAuthorization(core, record, async (current, tx) => {
    // Once the provider has named the payment, only its final status is news.
    if (current.statement && (answer.state === 'accepted' || answer.state === 'not_taken')) return;
    const result = answer.state === 'not_taken' ? {} : { statement: answer.statement };
    await transition(core, tx, current, stepFor(answer), { actor: SYSTEM, result });
  });
}

function stepFor(answer: PaymentState | NotTaken): Event {
  switch (answer.state) {
    case 'settled':
      return { type: 'concluded', reason: 'paid' };
    case 'rejected':
      return { type: 'concluded', reason: answer.cause };
    case 'accepted':
    case 'not_taken':
      return { type: answer.state };
  }
}

import { setTimeout as sleep } from 'node:timers/promises';
import DataLoader from 'dataloader';
import { adapterOf, outliveRequest, providerDeadline, type Core } from '../authorizations/core.ts';
import { releasedOrderOf, type Transfer } from '../authorizations/terms.ts';
import { isOutage } from '../db/outage.ts';
import { hasConsent } from '../providers/choose.ts';
import type { Funding, NotTaken, PaymentState, Mandate } from '../providers/contract.ts';
import { applyUpdates, type Update } from './updates.ts';

export const FIRST_LOOK_UP_SECONDS = 3;
/** Answers to payments that were sent together share a transaction, if they come within this time. */
const GATHER_MS = 100;

/** The right to call the provider once. The transaction that counts the send hands it out. */
export interface Sendable {
  record: Transfer;
  /** A person's token, or for a company account the signatures. */
  authority: Funding | Mandate;
  /** Runs from that transaction, so a process that stalls cannot send late. */
  deadline: AbortSignal;
}

/**
 * Step 5, the one sender. It works outside any transaction and belongs to no browser's request: only shutdown
 * waits for it. It never rejects. Silence leaves the record `processing`, for the reconciler to follow (G3).
 */
export function send(core: Core, payments: Sendable[]): Promise<void>[] {
  const answers = new DataLoader((updates: readonly Update[]) => applyOrSplit(core, updates), {
    cache: false,
    batchScheduleFn: (go) => void gathered.then(go),
  });
  const calls = payments.map((payment) => ({ record: payment.record, call: pay(core, payment) }));
  const sendings = calls.map(({ record, call }) =>
    call
      .then((answer) => answers.load({ record, answer }))
      .catch((error: unknown) =>
        core.log.warn({ err: error, authorizationId: record.id }, 'the payment’s outcome is unknown'),
      ),
  );
  const gathered = Promise.race([
    Promise.allSettled(calls.map(({ call }) => call)),
    sleep(GATHER_MS, null, { ref: false }),
  ]);
  return sendings.map((sending) => outliveRequest(core, sending));
}

/** After an error that is no outage nothing was written, and one bad answer must not lose the others. */
async function applyOrSplit(core: Core, updates: readonly Update[]): Promise<(Error | undefined)[]> {
  try {
    await applyUpdates(core, updates);
    return updates.map(() => undefined);
  } catch (error) {
    if (updates.length === 1 || isOutage(error)) return updates.map(() => error as Error);
    return (await Promise.all(updates.map((update) => applyOrSplit(core, [update])))).flat();
  }
}

/** The only call that moves money. */
async function pay(core: Core, { record, authority, deadline }: Sendable): Promise<PaymentState | NotTaken> {
  const [provider, order] = [adapterOf(core, record.terms), releasedOrderOf(record)];
  let answer: PaymentState | NotTaken;
  if (hasConsent(provider) && 'token' in authority) answer = await provider.pay(order, authority, deadline);
  else if (!hasConsent(provider) && 'confirmation' in authority)
    answer = await provider.pay(order, authority, deadline);
  else throw new Error('The provider is not of the kind that the payment was signed for');
  if (answer.state !== 'not_taken') return answer;
  // A gateway may have delivered the request twice and passed on only the second answer.
  const found = await provider.lookUp(order, providerDeadline(core));
  return found.state === 'not_found' ? answer : found;
}

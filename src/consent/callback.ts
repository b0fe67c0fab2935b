import { SYSTEM, type Actor } from '../audit/events.ts';
import { personActor, type Principal } from '../identity/principal.ts';
import type { ProviderCallback, Redemption, ReturnReading } from '../providers/contract.ts';
import { secondsBetween } from '../values/clock.ts';
import { newSecret } from '../values/ids.ts';
import {
  continueAttempt,
  findAttempt,
  isSameBrowser,
  secretsOf,
  type Attempt,
  type ProviderRedirect,
} from './redirect.ts';
import { commitGrant } from '../payments/release.ts';
import { providerDeadline, providerOf, returnUrl, type Core } from '../authorizations/core.ts';
import type { StopReason } from '../authorizations/lifecycle.ts';
import { pay } from '../payments/send.ts';
import { oweRevocation, revokeIfOwed } from '../authorizations/revoke.ts';
import { readAuthorization, transition, withAuthorization } from '../authorizations/store.ts';
import type { Authorization } from '../authorizations/tables.ts';
import { orderOf } from '../authorizations/terms.ts';
import { isInitiator } from '../identity/links.ts';

/** A browser at the return address. */
export interface Return {
  providerId: string;
  query: URLSearchParams;
  signedInAs: Principal | undefined;
  cookieOf(attemptId: string): string | undefined;
}

export type CallbackOutcome =
  /** The initiator is back. The record says how it went, unless the provider has one more page. */
  | { kind: 'handled'; authorizationId: string; attemptId: string; onward?: ProviderRedirect | undefined }
  /** Another browser or sign-in brought a live `state`. The record is rejected. */
  | { kind: 'crossed' }
  /** A used or unknown `state`. Nothing changed. The id is given only to the record's initiator. */
  | { kind: 'spent'; authorizationId?: string | undefined };

const STOP_FOR_READING: Record<ReturnReading, StopReason | undefined> = {
  approved: undefined,
  denied: 'denied_at_provider',
  failed: 'provider_error',
  foreign: 'foreign_return',
};

/**
 * Step 5. Whoever holds the provider's link can finish its page, and our PKCE verifier would redeem
 * their code. So the code is redeemed only if it arrives with the attempt's cookie and the initiator's
 * sign-in (G1), and `state` is consumed first, so that it is redeemed once.
 */
export async function handleCallback(core: Core, callback: Return): Promise<CallbackOutcome> {
  const state = callback.query.get('state') ?? '';
  const found = await findAttempt(core.db, state);
  if (!found) return { kind: 'spent' };
  const { attempt } = found;
  const { id: authorizationId, terms } = found.record;

  const isSamePerson =
    !!callback.signedInAs && (await isInitiator(core.db, callback.signedInAs, found.record));
  const hasCookie = isSameBrowser(attempt, (id) => callback.cookieOf(id));
  const actor: Actor = callback.signedInAs ? personActor(callback.signedInAs) : { kind: 'anonymous' };
  const reading =
    callback.providerId === terms.provider ? providerOf(core, terms).readReturn(callback.query) : 'foreign';
  const reason = isSamePerson && hasCookie ? STOP_FOR_READING[reading] : 'returned_in_other_browser';

  const record = await withAuthorization(core, found.record, async (current, tx) => {
    if (current.stage !== attempt.stage || attempt.expiresAt <= core.clock()) return undefined;
    const step = reason
      ? ({ type: 'stopped', reason } as const)
      : ({ type: 'returned', fromStage: attempt.stage } as const);
    const evidence = { attempt_id: attempt.id, same_browser: hasCookie };
    const taken = await transition(core, tx, current, step, { actor, evidence });
    if (taken.error) return undefined;
    if (!reason) await core.jobs.enqueue(tx, 'close-return', authorizationId, callbackSeconds(core));
    return taken.record;
  });

  if (!record) return { kind: 'spent', authorizationId: isSamePerson ? authorizationId : undefined };
  if (reason === 'returned_in_other_browser') return { kind: 'crossed' };
  const brought = { state, query: callback.query, nextState: newSecret() };
  const onward = reason ? undefined : await redeemAndPay(core, record, attempt, brought, actor);
  return { kind: 'handled', authorizationId, attemptId: attempt.id, onward };
}

/** Ends a record whose `state` was consumed by a process that then died. Ending it revokes the grant. */
export async function closeInterruptedCallback(core: Core, authorizationId: string): Promise<void> {
  const record = await readAuthorization(core.db, authorizationId);
  if (record?.status !== 'at_provider' || !record.callbackAt) return;
  // A record has one waiting job, which may date from an earlier return than the one under way.
  const secondsLeft = Math.ceil(callbackSeconds(core) - secondsBetween(record.callbackAt, core.clock()));
  if (secondsLeft > 0) return core.jobs.enqueue(core.db, 'close-return', authorizationId, secondsLeft);
  await withAuthorization(core, record, async (current, tx) => {
    if (current.stage !== record.stage) return;
    await transition(core, tx, current, { type: 'stopped', reason: 'return_interrupted' }, { actor: SYSTEM });
  });
}

function callbackSeconds(core: Core): number {
  return 2 * core.providerDeadlineSeconds;
}

type Brought = Pick<ProviderCallback, 'state' | 'query' | 'nextState'>;

async function redeemAndPay(
  core: Core,
  record: Authorization,
  attempt: Attempt,
  brought: Brought,
  actor: Actor,
): Promise<ProviderRedirect | undefined> {
  const redemption = await redeem(core, record, attempt, brought);

  const committed = await withAuthorization(core, record, async (current, tx) => {
    if (redemption?.grant === 'as_signed') {
      const won = await commitGrant(core, tx, current, record.stage, redemption, actor);
      if (won) return won;
    } else if (redemption?.grant === 'pending') {
      const next = { state: brought.nextState, fromStage: record.stage, expiresAt: attempt.expiresAt };
      const onward = await continueAttempt(core, tx, current, { ...redemption, ...next });
      if (onward) return onward;
    } else {
      const fault = redemption ? 'grant_mismatch' : 'provider_error';
      const reason = redemption?.grant === 'declined' ? redemption.cause : fault;
      await transition(core, tx, current, { type: 'stopped', reason }, { actor: SYSTEM });
    }
    // Owed anew: whatever ended the record may have revoked before this grant existed.
    await oweRevocation(core, tx, record.id);
    return undefined;
  });

  if (committed === 'linked') return undefined;
  if (committed && 'url' in committed) return committed;
  await (committed ? pay(core, committed) : revokeIfOwed(core, record.id));
  return undefined;
}

async function redeem(
  core: Core,
  record: Authorization,
  attempt: Attempt,
  brought: Brought,
): Promise<Redemption | undefined> {
  const provider = providerOf(core, record.terms);
  try {
    const { secrets } = await secretsOf(core, attempt, record);
    const callback = { ...brought, secrets, returnUrl: returnUrl(core.origin, provider.id) };
    return await provider.redeem(orderOf(record.terms, record.providerRef), callback, providerDeadline(core));
  } catch (error) {
    core.log.warn({ err: error, authorizationId: record.id }, 'the code could not be redeemed');
    return undefined;
  }
}

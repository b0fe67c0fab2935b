import type { Actor } from '../audit/events.ts';
import {
  confirmUrl,
  outliveRequest,
  providerDeadline,
  providerOf,
  returnUrl,
  type Core,
} from '../authorizations/core.ts';
import type { StopReason } from '../authorizations/lifecycle.ts';
import { oweRevocation, revokeIfOwed } from '../authorizations/revoke.ts';
import { stop } from '../authorizations/stop.ts';
import { transition, withAuthorization } from '../authorizations/store.ts';
import type { Authorization } from '../authorizations/tables.ts';
import { orderOf } from '../authorizations/terms.ts';
import { isInitiator } from '../identity/links.ts';
import { personActor, type Principal } from '../identity/principal.ts';
import { release } from '../payments/release.ts';
import type { ProviderCallback, Redemption, ReturnReading } from '../providers/contract.ts';
import { newSecret } from '../values/ids.ts';
import {
  findAttempt,
  isSameBrowser,
  newAttemptCookie,
  secretsOf,
  type Attempt,
  type AttemptCookie,
} from './attempts.ts';
import { expectCallbackToEnd } from './interrupted.ts';
import { linkCard } from './link-card.ts';
import { redirectOnward, type Next } from './redirect.ts';

/** A browser that is back from the provider's page. */
export interface Callback {
  providerId: string;
  query: URLSearchParams;
  signedInAs: Principal | undefined;
  cookieOf(attemptId: string): string | undefined;
  /** Resolves when the browser has waited long enough. */
  outOfPatience?: Promise<void>;
}

export type CallbackOutcome =
  /** The initiator is back, and the attempt is used up. */
  | { kind: 'handled'; authorizationId: string; attemptId: string; next: Next }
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
 * Step 3. Whoever holds the provider's link can finish its page, and our PKCE verifier would redeem
 * their code. So the code is redeemed only if it arrives with the attempt's cookie and the initiator's
 * sign-in (G1), and `state` is consumed first, so that it is redeemed once.
 */
export async function handleCallback(core: Core, callback: Callback): Promise<CallbackOutcome> {
  const { query, signedInAs } = callback;
  const state = query.get('state') ?? '';
  const found = await findAttempt(core.db, state);
  if (!found) return { kind: 'spent' };
  const { attempt } = found;
  const { id: authorizationId, terms } = found.record;

  const isSamePerson = !!signedInAs && (await isInitiator(core.db, signedInAs, found.record));
  const hasCookie = isSameBrowser(attempt, (id) => callback.cookieOf(id));
  const actor: Actor = signedInAs ? personActor(signedInAs) : { kind: 'anonymous' };
  const reading =
    callback.providerId === terms.provider ? providerOf(core, terms).readReturn(query) : 'foreign';
  const reason = isSamePerson && hasCookie ? STOP_FOR_READING[reading] : 'returned_in_other_browser';

  const record = await withAuthorization(core, found.record, async (current, tx) => {
    if (current.stage !== attempt.stage || attempt.expiresAt <= core.clock()) return undefined;
    const event = reason
      ? ({ type: 'stopped', reason } as const)
      : ({ type: 'returned', fromStage: attempt.stage } as const);
    const evidence = { attempt_id: attempt.id, same_browser: hasCookie };
    const taken = await transition(core, tx, current, event, { actor, evidence });
    if (taken.error) return undefined;
    if (!reason) await expectCallbackToEnd(core, tx, authorizationId);
    return taken.record;
  });

  if (!record) return { kind: 'spent', authorizationId: isSamePerson ? authorizationId : undefined };
  if (reason === 'returned_in_other_browser') return { kind: 'crossed' };
  const handled = { kind: 'handled', authorizationId, attemptId: attempt.id } as const;
  if (reason) return { ...handled, next: { kind: 'stay' } };

  // Made beforehand: a browser that can't wait takes it along, in case the provider has one more page for it.
  const onward = newAttemptCookie(attempt.expiresAt);
  const finishing = outliveRequest(core, finish(core, record, attempt, { state, query, onward }, actor));
  const next = await Promise.race([finishing, callback.outOfPatience ?? finishing]);
  if (next) return { ...handled, next };
  finishing.catch((error: unknown) => core.log.error({ err: error, authorizationId }, 'a callback failed'));
  const url = `${confirmUrl(core, authorizationId)}/wait`;
  return { ...handled, next: { kind: 'redirect', redirect: { ...onward, url } } };
}

type Brought = Pick<ProviderCallback, 'state' | 'query'> & { onward: AttemptCookie };

/** Each way that leaves the grant unused owes its revocation, in the transaction that decides so. */
async function finish(
  core: Core,
  record: Authorization,
  attempt: Attempt,
  { onward, ...brought }: Brought,
  actor: Actor,
): Promise<Next> {
  const nextState = newSecret();
  const redemption = await redeem(core, record, attempt, { ...brought, nextState });
  const next = await (redemption.grant === 'pending'
    ? redirectOnward(core, record, { ...redemption, state: nextState }, onward)
    : useGrant(core, record, redemption, actor));
  if (next.kind === 'stay') await revokeIfOwed(core, record.id);
  return next;
}

async function useGrant(
  core: Core,
  record: Authorization,
  redemption: Exclude<Redemption, { grant: 'pending' }>,
  actor: Actor,
): Promise<Next> {
  switch (redemption.grant) {
    case 'as_signed':
      return record.terms.kind === 'transfer'
        ? release(core, [record], { source: 'grant', token: redemption.token }, actor)
        : linkCard(core, record, redemption, actor);
    case 'different':
    case 'declined':
      await withAuthorization(core, record, async (current, tx) => {
        await stop(core, tx, current, redemption.grant === 'declined' ? redemption.cause : 'grant_mismatch');
        await oweRevocation(core, tx, record);
      });
      return { kind: 'stay' };
  }
}

async function redeem(
  core: Core,
  record: Authorization,
  attempt: Attempt,
  brought: Pick<ProviderCallback, 'state' | 'query' | 'nextState'>,
): Promise<Redemption> {
  const provider = providerOf(core, record.terms);
  try {
    const { secrets } = await secretsOf(core, attempt, record);
    const callback = { ...brought, secrets, returnUrl: returnUrl(core.origin, provider.id) };
    return await provider.redeem(orderOf(record.terms, record.providerRef), callback, providerDeadline(core));
  } catch (error) {
    core.log.warn({ err: error, authorizationId: record.id }, 'the code could not be redeemed');
    return { grant: 'declined', cause: 'provider_error' };
  }
}

import { eventsOf } from '../audit/events.ts';
import { findCard } from '../cards/cards.ts';
import type { Tx } from '../db/database.ts';
import { linkOfBrowser } from '../identity/links.ts';
import { keepSessionUntil, type Session } from '../identity/sessions.ts';
import { personActor, type Principal } from '../identity/principal.ts';
import type { AssertionAnswer } from '../passkeys/answers.ts';
import {
  checkAssertion,
  promptAssertion,
  refusalOf,
  type AssertionPrompt,
  type Payment,
  type Signed,
  type SigningRequest,
} from '../passkeys/assertion.ts';
import { addSeconds } from '../values/clock.ts';
import { Refusal } from '../values/refusal.ts';
import { openAttempt, type ProviderRedirect } from './redirect.ts';
import { commitCardCharge, usableCardToken } from '../payments/release.ts';
import { providerOf, type Core } from '../authorizations/core.ts';
import { stopIfFrozen } from '../authorizations/stop.ts';
import { isSignable, lacksApproval } from '../authorizations/lifecycle.ts';
import { pay } from '../payments/send.ts';
import { isFinal } from '../authorizations/status.ts';
import { transition, withAuthorization, type Cause } from '../authorizations/store.ts';
import type { Authorization } from '../authorizations/tables.ts';
import type { Terms } from '../authorizations/terms.ts';
import type { Visited } from './open.ts';
import { warningsFor } from './warnings.ts';

/** Each one goes into the receipt, which the signer must not be able to make too large to verify. */
const MAX_SIGNATURES = 20;

export function promptSignature(core: Core, record: Visited): Promise<AssertionPrompt> {
  if (!isSignable(record)) {
    throw new Refusal(
      'moved_on',
      'This request is no longer waiting for you.',
      'Reload to see where it stands.',
    );
  }
  return promptAssertion(core, signingRequestOf(core, record, record.visitor));
}

/**
 * Step 3: checks the assertion over the frozen terms and keeps it. Only then is the provider contacted.
 * Gives where the browser must go next, or nothing when the record's own page has the answer.
 */
export async function sign(
  core: Core,
  session: Session,
  visited: Visited,
  answer: AssertionAnswer,
): Promise<ProviderRedirect | undefined> {
  const { visitor } = visited;
  const actor = personActor(visitor);

  const outcome = await withAuthorization(core, visited, async (current, tx) => {
    if (!isSignable(current) || (await stopIfFrozen(core, tx, current))) return undefined;
    await requireCardHolder(tx, current, visitor);
    await requireRoomToSign(tx, current);

    const signed = await checkAssertion(core, tx, signingRequestOf(core, current, visitor), answer);
    if ('fault' in signed) {
      const { record } = await transition(
        core,
        tx,
        current,
        { type: 'assertion_failed' },
        { actor, evidence: signed },
      );
      return isFinal(record.status) ? undefined : signed;
    }

    const { approvalSeconds, attemptSeconds } = core.policy.lifetimes;
    const validUntil = addSeconds(core.clock(), lacksApproval(current) ? approvalSeconds : attemptSeconds);
    const evidence = await evidenceOf(core, tx, visited, signed);
    const { record, error } = await transition(
      core,
      tx,
      current,
      { type: 'signed', validUntil },
      { actor, evidence },
    );
    if (error || record.status === 'awaiting_approval') return undefined;

    let cardToken: string | undefined;
    if (signed.terms.kind === 'transfer' && signed.terms.card) {
      const provider = core.providers.find(({ id }) => id === signed.terms.provider);
      if (!provider?.cardChargesNeedVisit) return commitCardCharge(core, tx, record, signed, actor);
      cardToken = await usableCardToken(core, tx, record);
      if (!cardToken) return undefined;
    }
    // The return is accepted only from this principal's sign-in, so that must outlast the attempt.
    await keepSessionUntil(tx, session, validUntil);
    return { record, signed, validUntil, cardToken };
  });

  if (!outcome) return undefined;
  if ('fault' in outcome) throw refusalOf(outcome.fault);
  if ('signed' in outcome) return openAttempt(core, outcome, actor);
  await pay(core, outcome);
  return undefined;
}

async function requireRoomToSign(tx: Tx, { id, stage }: Authorization): Promise<void> {
  if (stage < MAX_SIGNATURES || (await eventsOf(tx, id, 'signed')).length < MAX_SIGNATURES) return;
  throw new Refusal(
    'signed_too_often',
    `This request was confirmed ${MAX_SIGNATURES} times and never finished.`,
    'No money moved. Decline it, and ask your agent for a new one.',
  );
}

/**
 * Through an identity link, a principal can own cards and yet have no passkey. Whoever then signs in as
 * that principal can enrol a first one, which must not inherit the cards.
 */
async function requireCardHolder(
  tx: Tx,
  { terms, principalId }: Authorization,
  signer: Principal,
): Promise<void> {
  const card = terms.kind === 'transfer' && terms.card && (await findCard(tx, principalId, terms.card.id));
  if (!card) return;
  const holder = (await eventsOf(tx, card.authorizationId, 'signed')).at(-1)?.actor;
  if (holder?.kind === 'person' && holder.principalId === signer.id) return;
  throw new Refusal(
    'not_card_holder',
    'This card was linked under your other identity.',
    'No money moved. Sign in as that identity to confirm.',
  );
}

function signingRequestOf(
  core: Core,
  { id, terms, stage }: Authorization,
  signer: Principal,
): SigningRequest<Terms> {
  return {
    principalId: signer.id,
    purpose: 'authorize',
    terms,
    occasion: `${id} stage ${stage}`,
    payment: paymentIn(core, terms),
  };
}

function paymentIn(core: Core, terms: Terms): Payment | undefined {
  if (terms.kind !== 'transfer') return undefined;
  const { amount, currency, payee, card } = terms;
  const instrumentName = card ? `Card ending in ${card.last4}` : providerOf(core, terms).name;
  return { amount, currency, payeeName: payee.name, instrumentName };
}

async function evidenceOf(
  core: Core,
  tx: Tx,
  record: Visited,
  { confirmation }: Signed<Terms>,
): Promise<Cause['evidence']> {
  const link =
    record.visitor.id === record.principalId ? undefined : await linkOfBrowser(tx, record.visitor.id);
  return {
    confirmation,
    link_id: link?.id,
    warnings: await warningsFor({ db: tx, policy: core.policy }, record),
  };
}

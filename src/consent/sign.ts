import type { Actor } from '../audit/events.ts';
import { providerOf, type Core } from '../authorizations/core.ts';
import { endsAWait, isSignable, lacksApproval } from '../authorizations/lifecycle.ts';
import { signableOf, takeSignature, type Signable } from '../authorizations/signing.ts';
import { isFinal } from '../authorizations/status.ts';
import { stopIfFrozen } from '../authorizations/stop.ts';
import { transition, withAuthorization, type Cause } from '../authorizations/store.ts';
import type { Authorization } from '../authorizations/tables.ts';
import type { Terms } from '../authorizations/terms.ts';
import type { Tx } from '../db/database.ts';
import { linkOfBrowser } from '../identity/links.ts';
import { personActor, type Principal } from '../identity/principal.ts';
import { keepSessionUntil, type Session } from '../identity/sessions.ts';
import type { AssertionAnswer } from '../passkeys/answers.ts';
import {
  checkAssertion,
  promptAssertion,
  refusalOf,
  type AssertionPrompt,
  type BadAssertion,
  type Payment,
  type SigningRequest,
} from '../passkeys/assertion.ts';
import { releaseRun } from '../payments/due.ts';
import { release } from '../payments/release.ts';
import { hasConsent } from '../providers/choose.ts';
import { addSeconds } from '../values/clock.ts';
import { Refusal } from '../values/refusal.ts';
import type { Visited } from './open.ts';
import { redirectToProvider, type Next, type SignedRequest } from './redirect.ts';
import { requireCardHolder, requirePayer, requireRoomToSign } from './signer.ts';
import { reviewAll } from './warnings.ts';

type Signing =
  | ({ kind: 'signed' } & SignedRequest)
  | BadAssertion
  /** It has ended, moved on, or now waits for an approver or its day. */
  | { kind: 'stay' };

/** `shown` is for a run: the root of the lines on the person's page. */
export async function promptSignature(core: Core, record: Visited, shown?: string): Promise<AssertionPrompt> {
  if (!isSignable(record)) {
    throw new Refusal(
      'moved_on',
      'This request is no longer waiting for you.',
      'Its page says where it stands.',
    );
  }
  return promptAssertion(
    core,
    signingRequestOf(core, await signableOf(core.db, record, { shown }), record.visitor),
  );
}

/** Step 2: checks the assertion over the frozen terms and keeps it. Only then is the provider contacted (G2). */
export async function sign(
  core: Core,
  session: Session,
  visited: Visited,
  answer: AssertionAnswer,
  shown?: string,
): Promise<Next> {
  const actor = personActor(visited.visitor);
  const signing = await withAuthorization(core, visited, async (current, tx): Promise<Signing> => {
    const result = await keepSignature(core, tx, { ...visited, ...current }, answer, actor, shown);
    // The callback is accepted only from this principal's sign-in, so that must outlast the attempt.
    if (result.kind === 'signed' && needsConsentPage(core, current.terms))
      await keepSessionUntil(tx, session, result.validUntil);
    return result;
  });

  if (signing.kind === 'bad_assertion') throw refusalOf(signing.fault);
  if (signing.kind === 'stay') return signing;
  if (needsConsentPage(core, visited.terms)) return redirectToProvider(core, signing, actor);
  const { record, signed } = signing;
  if (record.isRun) return { kind: 'sending', answered: [releaseRun(core, record)] };
  return release(
    core,
    [record],
    record.sourceAccountId ? { source: 'account' } : { source: 'card', proof: signed },
    actor,
  );
}

async function keepSignature(
  core: Core,
  tx: Tx,
  current: Visited,
  answer: AssertionAnswer,
  actor: Actor,
  shown: string | undefined,
): Promise<Signing> {
  if (!isSignable(current) || (await stopIfFrozen(core, tx, current))) return { kind: 'stay' };
  await requireCardHolder(tx, current);
  await requirePayer(tx, current);
  await requireRoomToSign(tx, current);

  const signable = await signableOf(tx, current, { shown });
  const [signed, evidenceFor] = await Promise.all([
    checkAssertion(core, tx, signingRequestOf(core, signable, current.visitor), answer),
    evidenceOf(core, tx, current, signable),
  ]);
  if (signed.kind === 'bad_assertion') {
    const evidence = { fault: signed.fault };
    const { record } = await transition(core, tx, current, { type: 'assertion_failed' }, { actor, evidence });
    return isFinal(record.status) ? { kind: 'stay' } : signed;
  }

  const { approvalSeconds, attemptSeconds } = core.policy.lifetimes;
  const validUntil = addSeconds(
    core.clock(),
    [current, ...signable.lines].some(lacksApproval) ? approvalSeconds : attemptSeconds,
  );
  const { confirmation } = signed;
  const causeFor = (one: Authorization): Cause => ({
    actor,
    evidence: { confirmation, ...evidenceFor(one) },
  });
  const { record, error } = await takeSignature(core, tx, signable, { type: 'signed', validUntil }, causeFor);
  if (error || (endsAWait(record) && record.status !== 'active')) return { kind: 'stay' };
  return { kind: 'signed', record, signed, validUntil };
}

/** A company account does without the provider's page, and so does a linked card where the provider says so. */
function needsConsentPage(core: Core, terms: Terms): boolean {
  if (terms.kind !== 'transfer') return terms.kind === 'card_link';
  if (!terms.card) return !terms.from_account;
  return (
    core.providers.filter(hasConsent).find(({ id }) => id === terms.provider)?.cardChargesNeedVisit ?? false
  );
}

function signingRequestOf(
  core: Core,
  { record: { id, stage }, terms }: Signable,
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
  const { amount, currency, payee, card, from_account: from } = terms;
  const instrumentName = card ? `Card ending in ${card.last4}` : (from ?? providerOf(core, terms)).name;
  return { amount, currency, payeeName: payee.name, instrumentName };
}

/** The log keeps what the person was warned of, for the record and for each of its lines. */
async function evidenceOf(
  core: Core,
  tx: Tx,
  record: Visited,
  { lines }: Signable,
): Promise<(record: Authorization) => Record<string, unknown>> {
  const link =
    record.visitor.id === record.principalId ? undefined : await linkOfBrowser(tx, record.visitor.id);
  const reviewOf = await reviewAll({ ...core, db: tx }, record, lines);
  return (one) => ({ link_id: link?.id, warnings: reviewOf(one).warnings });
}

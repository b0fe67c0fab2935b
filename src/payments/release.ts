import { SYSTEM, type Actor } from '../audit/events.ts';
import { cardToken, findCard, hasExpired, storeCard, summaryOf } from '../cards/cards.ts';
import type { Tx } from '../db/database.ts';
import type { Signed } from '../passkeys/assertion.ts';
import { isAllowedPayee } from '../policy/directory.ts';
import type { CardFacts, Funding } from '../providers/contract.ts';
import { newId } from '../values/ids.ts';
import { providerDeadline, type Core } from '../authorizations/core.ts';
import { keepFunding } from '../authorizations/funding.ts';
import { stopIfFrozen } from '../authorizations/stop.ts';
import type { StopReason } from '../authorizations/lifecycle.ts';
import { FIRST_LOOK_UP_SECONDS, type Sendable } from './send.ts';
import { transition } from '../authorizations/store.ts';
import type { Authorization } from '../authorizations/tables.ts';
import type { CardLinkTerms, Terms } from '../authorizations/terms.ts';

/**
 * Step 6, the point of no return: stores the token and commits `processing`, if the record is still in
 * the stage that redeemed the code. Gives nothing when it loses, and the caller revokes.
 */
export async function commitGrant(
  core: Core,
  tx: Tx,
  record: Authorization,
  fromStage: number,
  { token, card }: { token: string; card?: CardFacts | undefined },
  actor: Actor,
): Promise<Sendable | 'linked' | undefined> {
  const { terms } = record;
  if (await stopIfFrozen(core, tx, record)) return undefined;
  if (terms.kind === 'transfer') {
    if (terms.card && !(await usableCardToken(core, tx, record))) return undefined;
    return commitTransfer(core, tx, record, fromStage, { source: 'grant', token }, actor);
  }
  if (!card) return stop(core, tx, record, 'grant_mismatch');

  const committed = await transition(core, tx, record, { type: 'committed', fromStage }, { actor });
  if (committed.error) return undefined;
  await linkCard(core, tx, committed.record, terms, card, token);
  return 'linked';
}

/** Step 6 for a linked card that needs no visit to the provider: the signature itself commits. */
export async function commitCardCharge(
  core: Core,
  tx: Tx,
  record: Authorization,
  _proof: Signed<Terms>,
  actor: Actor,
): Promise<Sendable | undefined> {
  const token = await usableCardToken(core, tx, record);
  if (!token) return undefined;
  return commitTransfer(core, tx, record, record.stage, { source: 'card', token }, actor);
}

/** The token of the card in the terms. If that card can't be charged, it ends the record. */
export async function usableCardToken(
  core: Core,
  tx: Tx,
  record: Authorization,
): Promise<string | undefined> {
  const { terms } = record;
  const cardId = terms.kind === 'transfer' && terms.card?.id;
  const card = cardId && (await findCard(tx, record.principalId, cardId));
  if (!card || card.unlinkedAt || hasExpired(card, core.clock()))
    return stop(core, tx, record, 'card_unusable');
  const token = await cardToken(tx, core.keyring, card);
  if (!token) {
    core.log.error({ cardId }, 'a card’s token does not open: is a key missing from ENCRYPTION_KEYS?');
    return stop(core, tx, record, 'card_unusable');
  }
  return token;
}

async function commitTransfer(
  core: Core,
  tx: Tx,
  from: Authorization,
  fromStage: number,
  funding: Funding,
  actor: Actor,
): Promise<Sendable | undefined> {
  const { terms } = from;
  if (terms.kind !== 'transfer') throw new Error('Only a transfer is paid');
  if (!isAllowedPayee(core.policy, terms.payee)) return stop(core, tx, from, 'payee_not_allowed');

  const { record, error } = await transition(core, tx, from, { type: 'committed', fromStage }, { actor });
  if (error) return undefined;
  await keepFunding(tx, core.keyring, record, funding);
  await core.jobs.enqueue(tx, 'reconcile', record.id, FIRST_LOOK_UP_SECONDS);
  return { record, terms, funding, deadline: providerDeadline(core) };
}

async function linkCard(
  core: Core,
  tx: Tx,
  record: Authorization,
  { provider, label }: CardLinkTerms,
  { brand, last4, expiryMonth, expiryYear }: CardFacts,
  token: string,
): Promise<void> {
  const card = {
    id: newId('card'),
    principalId: record.principalId,
    authorizationId: record.id,
    provider,
    label,
    brand,
    last4,
    expiryMonth,
    expiryYear,
    linkedAt: core.clock(),
    unlinkedAt: null,
  };
  await storeCard(tx, core.keyring, card, token);
  const cause = { actor: SYSTEM, result: { linkedCard: summaryOf(card) } };
  await transition(core, tx, record, { type: 'concluded', reason: 'card_linked' }, cause);
}

async function stop(core: Core, tx: Tx, record: Authorization, reason: StopReason): Promise<undefined> {
  await transition(core, tx, record, { type: 'stopped', reason }, { actor: SYSTEM });
  return undefined;
}

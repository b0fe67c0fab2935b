import { SYSTEM, type Actor } from '../audit/events.ts';
import type { Core } from '../authorizations/core.ts';
import { oweRevocation } from '../authorizations/revoke.ts';
import { hasLostASignature } from '../authorizations/signatures.ts';
import { stop, stopIfFrozen } from '../authorizations/stop.ts';
import { transition, withAuthorization } from '../authorizations/store.ts';
import type { Authorization } from '../authorizations/tables.ts';
import { storeCard, summaryOf, type Card } from '../cards/cards.ts';
import type { CardFacts } from '../providers/contract.ts';
import { newId } from '../values/ids.ts';
import type { Next } from './redirect.ts';

/** Completes a card link, if the record is still in the stage that redeemed the grant. It moves no money. */
export async function linkCard(
  core: Core,
  redeemed: Authorization,
  { token, card: facts }: { token: string; card?: CardFacts | undefined },
  actor: Actor,
): Promise<Next> {
  await withAuthorization(core, redeemed, async (current, tx) => {
    const giveBack = (): Promise<void> => oweRevocation(core, tx, current);
    if (await stopIfFrozen(core, tx, current)) return giveBack();
    if (await hasLostASignature(tx, current.id))
      return stop(core, tx, current, 'passkey_removed').then(giveBack);
    if (!facts) return stop(core, tx, current, 'grant_mismatch').then(giveBack);

    const event = { type: 'committed', fromStage: redeemed.stage } as const;
    const { record, error } = await transition(core, tx, current, event, { actor });
    if (error) return giveBack();
    const card = newCard(record, facts, core.clock());
    await storeCard(tx, core.keyring, card, token);
    const cause = { actor: SYSTEM, result: { linkedCard: summaryOf(card) } };
    await transition(core, tx, record, { type: 'concluded', reason: 'card_linked' }, cause);
  });
  return { kind: 'stay' };
}

function newCard(
  { id, principalId, terms }: Authorization,
  { brand, last4, expiryMonth, expiryYear }: CardFacts,
  now: Date,
): Card {
  if (terms.kind !== 'card_link') throw new Error('Only a card link makes a card');
  return {
    id: newId('card'),
    principalId,
    authorizationId: id,
    provider: terms.provider,
    label: terms.label,
    brand,
    last4,
    expiryMonth,
    expiryYear,
    linkedAt: now,
    unlinkedAt: null,
  };
}

import type { Core } from '../authorizations/core.ts';
import { openAuthorizations } from '../authorizations/read.ts';
import { clientsOf, listAuthorizations } from '../requests/history.ts';
import { FINAL_STATUSES } from '../authorizations/status.ts';
import { hasExpired, linkedCards, type Card } from '../cards/cards.ts';
import { actsFor, standingLinks } from '../identity/links.ts';
import type { Session } from '../identity/sessions.ts';
import { isFresh } from '../passkeys/enrol.ts';
import { activePasskeys, type Passkey } from '../passkeys/passkeys.ts';
import { freezesNaming, isBlock } from '../policy/freezes.ts';
import { displayCard, displayTime, recordView } from './record-view.ts';

const HISTORY_PAGE_SIZE = 20;

export async function accountView(core: Core, session: Session, cursor: string | undefined): Promise<object> {
  const { db } = core;
  const { id: ownId } = session.principal;
  const ids = await actsFor(db, ownId);
  const history = await listAuthorizations(core, ids, {
    statuses: FINAL_STATUSES,
    cursor,
    limit: HISTORY_PAGE_SIZE,
  });
  const freezes = (await Promise.all(ids.map((id) => freezesNaming(db, id)))).flat();
  const cards = (await Promise.all(ids.map((id) => linkedCards(db, id)))).flat();
  const [link] = await standingLinks(db, [ownId]);

  return {
    isFresh: isFresh(core, session),
    isFrozen: freezes.some((freeze) => !isBlock(freeze)),
    link: link?.browserId === ownId && { ...link.agent, isAccepted: link.acceptedAt !== null },
    open: (await Promise.all(ids.map((id) => openAuthorizations(db, id))))
      .flat()
      .map((record) => recordView(core, record)),
    passkeys: (await activePasskeys(db, ownId)).map(passkeyView),
    cards: cards.map((card) => cardView(card, core.clock())),
    clients: (await clientsOf(db, ids)).map((id) => ({
      id,
      name: core.policy.clients.get(id)?.name ?? id,
      isBlocked: freezes.some(({ clientId }) => clientId === id),
    })),
    history: history.items.map((record) => recordView(core, record)),
    olderCursor: history.nextCursor,
  };
}

export function passkeyView({ id, label, createdAt, lastUsedAt, activatedAt }: Passkey): object {
  const use = lastUsedAt ? `last used ${displayTime(lastUsedAt)}` : 'not used yet';
  return { id, label, detail: `Added ${displayTime(createdAt)} · ${use}`, isActivated: activatedAt !== null };
}

export function cardView(card: Card, now: Date): object {
  const expiry = `${hasExpired(card, now) ? 'Expired' : 'Expires'} ${card.expiryMonth}/${card.expiryYear}`;
  return { id: card.id, principalId: card.principalId, name: displayCard(card), label: card.label, expiry };
}

import { accountsOf } from '../accounts/payers.ts';
import type { Core } from '../authorizations/core.ts';
import { openRequestsOf, openWithoutLines, scheduledOf } from '../authorizations/read.ts';
import { talliesAmong } from '../authorizations/run-summary.ts';
import { countIn } from '../authorizations/runs.ts';
import { isFinal, type Status } from '../authorizations/status.ts';
import type { Authorization } from '../authorizations/tables.ts';
import { isTransfer } from '../authorizations/terms.ts';
import { hasExpired, linkedCards, type Card } from '../cards/cards.ts';
import { clientsOf, type AgentClient } from '../identity/clients.ts';
import { actsFor, standingLinks } from '../identity/links.ts';
import type { Session } from '../identity/sessions.ts';
import { passkeyFingerprint } from '../operations/fingerprint.ts';
import { isFresh } from '../passkeys/enrol.ts';
import { activePasskeys, type Passkey } from '../passkeys/passkeys.ts';
import { freezesAffecting, isBlock, type Freeze } from '../policy/freezes.ts';
import { counted } from '../values/counted.ts';
import { clientName } from './client-name.ts';
import { historyView, type HistoryQuery } from './history-view.ts';
import { displayTime } from '../values/time-zone.ts';
import { displayCard, rowViews } from './record-view.ts';

const MAX_LISTED = 20;

export async function accountView(core: Core, session: Session, query: HistoryQuery): Promise<object> {
  const { db } = core;
  const { id: ownId } = session.principal;
  const ids = await actsFor(db, ownId);
  const history = await historyView(core, ids, query);
  const freezes = await freezesAffecting(db, ids);
  const cards = await linkedCards(db, ...ids);
  const scheduled = await scheduledOf(db, ids, MAX_LISTED);
  const waiting = await openRequestsOf(core, ids);
  const tallies = await talliesAmong(db, [...waiting, ...scheduled.records]);
  const [link] = await standingLinks(db, [ownId]);

  return {
    isFresh: isFresh(core, session),
    isFrozen: freezes.some(({ clientId }) => clientId === null),
    link: link?.browserId === ownId && { ...link.agent, isAccepted: link.acceptedAt !== null },
    open: rowViews(core, waiting, tallies),
    accounts: (await accountsOf(db, core.policy, ownId)).map(({ source }) => source.name),
    scheduled: { count: scheduled.count, records: rowViews(core, scheduled.records, tallies) },
    passkeys: (await activePasskeys(db, ownId)).map(passkeyView),
    cards: cards.map((card) => cardView(card, core.clock())),
    clients: (await clientsOf(db, ids)).map((client) => clientView(core, client, freezes)),
    history,
  };
}

/** What an action would cancel, and what it comes too late for. */
export async function affectedView(
  core: Core,
  principalIds: string[],
  isAffected: (record: Authorization) => boolean,
): Promise<object> {
  const affected = (await openRequestsOf(core, principalIds, openWithoutLines)).filter(isAffected);
  const tallies = await talliesAmong(core.db, affected);

  /** A run that is half sent is in both parts, each time with its share of the lines. */
  function partWith(isIn: (status: Status) => boolean): object {
    const shares = new Map([...tallies].map(([id, all]) => [id, all.filter(({ status }) => isIn(status))]));
    const records = affected.filter(({ id, status }) => shares.get(id)?.length ?? isIn(status));
    const inRuns = countIn([...shares.values()].flat());
    return {
      count: records.length,
      payments: inRuns > 0 && counted(inRuns + records.filter(isTransfer).length, 'payment'),
      records: rowViews(core, records.slice(0, MAX_LISTED), shares),
    };
  }
  return {
    cancelled: partWith((status) => status !== 'processing' && !isFinal(status)),
    underWay: partWith((status) => status === 'processing'),
  };
}

function clientView({ policy }: Core, client: AgentClient, freezes: Freeze[]): object {
  const { clientId: id, givenName, lastUsedAt } = client;
  const own = freezes.filter(({ clientId }) => clientId === id);
  return {
    id,
    ...clientName(policy, id, client),
    givenName,
    canBeNamed: !policy.clients.get(id)?.name,
    lastUsedAt: displayTime(lastUsedAt),
    isBlocked: own.some(isBlock),
    isFrozen: own.some((freeze) => !isBlock(freeze)),
  };
}

export function passkeyView(passkey: Passkey): object {
  const { id, label, createdAt, lastUsedAt, activatedAt } = passkey;
  const use = lastUsedAt ? `last used ${displayTime(lastUsedAt)}` : 'not used yet';
  return {
    id,
    label,
    detail: `Added ${displayTime(createdAt)} · ${use}`,
    isActivated: activatedAt !== null,
    fingerprint: passkeyFingerprint(passkey),
  };
}

export function cardView(card: Card, now: Date): object {
  const expiry = `${hasExpired(card, now) ? 'Expired' : 'Expires'} ${card.expiryMonth}/${card.expiryYear}`;
  return { id: card.id, principalId: card.principalId, name: displayCard(card), label: card.label, expiry };
}

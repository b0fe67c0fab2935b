import { eq, sql } from 'drizzle-orm';
import { cardToken, findCard, hasExpired } from '../cards/cards.ts';
import { builtOnce } from '../db/built-once.ts';
import { insertAll, writeTogether } from '../db/bulk.ts';
import type { Db, Tx } from '../db/database.ts';
import type { Funding } from '../providers/contract.ts';
import type { Keyring } from '../values/keyring.ts';
import type { Core } from './core.ts';
import { fundings, type Authorization } from './tables.ts';

/** The token of the linked card that the terms name, if that card can still be charged. */
export async function cardFunding(
  { keyring, clock, log }: Pick<Core, 'keyring' | 'clock' | 'log'>,
  db: Db,
  { terms, principalId }: Authorization,
): Promise<Funding | undefined> {
  const cardId = terms.kind === 'transfer' && terms.card?.id;
  const card = cardId && (await findCard(db, principalId, cardId));
  if (!card || card.unlinkedAt || hasExpired(card, clock())) return undefined;
  const token = await cardToken(db, keyring, card);
  if (token) return { source: 'card', token };
  log.error({ cardId }, 'a card’s token does not open: is a key missing from ENCRYPTION_KEYS?');
  return undefined;
}

export async function keepFunding(
  tx: Tx,
  keyring: Keyring,
  record: Authorization,
  { source, token }: Funding,
): Promise<void> {
  const encryptedToken = await keyring.encrypt('provider-secret', token, rowOf(record));
  const row = { authorizationId: record.id, source, encryptedToken };
  await writeTogether(tx, [insertAll(fundings, [row])]);
}

export async function findFunding(
  tx: Tx,
  keyring: Keyring,
  record: Authorization,
): Promise<Funding | undefined> {
  const [row] = await tx.select().from(fundings).where(eq(fundings.authorizationId, record.id));
  if (!row) return undefined;
  const token = await keyring.decrypt('provider-secret', row.encryptedToken, rowOf(record));
  return token === undefined ? undefined : { source: row.source, token };
}

const deleteFunding = builtOnce((db) =>
  db.delete(fundings).where(eq(fundings.authorizationId, sql.placeholder('id'))),
);

export async function discardFunding(tx: Tx, { id, sourceAccountId }: Authorization): Promise<void> {
  if (!sourceAccountId) await deleteFunding(tx, { id });
}

function rowOf(record: Authorization): string[] {
  return ['fundings', record.id, record.principalId];
}

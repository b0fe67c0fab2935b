import { and, asc, eq, getTableColumns, inArray, isNull } from 'drizzle-orm';
import type { Db, Tx } from '../db/database.ts';
import type { Keyring } from '../values/keyring.ts';
import { cards } from './tables.ts';

/** Bounds every list of cards, so that none needs paging. */
export const MAX_CARDS = 25;

const { encryptedToken: _encryptedToken, ...visibleColumns } = getTableColumns(cards);

export type Card = Omit<typeof cards.$inferSelect, 'encryptedToken'>;

/** What an agent, or the signed terms, may know of a card. */
export type CardSummary = Pick<Card, 'id' | 'brand' | 'last4'>;

export function summaryOf({ id, brand, last4 }: CardSummary): CardSummary {
  return { id, brand, last4 };
}

/** A card is good through the last day of its expiry month. */
export function hasExpired(card: Card, now: Date): boolean {
  return now.getTime() >= Date.UTC(card.expiryYear, card.expiryMonth);
}

export function linkedCards(db: Db, ...principalIds: string[]): Promise<Card[]> {
  return db
    .select(visibleColumns)
    .from(cards)
    .where(and(inArray(cards.principalId, principalIds), isNull(cards.unlinkedAt)))
    .orderBy(asc(cards.linkedAt));
}

/** Unlinked cards too. Another principal's card is as absent as one that never was. */
export async function findCard(db: Db, principalId: string, id: string): Promise<Card | undefined> {
  const [card] = await db
    .select(visibleColumns)
    .from(cards)
    .where(and(eq(cards.id, id), eq(cards.principalId, principalId)));
  return card;
}

export async function storeCard(tx: Tx, keyring: Keyring, card: Card, token: string): Promise<void> {
  const encryptedToken = await keyring.encrypt('provider-secret', token, rowOf(card));
  await tx.insert(cards).values({ ...card, encryptedToken });
}

export async function cardToken(db: Db, keyring: Keyring, card: Card): Promise<string | undefined> {
  const [row] = await db.select({ encrypted: cards.encryptedToken }).from(cards).where(eq(cards.id, card.id));
  return row?.encrypted ? keyring.decrypt('provider-secret', row.encrypted, rowOf(card)) : undefined;
}

/** Marks the card as unlinked and erases its token. Gives false if that was done before. */
export async function forgetCard(tx: Tx, card: Card, now: Date): Promise<boolean> {
  const forgotten = await tx
    .update(cards)
    .set({ encryptedToken: null, unlinkedAt: now })
    .where(and(eq(cards.id, card.id), isNull(cards.unlinkedAt)))
    .returning({ id: cards.id });
  return forgotten.length > 0;
}

/** A token copied to another row, or a row moved to another principal, does not open. */
function rowOf(card: Card): string[] {
  return ['cards', card.id, card.principalId];
}

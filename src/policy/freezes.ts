import { and, asc, eq, inArray, isNull, or, sql, type Column, type Placeholder, type SQL } from 'drizzle-orm';
import { builtOnce } from '../db/built-once.ts';
import type { Db, Tx } from '../db/database.ts';
import { lock, shared } from '../db/locks.ts';
import { newId } from '../values/ids.ts';
import { Refusal } from '../values/refusal.ts';
import { freezes } from './tables.ts';

export type Freeze = typeof freezes.$inferSelect;

interface Party {
  principalId: string;
  clientId: string;
}

/** Whoever asks whether something is frozen shares it until their commit, and a new freeze waits for them. */
export const FREEZES_LOCK = 'countersign freezes';

export function isBlock({ principalId, clientId }: Freeze): boolean {
  return principalId !== null && clientId !== null;
}

export function allFreezes(db: Db): Promise<Freeze[]> {
  return db.select().from(freezes).orderBy(asc(freezes.since));
}

const naming = builtOnce((db) =>
  db
    .select()
    .from(freezes)
    .where(eq(freezes.principalId, sql.placeholder('principalId')))
    .orderBy(asc(freezes.since)),
);

/** Those that name this principal: a freeze of the person, and their own blocks. */
export function freezesNaming(db: Db, principalId: string): Promise<Freeze[]> {
  return naming(db, { principalId });
}

/** Those that name one of these principals, and those that hold for everyone. */
export function freezesAffecting(db: Db, principalIds: string[]): Promise<Freeze[]> {
  return db
    .select()
    .from(freezes)
    .where(or(isNull(freezes.principalId), inArray(freezes.principalId, principalIds)));
}

/** By an operator, and by name: a freeze of all payments leaves operators able to work. */
export async function isPersonFrozen(db: Db, principalId: string): Promise<boolean> {
  return (await freezesNaming(db, principalId)).some((freeze) => !isBlock(freeze));
}

export function covers({
  principalId,
  clientId,
}: Record<keyof Party, Column | SQL | Placeholder>): SQL | undefined {
  return and(
    or(isNull(freezes.principalId), eq(freezes.principalId, principalId)),
    or(isNull(freezes.clientId), eq(freezes.clientId, clientId)),
  );
}

const covering = builtOnce((db) =>
  db
    .select()
    .from(freezes)
    .where(covers({ principalId: sql.placeholder('principalId'), clientId: sql.placeholder('clientId') })),
);

export function freezesOn(db: Db, { principalId, clientId }: Party): Promise<Freeze[]> {
  return covering(db, { principalId, clientId });
}

export async function isFrozen(tx: Tx, party: Party): Promise<boolean> {
  const [, found] = await Promise.all([lock(tx, [shared(FREEZES_LOCK)]), freezesOn(tx, party)]);
  return found.length > 0;
}

export async function addFreeze(tx: Tx, freeze: Omit<Freeze, 'id'>): Promise<void> {
  await lock(tx, [FREEZES_LOCK]);
  await tx
    .insert(freezes)
    .values({ ...freeze, id: newId('freeze') })
    .onConflictDoNothing();
}

/** When two identities become one person, neither may be a way round the other's freeze or blocks. */
export async function shareFreezes(tx: Tx, one: string, other: string): Promise<void> {
  for (const freeze of [...(await freezesNaming(tx, one)), ...(await freezesNaming(tx, other))]) {
    await addFreeze(tx, { ...freeze, principalId: freeze.principalId === one ? other : one });
  }
}

export async function findFreeze(db: Db, id: string): Promise<Freeze | undefined> {
  const [freeze] = await db.select().from(freezes).where(eq(freezes.id, id));
  return freeze;
}

export async function liftFreeze(tx: Tx, id: string): Promise<void> {
  await tx.delete(freezes).where(eq(freezes.id, id));
}

/** A blocked client gets no tool at all. Under an operator's freeze it can still read outcomes. */
export function refuseIfBlocked(found: readonly Freeze[]): void {
  if (!found.some(isBlock)) return;
  throw new Refusal(
    'client_blocked',
    'The user has blocked this agent.',
    'Stop. The user can see their payments, and lift the block, on their Countersign account page.',
  );
}

export function refuseIfFrozen(found: readonly Freeze[]): void {
  if (found.length === 0) return;
  throw new Refusal(
    'frozen',
    'The finance team has frozen new requests.',
    'Tell the user, and do not retry.',
  );
}

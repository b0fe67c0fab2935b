import { and, asc, eq, isNull, sql } from 'drizzle-orm';
import { builtOnce } from '../db/built-once.ts';
import type { Db } from '../db/database.ts';
import { passkeys } from './tables.ts';

export type Passkey = typeof passkeys.$inferSelect;

const active = builtOnce((db) =>
  db
    .select()
    .from(passkeys)
    .where(and(eq(passkeys.principalId, sql.placeholder('principalId')), isNull(passkeys.removedAt)))
    .orderBy(asc(passkeys.createdAt))
    .prepare('active_passkeys'),
);

export function activePasskeys(db: Db, principalId: string): Promise<Passkey[]> {
  return active(db).execute({ principalId });
}

export async function notePasskeyUse(db: Db, { id }: Passkey, signCount: number, now: Date): Promise<void> {
  await db
    .update(passkeys)
    .set({ signCount, lastUsedAt: now })
    .where(eq(passkeys.id, id))
    .prepare('use_passkey')
    .execute();
}

export function descriptorOf({ credentialId, transports }: Passkey): { id: string; transports: string[] } {
  return { id: credentialId, transports };
}

import { and, asc, eq, isNull, sql } from 'drizzle-orm';
import { recordEvent } from '../audit/events.ts';
import { builtOnce } from '../db/built-once.ts';
import type { Db, Tx } from '../db/database.ts';
import { passkeys } from './tables.ts';

export type Passkey = typeof passkeys.$inferSelect;

const active = builtOnce((db) =>
  db
    .select()
    .from(passkeys)
    .where(and(eq(passkeys.principalId, sql.placeholder('principalId')), isNull(passkeys.removedAt)))
    .orderBy(asc(passkeys.createdAt)),
);

export function activePasskeys(db: Db, principalId: string): Promise<Passkey[]> {
  return active(db, { principalId });
}

export interface PasskeyUse {
  signCount: number;
  /** By the signed "backup eligible" flag. */
  isSynced: boolean;
}

const markUsed = builtOnce((db) =>
  db
    .update(passkeys)
    .set({ signCount: sql`${sql.placeholder('signCount')}`, lastUsedAt: sql`${sql.placeholder('now')}` })
    .where(eq(passkeys.id, sql.placeholder('id'))),
);

/**
 * Says whether the use is accepted. A counter that does not rise points to a copied key (WebAuthn 6.1.1). But a synced
 * passkey is meant to be copied, and each device may count for itself, so there it is only audited.
 */
export async function notePasskeyUse(
  tx: Tx,
  passkey: Passkey,
  { signCount, isSynced }: PasskeyUse,
  now: Date,
): Promise<boolean> {
  const { id, principalId, signCount: before } = passkey;
  if (before > 0 && signCount <= before) {
    if (!isSynced) return false;
    const data = { passkey_id: id, from: before, to: signCount };
    await recordEvent(tx, {
      at: now,
      type: 'passkey_counter_fell',
      principalId,
      actor: { kind: 'person', principalId },
      data,
    });
  }
  await markUsed(tx, { id, signCount, now: now.toISOString() });
  return true;
}

/** An authenticator keeps one passkey for each handle, so the payment dialog's has its own, and replaces no other. */
export function userHandlesOf(principalId: string): Record<'ordinary' | 'forPayments', Buffer<ArrayBuffer>> {
  return { ordinary: Buffer.from(principalId), forPayments: Buffer.from(`${principalId} payments`) };
}

export function descriptorOf({ credentialId, transports }: Passkey): { id: string; transports: string[] } {
  return { id: credentialId, transports };
}

import { and, eq, isNull } from 'drizzle-orm';
import type { Tx } from '../db/database.ts';
import { passkeys } from './tables.ts';

/** Lets a passkey sign in the console. Gives false if the person has no such passkey that is still inactive. */
export async function activatePasskey(tx: Tx, principalId: string, id: string, now: Date): Promise<boolean> {
  const activated = await tx
    .update(passkeys)
    .set({ activatedAt: now })
    .where(
      and(
        eq(passkeys.id, id),
        eq(passkeys.principalId, principalId),
        isNull(passkeys.removedAt),
        isNull(passkeys.activatedAt),
      ),
    )
    .returning({ id: passkeys.id });
  return activated.length > 0;
}

import { and, eq, isNull } from 'drizzle-orm';
import { recordEvent } from '../audit/events.ts';
import type { Tx } from '../db/database.ts';
import { personActor, type Principal } from '../identity/principal.ts';
import { Refusal } from '../values/refusal.ts';
import { actOnAssertion } from './account-action.ts';
import type { AssertionAnswer } from './answers.ts';
import type { SigningRequest } from './assertion.ts';
import type { PasskeyContext } from './ceremony.ts';
import { activePasskeys } from './passkeys.ts';
import { challenges, passkeys } from './tables.ts';

export function removingAPasskey(
  { id, issuer, subject }: Principal,
  passkeyId: string,
): SigningRequest<object> {
  const terms = { principal: { issuer, subject }, passkey_id: passkeyId };
  return { principalId: id, purpose: 'remove_passkey', terms, occasion: id };
}

export function removePasskey(
  context: PasskeyContext,
  principal: Principal,
  passkeyId: string,
  answer: AssertionAnswer,
): Promise<void> {
  return actOnAssertion(context, removingAPasskey(principal, passkeyId), answer, async (tx, signed) => {
    const owned = await activePasskeys(tx, principal.id);
    if (!owned.some(({ id }) => id === passkeyId)) {
      throw new Refusal('not_found', 'This account has no such passkey.', 'Reload the page.');
    }
    // With none left, a sign-in alone could enrol the next one and use the linked cards.
    if (owned.length === 1) {
      throw new Refusal('last_passkey', 'This is your only passkey.', 'Add another before you remove it.');
    }
    const now = context.clock();
    await tx.update(passkeys).set({ removedAt: now }).where(eq(passkeys.id, passkeyId));
    await recordEvent(tx, {
      at: now,
      type: 'passkey_removed',
      principalId: principal.id,
      actor: personActor(principal),
      data: { passkey_id: passkeyId, confirmation: signed.confirmation },
    });
  });
}

/** For recovery alone. Gives the ids that it removed. */
export async function removeAllPasskeys(tx: Tx, principalId: string, now: Date): Promise<string[]> {
  await tx.delete(challenges).where(eq(challenges.principalId, principalId));
  const removed = await tx
    .update(passkeys)
    .set({ removedAt: now })
    .where(and(eq(passkeys.principalId, principalId), isNull(passkeys.removedAt)))
    .returning({ id: passkeys.id });
  return removed.map(({ id }) => id);
}

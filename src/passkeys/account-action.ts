import type { Tx } from '../db/database.ts';
import { lockPrincipals } from '../db/locks.ts';
import type { AssertionAnswer } from './answers.ts';
import { checkAssertion, refusalOf, type Signed, type SigningRequest } from './assertion.ts';
import type { PasskeyContext } from './ceremony.ts';

/** Runs `act` in the transaction that checks the assertion, under the signer's lock. */
export async function actOnAssertion<Terms extends object, Result>(
  context: PasskeyContext,
  signing: SigningRequest<Terms> & { alsoLock?: readonly string[] },
  answer: AssertionAnswer,
  act: (tx: Tx, signed: Signed<Terms>) => Promise<Result>,
): Promise<Result> {
  const outcome = await context.db.transaction(async (tx) => {
    await lockPrincipals(tx, [signing.principalId, ...(signing.alsoLock ?? [])]);
    const signed = await checkAssertion(context, tx, signing, answer);
    if (signed.kind === 'bad_assertion') return { error: refusalOf(signed.fault) };
    // In a savepoint, so that a refused action still spends the assertion.
    return tx
      .transaction((savepoint) => act(savepoint, signed))
      .then(
        (result) => ({ result }),
        (error: unknown) => ({ error }),
      );
  });
  if ('error' in outcome) throw outcome.error;
  return outcome.result;
}

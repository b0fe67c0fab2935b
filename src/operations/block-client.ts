// A person's own block of an agent client.
import { recordEvent } from '../audit/events.ts';
import type { Core } from '../authorizations/core.ts';
import { stopAllFrozen } from '../authorizations/stop.ts';
import { lockPrincipals } from '../db/locks.ts';
import { requireClient } from '../identity/clients.ts';
import { actsFor } from '../identity/links.ts';
import { personActor, type Principal } from '../identity/principal.ts';
import { actOnAssertion } from '../passkeys/account-action.ts';
import type { AssertionAnswer } from '../passkeys/answers.ts';
import type { SigningRequest } from '../passkeys/assertion.ts';
import { addFreeze, freezesNaming, liftFreeze } from '../policy/freezes.ts';

/** A sign-in is enough to block, since it only takes power away. Unblocking needs a passkey. */
export async function blockClient(core: Core, person: Principal, clientId: string): Promise<void> {
  const principalIds = await actsFor(core.db, person.id);
  await requireClient(core.db, principalIds, clientId);
  await core.db.transaction(async (tx) => {
    await lockPrincipals(tx, principalIds);
    const at = core.clock();
    for (const principalId of await actsFor(tx, person.id))
      await addFreeze(tx, { principalId, clientId, since: at, note: null });
    const data = { client_id: clientId };
    await recordEvent(tx, {
      at,
      type: 'client_blocked',
      principalId: person.id,
      actor: personActor(person),
      data,
    });
  });
  await stopAllFrozen(core, principalIds);
}

export function unblocking({ id, issuer, subject }: Principal, clientId: string): SigningRequest<object> {
  const terms = { principal: { issuer, subject }, client: clientId };
  return { principalId: id, purpose: 'unblock_client', terms, occasion: id };
}

export function unblockClient(
  core: Core,
  person: Principal,
  clientId: string,
  answer: AssertionAnswer,
): Promise<void> {
  return actOnAssertion(core, unblocking(person, clientId), answer, async (tx, { confirmation }) => {
    for (const principalId of await actsFor(tx, person.id)) {
      const block = (await freezesNaming(tx, principalId)).find((freeze) => freeze.clientId === clientId);
      if (block) await liftFreeze(tx, block.id);
    }
    const data = { client_id: clientId, confirmation };
    await recordEvent(tx, {
      at: core.clock(),
      type: 'client_unblocked',
      principalId: person.id,
      actor: personActor(person),
      data,
    });
  });
}

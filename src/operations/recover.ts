import { recordAndNotify } from '../audit/notifications.ts';
import type { Core } from '../authorizations/core.ts';
import { stopAllThatLostASignature } from '../authorizations/signatures.ts';
import { samePersonAs, standingLinks } from '../identity/links.ts';
import { endSessionsOf } from '../identity/sessions.ts';
import { removeAllPasskeys } from '../passkeys/remove.ts';
import { Refusal } from '../values/refusal.ts';
import type { ActionOf } from './actions.ts';
import { revokeLink } from './link.ts';
import { clearAccount } from './on-accounts.ts';
import { endMemberships } from './payers.ts';
import type { Plan } from './plan.ts';
import { scheduledWarning } from './stoppable.ts';
import { requirePerson } from './targets.ts';

/** Afterwards a sign-in alone can enrol a passkey, so that passkey must inherit nothing. */
export async function planRecovery(
  core: Core,
  { principal_id: principalId }: ActionOf<'recover'>,
): Promise<Plan> {
  await requirePerson(core, principalId);
  const concerns = [...new Set([principalId, ...(await samePersonAs(core.db, principalId))])];
  return {
    concerns,
    warning: await scheduledWarning(core, { principalIds: concerns }),
    async run(tx, { actor }) {
      // Its other side is not locked, and locking it now, out of order, could deadlock.
      if ((await samePersonAs(tx, principalId)).some((id) => !concerns.includes(id))) {
        throw new Refusal(
          'state_changed',
          'That identity was linked just now.',
          'Nothing was done. Try again.',
        );
      }
      const at = core.clock();
      await clearAccount(core, tx, principalId, 'account_recovered', actor);
      for (const link of await standingLinks(tx, [principalId])) await revokeLink(core, tx, link, actor);
      await endMemberships(core, tx, principalId, undefined, actor);
      await endSessionsOf(tx, principalId);
      const removed = await removeAllPasskeys(tx, principalId, at);
      await recordAndNotify(core, tx, {
        at,
        type: 'account_recovered',
        principalId,
        actor,
        data: { removed_passkeys: removed },
      });
    },
    afterwards: () => stopAllThatLostASignature(core),
  };
}

import { recordEvent } from '../audit/events.ts';
import type { Core } from '../authorizations/core.ts';
import { stopAllFrozen } from '../authorizations/stop.ts';
import { samePersonAs } from '../identity/links.ts';
import { isPrincipalId } from '../identity/principal.ts';
import { addFreeze, findFreeze, freezesNaming, isBlock, liftFreeze } from '../policy/freezes.ts';
import { Refusal } from '../values/refusal.ts';
import type { ActionOf } from './actions.ts';
import { knownClients, type KnownClient } from './known-clients.ts';
import type { Plan } from './plan.ts';
import { scheduledWarning } from './stoppable.ts';

export async function planFreeze(
  core: Core,
  action: ActionOf<'freeze_all' | 'freeze_person' | 'freeze_client'>,
): Promise<Plan> {
  const clientId = action.type === 'freeze_client' ? action.client_id : null;
  const doubt = clientId === null ? undefined : await checkClient(core, clientId);
  const isPerson = action.type === 'freeze_person';
  if (isPerson && !isPrincipalId(action.principal_id)) {
    throw new Refusal('not_found', 'That is not a principal’s id.', 'It starts with usr_.');
  }
  const concerns = isPerson ? await samePersonAs(core.db, action.principal_id) : [];
  const scope = { principalIds: isPerson ? concerns : undefined, clientId: clientId ?? undefined };
  return {
    concerns,
    warning: (await scheduledWarning(core, scope)) ?? doubt,
    async run(tx, { note = null }) {
      // Read again: a link may have been made since the plan.
      for (const principalId of isPerson ? await samePersonAs(tx, action.principal_id) : [null]) {
        await addFreeze(tx, { principalId, clientId, since: core.clock(), note });
      }
    },
    afterwards: () => stopAllFrozen(core),
  };
}

export async function planUnfreeze(core: Core, action: ActionOf<'unfreeze'>): Promise<Plan> {
  const freeze = await findFreeze(core.db, action.freeze_id);
  // A person's block is theirs to lift.
  if (!freeze || isBlock(freeze)) throw noSuchFreeze();
  const { id, principalId, clientId } = freeze;
  const concerns = principalId ? await samePersonAs(core.db, principalId) : [];
  return {
    concerns,
    async run(tx, { actor }) {
      // Or a late second unfreeze would lift a newer freeze of the same person.
      if (!(await findFreeze(tx, id))) throw noSuchFreeze();
      await liftFreeze(tx, id);
      for (const sameId of concerns) {
        for (const shared of await freezesNaming(tx, sameId))
          if (!isBlock(shared)) await liftFreeze(tx, shared.id);
      }
      const data = { freeze_id: id, principal_id: principalId, client_id: clientId };
      await recordEvent(tx, { at: core.clock(), type: 'unfrozen', principalId, actor, data });
    },
  };
}

/** A client may be frozen before its first request, so an unknown id is taken. But it is likelier a typo. */
export function doubtAboutClient(clients: KnownClient[], clientId: string): string | undefined {
  if (clients.some(({ id, hasCalled }) => id === clientId && hasCalled)) return undefined;
  return 'No client with this id has called, so this freeze stops nothing unless one does. Each record’s page shows its client’s exact id.';
}

/** Pages show clients by name, and ids are exact. A freeze of a near miss would look as if it held, and stop nothing. */
function refuseNearMiss(clients: KnownClient[], typed: string): void {
  if (clients.some(({ id }) => id === typed)) return;
  const meant = clients.filter(({ id, name }) =>
    [id, name].some((one) => one?.toLowerCase() === typed.toLowerCase()),
  );
  if (meant.length === 0) return;
  throw new Refusal(
    'not_a_client_id',
    'That is not a client’s exact id, so nothing was frozen.',
    `Use ${meant.map(({ id }) => id).join(' or ')}.`,
  );
}

async function checkClient(core: Core, clientId: string): Promise<string | undefined> {
  const clients = await knownClients(core);
  refuseNearMiss(clients, clientId);
  return doubtAboutClient(clients, clientId);
}

function noSuchFreeze(): Refusal {
  return new Refusal('not_found', 'There is no such freeze.', 'Reload the page.');
}

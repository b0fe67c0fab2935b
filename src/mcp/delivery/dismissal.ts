import { eventsOf, recordEvent } from '../../audit/events.ts';
import { announceChange } from '../../authorizations/changes.ts';
import type { Core } from '../../authorizations/core.ts';
import { isFinal } from '../../authorizations/status.ts';
import { withAuthorization } from '../../authorizations/store.ts';
import type { Db } from '../../db/database.ts';
import { isOutage } from '../../db/outage.ts';
import { agentActor, type Caller } from '../../identity/principal.ts';

const EVENT = 'prompt_dismissed';

/** Leaves the record as it is, and wakes the call that pushed this prompt, on any replica. Safe to repeat. */
export function dismissPrompt(core: Core, caller: Caller, id: string, promptId: string): Promise<void> {
  const principalId = caller.principal.id;
  return withAuthorization(core, { id, principalId }, async (record, tx) => {
    if (isFinal(record.status) || (await hasEvent(tx, id, promptId))) return;
    await recordEvent(tx, {
      at: core.clock(),
      type: EVENT,
      principalId,
      authorizationId: id,
      actor: agentActor(caller),
      data: { prompt_id: promptId },
    });
    await announceChange(tx, id);
  });
}

/** False through an outage: the call keeps waiting, and asks again when the reconnect wakes it. */
export async function isDismissed(core: Core, id: string, promptId: string): Promise<boolean> {
  try {
    return await hasEvent(core.db, id, promptId);
  } catch (error) {
    if (isOutage(error)) return false;
    throw error;
  }
}

async function hasEvent(db: Db, id: string, promptId: string): Promise<boolean> {
  return (await eventsOf(db, id, EVENT)).some(({ data }) => data.prompt_id === promptId);
}

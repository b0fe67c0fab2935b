import type { Core } from '../authorizations/core.ts';
import { stop } from '../authorizations/stop.ts';
import { readAuthorization, withAuthorization } from '../authorizations/store.ts';
import type { Tx } from '../db/database.ts';
import { secondsBetween } from '../values/clock.ts';

/** Schedules `closeInterruptedCallback`, in case this process dies before the callback is finished. */
export function expectCallbackToEnd(core: Core, tx: Tx, authorizationId: string): Promise<void> {
  return core.jobs.enqueue(tx, 'close-return', authorizationId, callbackSeconds(core));
}

/** Ends a record whose `state` was consumed by a process that then died. Ending it revokes the grant. */
export async function closeInterruptedCallback(core: Core, authorizationId: string): Promise<void> {
  const record = await readAuthorization(core.db, authorizationId);
  if (record?.status !== 'at_provider' || !record.callbackAt) return;
  // A record has one waiting job, which may date from an earlier callback than the one under way.
  const secondsLeft = Math.ceil(callbackSeconds(core) - secondsBetween(record.callbackAt, core.clock()));
  if (secondsLeft > 0) return core.jobs.enqueue(core.db, 'close-return', authorizationId, secondsLeft);
  await withAuthorization(core, record, async (current, tx) => {
    if (current.stage === record.stage) await stop(core, tx, current, 'return_interrupted');
  });
}

function callbackSeconds(core: Core): number {
  return 2 * core.providerDeadlineSeconds;
}

import type { StopReason } from '../authorizations/lifecycle.ts';
import { talliesOfRun } from '../authorizations/runs.ts';
import { withdraw } from '../authorizations/stop.ts';
import { agentActor, personActor, type Caller } from '../identity/principal.ts';
import { Refusal } from '../values/refusal.ts';
import type { Core } from '../authorizations/core.ts';
import { idAndStatus, stands } from '../authorizations/money-back.ts';
import { getOwn } from '../authorizations/read.ts';
import { tryTransition, withAuthorization } from '../authorizations/store.ts';
import type { Authorization } from '../authorizations/tables.ts';
import type { Visited } from './open.ts';

/** Safe to repeat. It refuses a payment that was sent, so that no agent takes it for stopped. */
export async function cancel(core: Core, caller: Caller, id: string): Promise<Authorization> {
  const own = await getOwn(core, caller.principal, id);
  const { record, error } = await withAuthorization(core, own, (current, tx) =>
    withdraw(core, tx, current, 'cancelled_by_agent', { actor: agentActor(caller) }),
  );
  const statuses = record.isRun
    ? (await talliesOfRun(core.db, record.id)).map(({ status }) => status)
    : [record.status];
  // If a part of a run was cancelled just now, its result says how many were paid.
  if (error && (statuses.includes('processing') || statuses.includes('completed'))) {
    throw new Refusal(
      'not_cancellable',
      `${idAndStatus(record)} can no longer be cancelled.`,
      `${record.isRun || stands(record) ? 'Do not request it again. ' : ''}Read its outcome with get_authorization.`,
      record.id,
    );
  }
  return record;
}

/** The client answered the elicitation with `decline`. A signed record is left as it is. */
export async function declineInClient(core: Core, caller: Caller, id: string): Promise<Authorization> {
  const own = await getOwn(core, caller.principal, id);
  return tryTransition(
    core,
    own,
    { type: 'stopped', reason: 'declined_in_client' },
    { actor: agentActor(caller) },
  );
}

/** Gives whether the record, or of a run anything, is now stopped at the person's own wish, and unpaid. */
export function withdrawOnPage(core: Core, visited: Visited): Promise<boolean> {
  return withAuthorization(core, visited, async (current, tx) => {
    const { record, error } = await withdraw(core, tx, current, reasonToWithdraw(current), {
      actor: personActor(visited.visitor),
    });
    return !record.isBookedLate && (!error || Boolean(record.reason?.endsWith('_by_person')));
  });
}

/** Only a decline means "stop asking", and starts a cool-down. */
function reasonToWithdraw({ status, runId }: Authorization): StopReason {
  if (status === 'scheduled' || status === 'active') return 'cancelled_by_person';
  return runId ? 'dropped_by_person' : 'declined_by_person';
}

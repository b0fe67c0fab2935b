import { isDeepStrictEqual } from 'node:util';
import type { Core } from '../authorizations/core.ts';
import { upToDate } from '../authorizations/expire.ts';
import { signableOf, takeSignature } from '../authorizations/signing.ts';
import { stopIfFrozen } from '../authorizations/stop.ts';
import { readAuthorizations, transitionAll, type Cause } from '../authorizations/store.ts';
import type { Authorization } from '../authorizations/tables.ts';
import { isTransfer } from '../authorizations/terms.ts';
import { releaseIfDue } from '../payments/due.ts';
import { addSeconds } from '../values/clock.ts';
import { Refusal } from '../values/refusal.ts';
import type { ActionOf } from './actions.ts';
import { parseNote } from './note.ts';
import { listApprovedPayees } from './payees/list-approved.ts';
import type { Plan } from './plan.ts';
import { about, causeOf, movedOn, mustTransition, recordOf } from './targets.ts';

const REJECTION = { type: 'stopped', reason: 'rejected_by_approver' } as const;

/** An approver signs the very terms that the initiator signed. Of a run, they sign the lines that they don't reject. */
export async function planApproval(core: Core, action: ActionOf<'approve'>): Promise<Plan> {
  const record = await awaitingApproval(core, action);
  if (record.runId)
    throw new Refusal(
      'part_of_run',
      'This payment is approved with its run.',
      'Open the run, and approve that.',
    );
  const reasons = reasonsIn(action);
  const which = { shown: action.shown, without: [...reasons.keys()] };
  if (!record.isRun && reasons.size > 0) throw movedOn();
  const { terms, lines } = await signableOf(core.db, record, which);
  if (record.isRun && lines.length === 0)
    throw new Refusal(
      'nothing_to_approve',
      'Every payment is marked for rejection.',
      'Reject the whole run instead.',
    );

  return {
    ...about(record),
    signs: { purpose: 'approve', terms },
    async run(tx, { actor, note, confirmation }) {
      const current = await recordOf(tx, action);
      if (await stopIfFrozen(core, tx, current)) throw movedOn();
      const signable = await signableOf(tx, current, which);
      if (!isDeepStrictEqual(signable.terms, terms)) throw movedOn();

      const rejected = await readAuthorizations(tx, which.without);
      const toList = new Set(action.list_payees_of?.split(' '));
      await listApprovedPayees(core, tx, {
        recordId: record.id,
        approver: actor,
        chosen: [current, ...signable.lines].filter(isTransfer).filter(({ id }) => toList.has(id)),
        rejected: rejected.filter(isTransfer),
      });
      await transitionAll(
        core,
        tx,
        rejected.map((from) => ({
          from,
          event: REJECTION,
          cause: causeOf({ actor, note: reasons.get(from.id) }),
        })),
      );
      const validUntil = addSeconds(core.clock(), core.policy.lifetimes.approvalSeconds);
      const causeFor = ({ runId }: Authorization): Cause => ({
        actor,
        evidence: { confirmation, note: runId ? undefined : note },
      });
      if ((await takeSignature(core, tx, signable, { type: 'approved', validUntil }, causeFor)).error)
        throw movedOn();
    },
    afterwards: () => releaseIfDue(core, record.id),
  };
}

export async function planRejection(core: Core, action: ActionOf<'reject'>): Promise<Plan> {
  return {
    ...about(await awaitingApproval(core, action)),
    run: async (tx, authority) =>
      mustTransition(core, tx, await recordOf(tx, action), REJECTION, causeOf(authority)),
  };
}

/** By the ids of the lines that are rejected. */
function reasonsIn({ rejected = [] }: ActionOf<'approve'>): Map<string, string> {
  return new Map(
    rejected.map(({ id, reason: typed }) => {
      const reason = parseNote(typed);
      if (reason) return [id, reason];
      throw new Refusal(
        'note_required',
        'Each payment that you reject needs a reason, which the payer will read.',
        'Say why, then try again.',
      );
    }),
  );
}

/** So that no challenge is issued before the person has signed, and their warnings are known. */
async function awaitingApproval(core: Core, action: { authorization_id: string }): Promise<Authorization> {
  const record = await upToDate(core, await recordOf(core.db, action));
  if (record.status !== 'awaiting_approval') throw movedOn();
  return record;
}

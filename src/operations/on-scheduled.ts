import type { Core } from '../authorizations/core.ts';
import { linesOf } from '../authorizations/runs.ts';
import { withdraw } from '../authorizations/stop.ts';
import { transitionAll } from '../authorizations/store.ts';
import type { Authorization } from '../authorizations/tables.ts';
import type { Db } from '../db/database.ts';
import { releaseIfDue, scheduleOverlooked } from '../payments/due.ts';
import type { ActionOf } from './actions.ts';
import type { Plan } from './plan.ts';
import { about, causeOf, movedOn, recordOf } from './targets.ts';

export async function planCancellation(core: Core, action: ActionOf<'cancel'>): Promise<Plan> {
  const record = await recordOf(core.db, action);
  if (record.status !== 'scheduled' && record.status !== 'active') throw movedOn();
  return {
    ...about(record),
    async run(tx, authority) {
      const { error } = await withdraw(
        core,
        tx,
        await recordOf(tx, action),
        'cancelled_by_operator',
        causeOf(authority),
      );
      if (error) throw movedOn();
    },
  };
}

/** Makes a held payment due now, or each held line of a run. The release checks everything again, and may hold it once more. */
export async function planResumption(core: Core, action: ActionOf<'resume'>): Promise<Plan> {
  const record = await recordOf(core.db, action);
  async function requireHeld(db: Db): Promise<Authorization[]> {
    const records = record.isRun ? await linesOf(db, record.id, 'open') : [await recordOf(db, action)];
    const held = records.filter(({ heldFor }) => heldFor);
    if (held.length === 0) throw movedOn();
    return held;
  }
  await requireHeld(core.db);
  return {
    ...about(record),
    async run(tx, authority) {
      const step = { event: { type: 'resumed' }, cause: causeOf(authority) } as const;
      await transitionAll(
        core,
        tx,
        (await requireHeld(tx)).map((from) => ({ from, ...step })),
      );
    },
    // The admin command exits at once and may lack the server's adapters, so it leaves the release to a server.
    afterwards: ({ kind }) => (kind === 'host' ? scheduleOverlooked(core) : releaseIfDue(core, record.id)),
  };
}

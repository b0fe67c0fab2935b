import { eventsOf, recordEvent, SYSTEM } from '../audit/events.ts';
import type { Core } from '../authorizations/core.ts';
import type { Db } from '../db/database.ts';
import { lookUp, type Answer } from '../payments/reconcile.ts';
import { Refusal } from '../values/refusal.ts';
import type { ActionOf } from './actions.ts';
import type { Plan } from './plan.ts';
import { about, movedOn, recordOf } from './targets.ts';

const PROVIDER_ANSWERED = 'provider_answered';

export interface LastAnswer {
  answer: Answer;
  at: Date;
  /** The payment has been sent again since, so the answer says nothing of it now. */
  isOutdated: boolean;
}

export async function planLookUp(core: Core, action: ActionOf<'look_up'>): Promise<Plan> {
  const record = await recordOf(core.db, action);
  if (record.status !== 'processing') throw movedOn();
  const { id: authorizationId, principalId } = record;
  return {
    ...about(record),
    run: async () => {},
    async afterwards() {
      const answer = await lookUp(core, record);
      const event = {
        type: PROVIDER_ANSWERED,
        principalId,
        authorizationId,
        actor: SYSTEM,
        data: { answer },
      };
      await core.db.transaction((tx) => recordEvent(tx, { ...event, at: core.clock() }));
      if (answer !== 'unanswered') return;
      throw new Refusal(
        'provider_unavailable',
        'The provider did not answer, so the outcome is still unknown.',
        'Try again later.',
      );
    },
  };
}

/** What the provider last told an operator, or its acceptance if that came later. Silence replaces neither. */
export async function lastAnswerOf(db: Db, authorizationId: string): Promise<LastAnswer | undefined> {
  let last: LastAnswer | undefined;
  for (const { type, at, data } of await eventsOf(db, authorizationId)) {
    if (type === 'accepted') last = { answer: 'accepted', at, isOutdated: false };
    if (type === PROVIDER_ANSWERED && data.answer !== 'unanswered')
      last = { answer: data.answer as Answer, at, isOutdated: false };
    if (type === 'resent' && last) last.isOutdated = true;
  }
  return last;
}

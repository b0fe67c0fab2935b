import type { Core } from '../authorizations/core.ts';
import { addDays, parseCalendarDate } from '../values/calendar-date.ts';
import { addSeconds } from '../values/clock.ts';
import { counted } from '../values/counted.ts';
import { Refusal } from '../values/refusal.ts';
import { countMessages, scheduleReplay, type Replay } from '../webhooks/replay.ts';
import { resetReceivers } from '../webhooks/receiver.ts';
import type { ActionOf } from './actions.ts';
import type { Plan } from './plan.ts';

export function planWebhookRetry(core: Core): Plan {
  requireAddress(core);
  return planReplayOf(core, {
    source: 'undelivered',
    start: new Date(0).toISOString(),
    end: justAfterNow(core),
  });
}

export async function planWebhookReplay(
  core: Core,
  { from, to }: ActionOf<'replay_webhooks'>,
): Promise<Plan> {
  requireAddress(core);
  const today = core.clock().toISOString().slice(0, 10);
  const first = parseCalendarDate('The first day', from);
  const last = to ? parseCalendarDate('The last day', to) : today;
  if (first > today) throw new Refusal('invalid_date', 'The first day is in the future.', 'Days are in UTC.');
  if (last < first) throw new Refusal('invalid_date', 'The last day is before the first.', 'Change either.');

  const end = last < today ? new Date(addDays(last, 1)).toISOString() : justAfterNow(core);
  const replay = { source: 'history', start: new Date(first).toISOString(), end } as const;
  const messages = await countMessages(core.db, replay);
  if (messages === 0)
    throw new Refusal('nothing_chosen', `There is no message from ${first} to ${last}.`, 'Days are in UTC.');
  return {
    ...planReplayOf(core, replay),
    warning: `This sends ${counted(messages, 'message')}, from ${first} to ${last}. That includes any that have arrived before, so the receiver must ignore a webhook-id that it knows.`,
  };
}

/** The operator's word that the receiver is ready again also ends a 410 and a pause. */
function planReplayOf(core: Core, replay: Replay): Plan {
  return {
    concerns: [],
    async run(tx) {
      await resetReceivers(tx);
      await scheduleReplay(core, tx, replay);
    },
  };
}

/** With room for a message that is being put aside at this moment, perhaps by a replica whose clock is a little ahead. */
function justAfterNow({ clock }: Core): string {
  return addSeconds(clock(), 10).toISOString();
}

function requireAddress({ webhook }: Core): void {
  if (!webhook)
    throw new Refusal('webhooks_off', 'Webhooks are off.', 'Set WEBHOOK_URL and WEBHOOK_SECRETS first.');
}

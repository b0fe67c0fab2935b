import type { Core } from '../../authorizations/core.ts';
import { displayTime } from '../../values/time-zone.ts';
import { addSeconds, MINUTE_SECONDS } from '../../values/clock.ts';
import { counted } from '../../values/counted.ts';
import { receiverStateOf } from '../../webhooks/receiver.ts';
import { countUndelivered, oldestUndelivered } from '../../webhooks/undelivered.ts';
import { loadNames } from '../names.ts';
import type { WhyNot } from '../standing.ts';

const SHOWN = 50;
/** A receiver's restart is nothing for an operator. */
const ALARM_AFTER_SECONDS = 5 * MINUTE_SECONDS;

export async function webhooksView(core: Core, whyNot: WhyNot): Promise<object> {
  const { db, webhook } = core;
  const { goneAt, pausedUntil } = webhook ? await receiverStateOf(db, webhook.url) : {};
  const [count, oldest] = [await countUndelivered(db), await oldestUndelivered(db, SHOWN)];
  const names = await loadNames(
    core,
    oldest.map(({ authorizationId }) => authorizationId),
  );
  return {
    whyNot: whyNot(),
    // The rest of the address may hold a secret.
    host: webhook && new URL(webhook.url).host,
    goneAt: goneAt && displayTime(goneAt),
    pausedUntil: pausedUntil && pausedUntil > core.clock() && displayTime(pausedUntil),
    count: counted(count, 'message'),
    hasMore: count > SHOWN,
    messages: oldest.map(({ authorizationId, since, tries, nextTryAt, ...message }) => ({
      ...message,
      record: names.record(authorizationId),
      since: displayTime(since),
      tries: tries > 0 && counted(tries, 'time'),
      nextTryAt: nextTryAt && !goneAt && displayTime(nextTryAt),
    })),
  };
}

/** For the overview. */
export async function webhooksAlarm({ db, clock, webhook }: Core): Promise<object | undefined> {
  const [oldest] = await oldestUndelivered(db, 1);
  if (!webhook || !oldest) return undefined;
  const isYoung = addSeconds(oldest.since, ALARM_AFTER_SECONDS) > clock();
  if (isYoung && !(await receiverStateOf(db, webhook.url)).goneAt) return undefined;
  return { count: counted(await countUndelivered(db), 'webhook'), since: displayTime(oldest.since) };
}

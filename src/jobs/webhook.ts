import { eq } from 'drizzle-orm';
import type { Core } from '../authorizations/core.ts';
import { addSeconds, DAY_SECONDS, MINUTE_SECONDS, secondsBetween } from '../values/clock.ts';
import { retryAfterSeconds } from '../values/retry-after.ts';
import { signedHeaders } from '../values/signed-message.ts';
import { saveReceiverState, receiverStateOf } from '../webhooks/receiver.ts';
import { undeliveredWebhooks } from '../webhooks/tables.ts';
import { messageAbout } from './webhook-message.ts';

const DEADLINE_MS = 15_000;
const FIRST_BACKOFF_SECONDS = 2;
const MAX_BACKOFF_SECONDS = 15 * MINUTE_SECONDS;
/** A wrong header must not silence the webhooks for a year. */
const MAX_RETRY_AFTER_SECONDS = DAY_SECONDS;
/** These speak of the receiver and not of one message, so all messages wait (Standard Webhooks, "Delivery success and failure"). */
const OVERLOADED = [429, 502, 503, 504];
const DEFAULT_PAUSE_SECONDS = 5;

interface Failure {
  cause: string;
  wasTried: boolean;
  /** The least time until the next try. */
  waitSeconds: number | 'for_an_operator';
}

/**
 * Each subject is told of once, so its id is the message's id too. A retry's job also names its time. It
 * lapses if an operator has had the message sent in the meantime, so that retries never multiply.
 */
export async function sendWebhook(core: Core, subject: string): Promise<void> {
  const { db, clock, jobs, log } = core;
  const [id = '', dueAtMs] = subject.split(' ');
  const isIt = eq(undeliveredWebhooks.id, id);
  const [earlier] = await db.select().from(undeliveredWebhooks).where(isIt);
  if (dueAtMs && earlier?.nextTryAt?.getTime() !== Number(dueAtMs)) return;
  const message = await messageAbout(core, id);
  if (!message) return;

  const failure = await deliver(core, id, JSON.stringify(message));
  if (!failure) {
    await db.delete(undeliveredWebhooks).where(isIt);
    return;
  }

  const { cause, wasTried, waitSeconds } = failure;
  if (wasTried) log.warn({ webhookId: id, cause }, 'a webhook was not delivered');
  const now = clock();
  const { since = now, tries = 0 } = earlier ?? {};
  const backoffSeconds = backoff(secondsBetween(since, now));
  const delay = waitSeconds === 'for_an_operator' ? 0 : Math.ceil(Math.max(waitSeconds, backoffSeconds));
  const nextTryAt = delay ? addSeconds(now, delay) : null;
  const state = { tries: tries + Number(wasTried), cause, nextTryAt };
  await db.transaction(async (tx) => {
    await tx
      .insert(undeliveredWebhooks)
      .values({ id, authorizationId: message.data.id, type: message.type, since, ...state })
      .onConflictDoUpdate({ target: undeliveredWebhooks.id, set: state });
    if (nextTryAt) await jobs.enqueue(tx, 'webhook', `${id} ${nextTryAt.getTime()}`, delay);
  });
}

/**
 * By age and not by tries, so that it also grows for the messages that only ever meet a pause. With jitter, so that
 * messages that failed together do not come back together.
 */
function backoff(ageSeconds: number): number {
  return Math.min(ageSeconds + FIRST_BACKOFF_SECONDS, MAX_BACKOFF_SECONDS) * (1 - Math.random() / 4);
}

async function deliver({ db, clock, webhook }: Core, id: string, body: string): Promise<Failure | undefined> {
  // During a rolling restart that turns webhooks on, another replica will take it.
  if (!webhook) return { cause: 'No address is set', wasTried: false, waitSeconds: 5 * MINUTE_SECONDS };
  const { goneAt, pausedUntil } = await receiverStateOf(db, webhook.url);
  if (goneAt) return { cause: 'Not sent, after a 410', wasTried: false, waitSeconds: 'for_an_operator' };
  const pause = pausedUntil ? secondsBetween(clock(), pausedUntil) : 0;
  if (pause > 0) return { cause: 'The receiver asked for a pause', wasTried: false, waitSeconds: pause };

  let response: Response;
  try {
    response = await fetch(webhook.url, {
      method: 'POST',
      headers: signedHeaders(webhook.secrets, id, clock(), body),
      body,
      redirect: 'manual',
      signal: AbortSignal.timeout(DEADLINE_MS),
    });
    await response.body?.cancel();
  } catch (error) {
    return { cause: silenceInWords(error as Error), wasTried: true, waitSeconds: 0 };
  }
  if (response.ok) return undefined;

  const answered = { cause: `The receiver answered ${response.status}`, wasTried: true };
  if (response.status === 410) {
    await saveReceiverState(db, webhook.url, { goneAt: clock() });
    return { ...answered, waitSeconds: 'for_an_operator' };
  }
  const isOverloaded = OVERLOADED.includes(response.status);
  const asked = retryAfterSeconds(response.headers) ?? (isOverloaded ? DEFAULT_PAUSE_SECONDS : 0);
  const waitSeconds = Math.min(asked, MAX_RETRY_AFTER_SECONDS);
  if (isOverloaded)
    await saveReceiverState(db, webhook.url, { pausedUntil: addSeconds(clock(), waitSeconds) });
  return { ...answered, waitSeconds };
}

/** Only the error's code, because its message can hold the address. */
function silenceInWords({ name, cause }: Error): string {
  if (name === 'TimeoutError') return `No answer within ${DEADLINE_MS / 1000} seconds`;
  const { code } = (cause ?? {}) as { code?: string };
  return `The connection failed${code ? ` (${code})` : ''}`;
}

import { setTimeout as sleep } from 'node:timers/promises';
import type { FastifyReply } from 'fastify';
import type { Next } from '../consent/redirect.ts';
import { MINUTE_SECONDS, secondsBetween } from '../values/clock.ts';
import type { Site } from './site.ts';

/** Resolves when a browser has waited long enough for the provider, and should get a page that follows the payment. */
export function patienceOf({ patienceMs }: Site): Promise<void> {
  return sleep(patienceMs, undefined, { ref: false });
}

/** The address at which a browser goes on, after it has signed or come back from the provider. */
export async function addressOf(
  { core, cookies }: Site,
  reply: FastifyReply,
  authorizationId: string,
  next: Next,
  outOfPatience: Promise<void>,
): Promise<string> {
  if (next.kind === 'redirect') {
    const { url, attemptId, cookie, expiresAt } = next.redirect;
    // The cookie outlives the attempt a little, so that a late callback reads as expired, not as crossed.
    cookies.write(
      reply,
      attemptId,
      cookie,
      Math.ceil(secondsBetween(core.clock(), expiresAt)) + MINUTE_SECONDS,
    );
    return url;
  }
  if (next.kind === 'sending') await Promise.race([Promise.all(next.answered), outOfPatience]);
  return `/confirm/${authorizationId}`;
}

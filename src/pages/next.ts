import { setTimeout as sleep } from 'node:timers/promises';
import type { FastifyReply } from 'fastify';
import type { Next } from '../consent/redirect.ts';
import { MINUTE_SECONDS, secondsBetween } from '../values/clock.ts';
import type { Site } from './site.ts';

/** Long enough that a quick provider's answer is on the first page. After it, that page says "In progress". */
export const DEFAULT_PATIENCE_MS = 700;

/** The address at which a browser goes on, after it has signed or come back from the provider. */
export async function addressOf(
  { core, cookies, patienceMs }: Site,
  reply: FastifyReply,
  authorizationId: string,
  next: Next,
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
  if (next.kind === 'sending') await Promise.race([next.answered, sleep(patienceMs, null, { ref: false })]);
  return `/confirm/${authorizationId}`;
}

import type { FastifyReply } from 'fastify';
import type { ProviderRedirect } from '../consent/redirect.ts';
import { MINUTE_SECONDS, secondsBetween } from '../values/clock.ts';
import type { Site } from './site.ts';

/** Marks this browser as the one that was sent to the provider. Gives where it goes. */
export function sendToProvider(
  { core, cookies }: Site,
  reply: FastifyReply,
  redirect: ProviderRedirect,
): string {
  // The cookie outlives the attempt a little, so that a late return reads as expired, not as crossed.
  const lifeSeconds = Math.ceil(secondsBetween(core.clock(), redirect.expiresAt)) + MINUTE_SECONDS;
  cookies.write(reply, redirect.attemptId, redirect.cookie, lifeSeconds);
  return redirect.url;
}

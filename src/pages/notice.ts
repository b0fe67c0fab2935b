import type { FastifyReply, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { MINUTE_SECONDS } from '../values/clock.ts';
import type { Site } from './site.ts';

const COOKIE = 'notice';
/** Long enough to sign in on the way. */
const LIFETIME_SECONDS = 15 * MINUTE_SECONDS;

const noticeSchema = z.object({
  /** `refused` also has the page put back what the person had typed. */
  tone: z.enum(['success', 'neutral', 'warning', 'refused']),
  text: z.string(),
});
const cookieSchema = noticeSchema.extend({ path: z.string() });

export type Notice = z.infer<typeof noticeSchema>;

/**
 * Has the page at `address` say, once, what an action did. It travels in a cookie, so that no link can claim it, and
 * neither Back nor a reload says it again. Gives the address.
 */
export function withNotice(
  { core, cookies }: Site,
  reply: FastifyReply,
  address: string,
  notice: Notice,
): string {
  const fields = { ...notice, path: new URL(address, core.origin).pathname };
  cookies.write(reply, COOKIE, new URLSearchParams(fields).toString(), LIFETIME_SECONDS);
  return address;
}

export function done(text: string): Notice {
  return { tone: 'success', text };
}

/** The address of the account page, which will say that this was done. */
export function accountSaying(site: Site, reply: FastifyReply, text: string): string {
  return withNotice(site, reply, '/account', done(text));
}

/** The notice for the page that is asked for, if one is waiting and the person is there to read it. */
export function takeNotice(
  { cookies }: Site,
  request: FastifyRequest,
  reply: FastifyReply,
): Notice | undefined {
  const cookie = request.method === 'GET' && request.session && cookies.read(request, COOKIE);
  const notice = cookie
    ? cookieSchema.safeParse(Object.fromEntries(new URLSearchParams(cookie))).data
    : undefined;
  if (!notice || notice.path !== request.url.split('?')[0]) return undefined;
  cookies.clear(reply, COOKIE);
  return notice;
}

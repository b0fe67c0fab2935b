import type { FastifyReply, FastifyRequest } from 'fastify';
import { sendToSignIn } from '../pages/sign-in.ts';
import { sessionOf, type Site } from '../pages/site.ts';
import { Refusal } from '../values/refusal.ts';

/** Runs before every route of the console. What an operator may then do is for `act` to say. */
export async function requireOperator(
  site: Site,
  request: FastifyRequest,
  reply: FastifyReply,
): Promise<FastifyReply | undefined> {
  // A page's script can't follow a redirect to the sign-in.
  if (!request.session && request.method !== 'POST' && request.headers.accept !== 'application/json') {
    // A sign-in returns from another site, which must not start an export or a download. It leads to their page.
    const next = request.url
      .replace(/^\/console\/export\.\w+/, '/console/authorizations')
      .replace(/^(\/console\/files\/[^/]+)\/.*/, '$1')
      .replace(/\/export\.\w+/, '');
    return sendToSignIn(site, request, reply, { next, forceLogin: false });
  }
  if (sessionOf(request).role) return undefined;
  throw new Refusal(
    'not_an_operator',
    'The console is for the finance team.',
    'Your sign-in has no operator role. If you have just been given one, sign out and in again.',
  );
}

import type { FastifyError, FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { handleCallback } from '../consent/callback.ts';
import { addressOf, patienceOf } from './next.ts';
import { withNotice, type Notice } from './notice.ts';
import { ACCOUNT_LINK, tell, type Message, type Site } from './site.ts';

/** For a browser that may not be the initiator's, so none of them says anything about the record. */
const ENDINGS: Record<string, [statusCode: number, Message]> = {
  // A bank's app may send an honest person back in another browser, so this accuses nobody.
  elsewhere: [
    403,
    {
      tone: 'danger',
      title: 'This can’t be finished here.',
      lines: [
        'You came back from the provider in a different browser or sign-in from the one that confirmed the request. It has been stopped: no money moved and no card was linked.',
        'If the request was yours, ask your agent to make it again, and finish it in one browser. If someone sent you the link, there is nothing more to do.',
      ],
    },
  ],
  spent: [
    409,
    {
      tone: 'neutral',
      title: 'This link was already used, or is out of date.',
      lines: [
        'Opening it changed nothing. If you approved a payment, it may have been made: see where it stands in your account before you start another.',
      ],
      link: ACCOUNT_LINK,
    },
  ],
  interrupted: [
    503,
    {
      tone: 'warning',
      title: 'We were interrupted as you came back.',
      lines: [
        'The payment may or may not have been made. See where it stands in your account before you start another.',
      ],
      link: ACCOUNT_LINK,
    },
  ],
};

const SPENT: Notice = {
  tone: 'neutral',
  text: 'That link from the provider was already used or is out of date, so it changed nothing. This is where the request stands.',
};

interface Route {
  Params: { provider: string };
}

const cardFormFields = z.record(z.string(), z.string());

/** Every answer leads to another address, so that the code never stays in an address bar to be copied from. */
export function callbackRoutes(app: FastifyInstance, site: Site): void {
  const { core, cookies } = site;
  const config = { neverShed: true, rateLimit: false as const };

  /** Gives where the browser goes next. */
  async function follow(
    request: FastifyRequest<Route>,
    reply: FastifyReply,
    query: URLSearchParams,
  ): Promise<string> {
    const outOfPatience = patienceOf(site);
    const outcome = await handleCallback(core, {
      providerId: request.params.provider,
      query,
      signedInAs: request.session?.principal,
      cookieOf: (attemptId) => cookies.read(request, attemptId),
      outOfPatience,
    });

    switch (outcome.kind) {
      case 'handled':
        cookies.clear(reply, outcome.attemptId);
        return addressOf(site, reply, outcome.authorizationId, outcome.next, outOfPatience);
      case 'crossed':
        return '/returned/elsewhere';
      case 'spent': {
        const { authorizationId: id } = outcome;
        // The query is for programs, such as the test kit. The page says nothing because of it.
        return id ? withNotice(site, reply, `/confirm/${id}?returned=spent`, SPENT) : '/returned/spent';
      }
    }
  }

  app.get<Route>(
    '/return/:provider',
    { config, errorHandler, exposeHeadRoute: false },
    async (request, reply) =>
      reply.redirect(await follow(request, reply, new URL(request.url, core.origin).searchParams), 303),
  );

  // The card page's script posts what the provider's fields gave it. To the checks, it is a callback like any other.
  app.post<Route>('/return/:provider', { config }, async (request, reply) => ({
    next: await follow(request, reply, new URLSearchParams(cardFormFields.parse(request.body))),
  }));

  for (const [name, [statusCode, message]] of Object.entries(ENDINGS)) {
    app.get(`/returned/${name}`, (_request, reply) => tell(reply, statusCode, message));
  }
}

function errorHandler(error: FastifyError, request: FastifyRequest, reply: FastifyReply): void {
  request.log.error({ err: error }, 'a callback failed');
  reply.redirect('/returned/interrupted', 303);
}

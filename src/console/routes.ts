import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { render, type Site } from '../pages/site.ts';
import { Refusal } from '../values/refusal.ts';
import { requireOperator } from './access.ts';
import { actionRoutes } from './action-routes.ts';
import { bankRoutes } from './bank/routes.ts';
import { exceptionRoutes } from './exceptions/routes.ts';
import { exportRoutes } from './export/routes.ts';
import { WEBHOOKS_PATH } from './paths.ts';
import { payeeRoutes } from './payees/routes.ts';
import { periodRoutes } from './periods/routes.ts';
import { tidy } from '../search/filter.ts';
import { standingOf } from './standing.ts';
import { accountPageView } from './views/account.ts';
import { accountsView } from './views/accounts.ts';
import { activityView } from './views/activity.ts';
import { PERIODS, type Period } from './views/charts.ts';
import { freezesView } from './views/freezes.ts';
import { frontView } from './views/front.ts';
import { listView } from './views/list.ts';
import { peopleView } from './views/people.ts';
import { personView } from './views/person.ts';
import { recordPageView } from './views/record.ts';
import { webhooksView } from './views/webhooks.ts';

type Route = { Params: { id: string }; Querystring: Record<string, unknown> };

const text = z.string().max(500).transform(tidy).optional();
const eventId = z.coerce.number().int().optional().catch(undefined);
const period = z.enum(Object.keys(PERIODS) as Period[]).catch('30d');
const show = z.literal('crossings').optional().catch(undefined);

export async function consoleRoutes(app: FastifyInstance, site: Site): Promise<void> {
  const { core } = site;

  app.addHook('preHandler', (request, reply) => requireOperator(site, request, reply));
  app.setErrorHandler(showWrongAddress);
  // An upload is left unread until it is known who sends it.
  app.addContentTypeParser('application/octet-stream', (_request, _body, done) => done(null));
  actionRoutes(app, site);
  bankRoutes(app, site);
  exceptionRoutes(app, site);
  exportRoutes(app, site);
  payeeRoutes(app, site);
  periodRoutes(app, site);

  app.get<Route>('/console', async (request, reply) =>
    page(
      reply,
      'front',
      await frontView(core, await standingOf(core, request), period.parse(request.query.period)),
    ),
  );
  app.get('/console/', (_request, reply) => reply.redirect('/console', 303));
  app.get<Route>('/console/authorizations', async ({ query }, reply) => {
    const view = await listView(site, query, text.parse(query.before) || undefined);
    return page(reply.code(view.isValid ? 200 : 400), 'list', view);
  });
  app.get<Route>('/console/authorizations/:id', async (request, reply) => {
    const view = await recordPageView(core, await standingOf(core, request), request.params.id);
    return page(reply, view.lines ? 'run' : 'record', view);
  });
  app.get('/console/accounts', async (_request, reply) => page(reply, 'accounts', await accountsView(core)));
  app.get<Route>('/console/accounts/:id', async (request, reply) => {
    const [id, person] = [tidy(request.params.id), text.parse(request.query.q) ?? ''];
    return page(reply, 'account', await accountPageView(core, await standingOf(core, request), id, person));
  });
  app.get<Route>('/console/people', async ({ query }, reply) =>
    page(reply, 'people', await peopleView(site, text.parse(query.q) ?? '', text.parse(query.before))),
  );
  app.get<Route>('/console/people/:id', async (request, reply) => {
    const before = eventId.parse(request.query.before);
    return page(
      reply,
      'person',
      await personView(site, await standingOf(core, request), request.params.id, before),
    );
  });
  app.get<Route>('/console/freezes', async (request, reply) =>
    page(
      reply,
      'freezes',
      await freezesView(core, await standingOf(core, request), text.parse(request.query.client) ?? ''),
    ),
  );
  app.get(WEBHOOKS_PATH, async (request, reply) =>
    page(reply, 'webhooks', await webhooksView(core, await standingOf(core, request))),
  );
  app.get<Route>('/console/activity', async ({ query }, reply) =>
    page(reply, 'activity', await activityView(core, show.parse(query.show), eventId.parse(query.before))),
  );
  app.get('/console/*', () => {
    throw new Refusal('not_found', 'There is no such page.', 'Check that you copied the whole link.');
  });
}

/** Keeps the operator in the console, with its search. Every other error is left to the site's own handler. */
function showWrongAddress(error: Error, request: FastifyRequest, reply: FastifyReply): FastifyReply {
  const isWrongAddress = error instanceof Refusal && ['not_found', 'invalid_cursor'].includes(error.code);
  if (request.method !== 'GET' || !isWrongAddress) throw error;
  return page(reply.code(error.code === 'not_found' ? 404 : 400), 'wrong-address', {
    title: error.message.replace(/\.$/, ''),
    remedy: error.remedy,
  });
}

function page(reply: FastifyReply, template: string, view: object): FastifyReply {
  return render(reply, `console/${template}`, view);
}

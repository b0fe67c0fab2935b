import type { FastifyInstance, FastifyRequest } from 'fastify';
import { confirmUrl } from '../authorizations/core.ts';
import { isSignable } from '../authorizations/lifecycle.ts';
import { promptSignature, sign } from '../consent/sign.ts';
import { declineOnPage } from '../consent/withdraw.ts';
import { visit, type Visited } from '../consent/open.ts';
import { assertionAnswer } from '../passkeys/answers.ts';
import { confirmView, outcomeView } from './confirm-view.ts';
import { addressOf } from './next.ts';
import { sendToSignIn } from './sign-in.ts';
import { render, sessionOf, type Site } from './site.ts';

interface Route {
  Params: { id: string };
  Querystring: { returned?: unknown };
}

export function confirmRoutes(app: FastifyInstance, site: Site): void {
  const { core } = site;
  const visited = (request: FastifyRequest<Route>): Promise<Visited> =>
    visit(core, sessionOf(request).principal, request.params.id);

  app.get<Route>('/confirm/:id', async (request, reply) => {
    // Before the record is even looked up, so a link preview learns nothing, not even that it exists.
    if (!request.session) return sendToSignIn(site, request, reply);
    const record = await visited(request);
    const spentReturn = request.query.returned === 'spent';
    return isSignable(record)
      ? render(reply, 'pages/confirm', { ...(await confirmView(core, request.session, record)), spentReturn })
      : render(reply, 'pages/outcome', { ...(await outcomeView(core, record)), spentReturn });
  });

  // Lets an open page notice that the request went on elsewhere, such as on the person's phone.
  app.get<Route>('/confirm/:id/status', { logLevel: 'warn' }, async (request) => ({
    status: (await visited(request)).status,
  }));

  // Loaded and drawn only when the person unfolds it, which most never do.
  app.get<Route>('/confirm/:id/qr.svg', async (request, reply) => {
    const link = confirmUrl(core, (await visited(request)).id);
    const { toString: drawQrCode } = await import('qrcode');
    return reply.type('image/svg+xml').send(await drawQrCode(link, { type: 'svg' }));
  });

  app.post<Route>('/confirm/:id/challenge', async (request) => promptSignature(core, await visited(request)));

  app.post<Route>('/confirm/:id/sign', async (request, reply) => {
    const record = await visited(request);
    const next = await sign(core, sessionOf(request), record, assertionAnswer.parse(request.body));
    return { next: await addressOf(site, reply, record.id, next) };
  });

  app.post<Route>('/confirm/:id/decline', async (request, reply) => {
    const { id } = await declineOnPage(core, sessionOf(request).principal, await visited(request));
    return reply.redirect(`/confirm/${id}`, 303);
  });
}

import type { FastifyInstance } from 'fastify';
import { cardFormFor } from '../consent/card-form.ts';
import { visit } from '../consent/open.ts';
import { contentPolicy } from './content-policy.ts';
import { recordView } from './record-view.ts';
import { sendToSignIn } from './sign-in.ts';
import { render, type Site } from './site.ts';

/** The only page that runs a provider's script. Its address holds no secret, because that script can read it. */
export function cardRoutes(app: FastifyInstance, site: Site): void {
  const { core, cookies } = site;

  app.get<{ Params: { id: string } }>('/confirm/:id/card', async (request, reply) => {
    if (!request.session) return sendToSignIn(site, request, reply);
    const record = await visit(core, request.session.principal, request.params.id);
    const page = await cardFormFor(core, record, (attemptId) => cookies.read(request, attemptId));
    if (!page) return reply.redirect(`/confirm/${record.id}`, 303);

    const { module, settings, origins } = page.form;
    reply.helmet({ contentSecurityPolicy: contentPolicy(origins) });
    const form = { module, settings, state: page.state, action: `/return/${record.terms.provider}` };
    return render(reply, 'pages/card', { record: recordView(core, record), form: JSON.stringify(form) });
  });
}

import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import { unlinkOnPage } from '../operations/unlink-card.ts';
import { blockClient, unblockClient, unblocking } from '../operations/freeze.ts';
import { acceptLink, promptLinkAcceptance } from '../operations/link.ts';
import { assertionAnswer } from '../passkeys/answers.ts';
import { promptAssertion } from '../passkeys/assertion.ts';
import { accountView } from './account-view.ts';
import { sendToSignIn } from './sign-in.ts';
import { doneIn, render, sessionOf, type Site } from './site.ts';

const NOTICES = {
  client_blocked: 'The agent is blocked.',
  client_unblocked: 'The agent is no longer blocked.',
  link_accepted: 'The identities are linked.',
  passkey_added: 'The passkey was added.',
  passkey_removed: 'The passkey was removed.',
  card_unlinked: 'The card was unlinked, and the provider has revoked it.',
  card_unlinking: 'The card was unlinked and can’t be used. We keep asking the provider to revoke it.',
};

const query = z.object({
  before: z.string().optional(),
  done: z
    .enum(Object.keys(NOTICES) as (keyof typeof NOTICES)[])
    .optional()
    .catch(undefined),
});

const aboutClient = z.object({
  client: z
    .string()
    .max(2000)
    .regex(/^[^\p{Cc}\p{Cs}]+$/u),
});

export function accountRoutes(app: FastifyInstance, site: Site): void {
  const { core } = site;

  app.get('/account', async (request, reply) => {
    if (!request.session) return sendToSignIn(site, request, reply);
    const { before, done } = query.parse({ ...(request.query as object), done: doneIn(request) });
    const view = await accountView(core, request.session, before);
    return render(reply, 'pages/account', { ...view, notice: done && NOTICES[done] });
  });

  app.post<{ Params: { id: string } }>('/account/cards/:id/unlink', async (request, reply) => {
    const { revokedAtProvider } = await unlinkOnPage(core, sessionOf(request).principal, request.params.id);
    return reply.redirect(`/account?done=${revokedAtProvider ? 'card_unlinked' : 'card_unlinking'}`, 303);
  });

  app.post('/account/clients/block', async (request, reply) => {
    await blockClient(core, sessionOf(request).principal, aboutClient.parse(request.body).client);
    return reply.redirect('/account?done=client_blocked', 303);
  });

  app.post('/account/clients/unblock/challenge', async (request) =>
    promptAssertion(core, unblocking(sessionOf(request).principal, aboutClient.parse(request.body).client)),
  );

  app.post('/account/clients/unblock/sign', async (request) => {
    const { principal } = sessionOf(request);
    await unblockClient(
      core,
      principal,
      aboutClient.parse(request.body).client,
      assertionAnswer.parse(request.body),
    );
    return { next: '/account?done=client_unblocked' };
  });

  app.post('/account/link/challenge', async (request) =>
    promptLinkAcceptance(core, sessionOf(request).principal),
  );

  app.post('/account/link/sign', async (request) => {
    await acceptLink(core, sessionOf(request).principal, assertionAnswer.parse(request.body));
    return { next: '/account?done=link_accepted' };
  });
}

import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import { linkedCards } from '../cards/cards.ts';
import { actsFor } from '../identity/links.ts';
import { acceptLink, declineLink, promptLinkAcceptance } from '../operations/link.ts';
import { unlinkOnPage } from '../operations/unlink-card.ts';
import { assertionAnswer } from '../passkeys/answers.ts';
import { accountView, affectedView } from './account-view.ts';
import { accountSaying } from './notice.ts';
import { displayCard } from './record-view.ts';
import { sendToSignIn } from './sign-in.ts';
import { render, sessionOf, type Site } from './site.ts';

interface OneCard {
  Params: { id: string };
}

const text = z.string().max(500).optional();
const historyQuery = z.object({ q: text, before: text, after: text });

export function accountRoutes(app: FastifyInstance, site: Site): void {
  const { core } = site;

  app.get('/account', async (request, reply) => {
    if (!request.session) return sendToSignIn(site, request, reply);
    const query = historyQuery.parse(request.query);
    return render(reply, 'pages/account', await accountView(core, request.session, query));
  });

  app.get<OneCard>('/account/cards/:id/unlink', async (request, reply) => {
    if (!request.session) return sendToSignIn(site, request, reply);
    const ids = await actsFor(core.db, request.session.principal.id);
    const card = (await linkedCards(core.db, ...ids)).find(({ id }) => id === request.params.id);
    // As after Back, once it is unlinked.
    if (!card) return reply.redirect('/account', 303);
    return render(reply, 'pages/ask-first', {
      verb: 'Unlink',
      name: displayCard(card),
      note: card.label,
      effect: 'It can then no longer be charged here. To use it again, you would link it anew.',
      action: `/account/cards/${card.id}/unlink`,
      ...(await affectedView(
        core,
        ids,
        ({ terms }) => terms.kind === 'transfer' && terms.card?.id === card.id,
      )),
    });
  });

  app.post<OneCard>('/account/cards/:id/unlink', async (request, reply) => {
    const { revokedAtProvider } = await unlinkOnPage(core, sessionOf(request).principal, request.params.id);
    const result = revokedAtProvider
      ? 'The card was unlinked, and the provider has revoked it.'
      : 'The card was unlinked and can’t be used. We keep asking the provider to revoke it.';
    return reply.redirect(accountSaying(site, reply, result), 303);
  });

  app.post('/account/link/challenge', async (request) =>
    promptLinkAcceptance(core, sessionOf(request).principal),
  );

  app.post('/account/link/sign', async (request, reply) => {
    await acceptLink(core, sessionOf(request).principal, assertionAnswer.parse(request.body));
    return { next: accountSaying(site, reply, 'The identities are linked.') };
  });

  app.post('/account/link/decline', async (request, reply) => {
    await declineLink(core, sessionOf(request).principal);
    return reply.redirect(accountSaying(site, reply, 'No link is offered to you now.'), 303);
  });
}

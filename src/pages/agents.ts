import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import { nameClient, requireClient } from '../identity/clients.ts';
import { actsFor } from '../identity/links.ts';
import { blockClient, unblockClient, unblocking } from '../operations/block-client.ts';
import { assertionAnswer } from '../passkeys/answers.ts';
import { promptAssertion } from '../passkeys/assertion.ts';
import { freezesOn, isBlock } from '../policy/freezes.ts';
import { affectedView } from './account-view.ts';
import { clientName } from './client-name.ts';
import { accountSaying } from './notice.ts';
import { sendToSignIn } from './sign-in.ts';
import { render, sessionOf, type Site } from './site.ts';

const aboutClient = z.object({
  client: z
    .string()
    .max(2000)
    .regex(/^[^\p{Cc}\p{Cs}]+$/u),
});
const naming = aboutClient.extend({ name: z.string() });

export function agentRoutes(app: FastifyInstance, site: Site): void {
  const { core } = site;

  app.post('/account/clients/name', async (request, reply) => {
    const ids = await actsFor(core.db, sessionOf(request).principal.id);
    const { client, name } = naming.parse(request.body);
    await nameClient(core.db, ids, client, name);
    return reply.redirect(accountSaying(site, reply, 'The agent’s name was changed.'), 303);
  });

  app.get('/account/clients/block', async (request, reply) => {
    if (!request.session) return sendToSignIn(site, request, reply);
    const { client } = aboutClient.parse(request.query);
    const principalId = request.session.principal.id;
    const ids = await actsFor(core.db, principalId);
    const freezes = await freezesOn(core.db, { principalId, clientId: client });
    // As after Back, once it is blocked.
    if (freezes.some(isBlock)) return reply.redirect('/account', 303);
    return render(reply, 'pages/ask-first', {
      verb: 'Block',
      ...clientName(core.policy, client, await requireClient(core.db, ids, client)),
      effect:
        'It can then neither ask for anything nor read anything of yours. Unblocking it takes your passkey.',
      action: '/account/clients/block',
      fields: { client },
      ...(await affectedView(core, ids, ({ clientId }) => clientId === client)),
    });
  });

  app.post('/account/clients/block', async (request, reply) => {
    await blockClient(core, sessionOf(request).principal, aboutClient.parse(request.body).client);
    return reply.redirect(accountSaying(site, reply, 'The agent is blocked.'), 303);
  });

  app.post('/account/clients/unblock/challenge', async (request) =>
    promptAssertion(core, unblocking(sessionOf(request).principal, aboutClient.parse(request.body).client)),
  );

  app.post('/account/clients/unblock/sign', async (request, reply) => {
    const { principal } = sessionOf(request);
    const { client } = aboutClient.parse(request.body);
    await unblockClient(core, principal, client, assertionAnswer.parse(request.body));
    return { next: accountSaying(site, reply, 'The agent is no longer blocked.') };
  });
}

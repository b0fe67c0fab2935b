import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import { stopAllThatLostASignature } from '../authorizations/signatures.ts';
import { allowedRegistration, allowPasskey, deviceCodeOf, promptAllowance } from '../passkeys/allow.ts';
import { assertionAnswer, registrationAnswer } from '../passkeys/answers.ts';
import { promptAssertion } from '../passkeys/assertion.ts';
import { enrolPasskey, promptFirstPasskey } from '../passkeys/enrol.ts';
import { renamePasskey } from '../passkeys/label.ts';
import { activePasskeys } from '../passkeys/passkeys.ts';
import { removePasskey, removingAPasskey } from '../passkeys/remove.ts';
import { accountSaying, done, withNotice } from './notice.ts';
import { nextPath, sendToSignIn } from './sign-in.ts';
import { render, sessionOf, type Site } from './site.ts';

interface OnePasskey {
  Params: { id: string };
}

const onward = z.object({ next: nextPath });
const device = z.object({ code: z.string().max(100) });
const naming = z.object({ name: z.string() });

export function passkeyRoutes(app: FastifyInstance, site: Site): void {
  const { core, onEnrolled } = site;

  app.post('/account/passkeys/first', async (request) => promptFirstPasskey(core, sessionOf(request)));

  app.post('/account/passkeys/another/challenge', async (request) =>
    promptAllowance(core, sessionOf(request)),
  );

  app.post('/account/passkeys/another/sign', async (request) => {
    await allowPasskey(core, sessionOf(request), assertionAnswer.parse(request.body));
    return allowedRegistration(core, sessionOf(request));
  });

  app.post('/account/passkeys/device/challenge', async (request) =>
    promptAllowance(core, sessionOf(request), device.parse(request.body).code),
  );

  app.post('/account/passkeys/device/sign', async (request, reply) => {
    const [session, { code }] = [sessionOf(request), device.parse(request.body)];
    await allowPasskey(core, session, assertionAnswer.parse(request.body), code);
    return { next: accountSaying(site, reply, 'The device is approved. Now create its passkey there.') };
  });

  // Shows this device's code until a passkey has allowed it, and then the button that creates its own.
  app.get('/account/passkeys/new', async (request, reply) => {
    const { session } = request;
    if (!session) return sendToSignIn(site, request, reply);
    const { next } = onward.parse(request.query);
    if ((await activePasskeys(core.db, session.principal.id)).length === 0) return reply.redirect(next, 303);
    const prompt = await allowedRegistration(core, session);
    return render(reply, 'pages/new-passkey', {
      next,
      origin: core.origin,
      code: deviceCodeOf(session.id),
      prompt: prompt && JSON.stringify(prompt),
    });
  });

  app.get('/account/passkeys/new/status', { logLevel: 'warn' }, async (request) => ({
    shows: (await allowedRegistration(core, sessionOf(request))) ? 'allowed' : 'code',
  }));

  app.post('/account/passkeys', async (request, reply) => {
    const session = sessionOf(request);
    const answer = registrationAnswer.parse(request.body);
    const passkeyId = await enrolPasskey(core, session, answer, request.headers['user-agent']);
    await onEnrolled?.(core, session, passkeyId);
    return { next: withNotice(site, reply, onward.parse(request.body).next, done('The passkey was added.')) };
  });

  app.post<OnePasskey>('/account/passkeys/:id/name', async (request, reply) => {
    const { principal } = sessionOf(request);
    await renamePasskey(core, principal, request.params.id, naming.parse(request.body).name);
    return reply.redirect(accountSaying(site, reply, 'The passkey’s name was changed.'), 303);
  });

  app.post<OnePasskey>('/account/passkeys/:id/remove/challenge', async (request) =>
    promptAssertion(core, removingAPasskey(sessionOf(request).principal, request.params.id)),
  );

  app.post<OnePasskey>('/account/passkeys/:id/remove/sign', async (request, reply) => {
    const { principal } = sessionOf(request);
    await removePasskey(core, principal, request.params.id, assertionAnswer.parse(request.body));
    await stopAllThatLostASignature(core);
    return { next: accountSaying(site, reply, 'The passkey was removed.') };
  });
}

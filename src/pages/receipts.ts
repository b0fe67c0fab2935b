import type { FastifyInstance } from 'fastify';
import { issueReceipt } from '../receipts/issue.ts';
import { verifyReceipt } from '../receipts/verify.ts';
import { findingsInWords } from '../receipts/messages.ts';
import { jwksOf } from '../values/signing-keys.ts';
import { recordView } from './record-view.ts';
import { sendToSignIn } from './sign-in.ts';
import { render, type Site } from './site.ts';

interface Route {
  Params: { id: string };
}

export function receiptRoutes(app: FastifyInstance, site: Site): void {
  const { core, signingKeys } = site;

  app.get<Route>('/receipts/:id', async (request, reply) => {
    if (!request.session) return sendToSignIn(site, request, reply);
    const { record, jws } = await issueReceipt(core, signingKeys, request.session, request.params.id);
    return reply
      .type('application/jose')
      .header('content-disposition', `attachment; filename="${record.id}.jws"`)
      .send(jws);
  });

  app.get<Route>('/receipts/:id/view', async (request, reply) => {
    if (!request.session) return sendToSignIn(site, request, reply);
    const { record, jws } = await issueReceipt(core, signingKeys, request.session, request.params.id);
    // The page says only what the verifier finds in the file.
    const verdict = await verifyReceipt(jws, jwksOf(signingKeys));
    if (!verdict.valid)
      request.log.error({ authorizationId: record.id, check: verdict.check }, 'a receipt does not verify');
    return render(reply, 'pages/receipt', {
      record: recordView(core, record),
      findings: verdict.valid ? findingsInWords(verdict) : [],
      failure: !verdict.valid && verdict.message,
      origin: core.origin,
    });
  });
}

import { createHash } from 'node:crypto';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { refuse } from '../site.ts';
import type { AccessCheck, AccessError } from './access.ts';
import { ALGORITHMS, MANAGE_SCOPE, PAY_SCOPE } from './authorization-server.ts';
import type { Ledger, PayResult } from './ledger.ts';
import { covers, type Detail, instructionSchema, recordId, soleDetail } from './terms.ts';

const idempotencyKey = z.string().regex(/^[\x21-\x7e]{1,255}$/);
const recordPath = z.object({ identifier: recordId });

/** Serves docs/bank-api.openapi.yaml. */
export function addPaymentsApi(
  app: FastifyInstance,
  apiUrl: string,
  checkAccess: AccessCheck,
  ledger: Ledger,
): void {
  const root = new URL(apiUrl).pathname;

  async function pay(needed: Detail['type'], request: FastifyRequest, reply: FastifyReply): Promise<unknown> {
    const access = await checkAccess(request, PAY_SCOPE);
    if (typeof access === 'string') return challenge(reply, access);
    if (!access.accountId) return challenge(reply, 'insufficient_scope');

    const key = idempotencyKey.safeParse(request.headers['idempotency-key']).data;
    const instruction = instructionSchema.safeParse(request.body).data;
    if (!key || !instruction) return refuse(reply, 400, 'invalid_request');

    const granted = soleDetail(access.rar);
    if (!covers(granted, needed, instruction)) return challenge(reply, 'insufficient_scope');

    const payer = access.accountId;
    const payerLast4 = granted.card?.last4 ?? accountDigits(payer);
    return answer(
      reply,
      await ledger.pay({ key, grantedFor: granted.identifier, payer, payerLast4, instruction }),
    );
  }

  app.post(`${root}/payments`, (request, reply) => pay('payment_initiation', request, reply));
  app.post(`${root}/card-payments`, (request, reply) => pay('card_on_file', request, reply));

  app.get(`${root}/payments/:identifier`, async (request, reply) => {
    const access = await checkAccess(request, MANAGE_SCOPE);
    if (typeof access === 'string') return challenge(reply, access);
    const path = recordPath.safeParse(request.params).data;
    if (!path) return refuse(reply, 400, 'invalid_request');
    return (await ledger.lookUp(path.identifier)) ?? refuse(reply, 404, 'payment_not_found');
  });

  app.delete(`${root}/grants/:identifier`, async (request, reply) => {
    const access = await checkAccess(request, MANAGE_SCOPE);
    if (typeof access === 'string') return challenge(reply, access);
    const path = recordPath.safeParse(request.params).data;
    if (!path) return refuse(reply, 400, 'invalid_request');
    await ledger.revoke(path.identifier);
    return reply.code(204).send();
  });
}

function answer(reply: FastifyReply, result: PayResult): FastifyReply {
  switch (result.answer) {
    case 'payment':
      return reply.code(201).send(result.payment);
    case 'revoked':
      return challenge(reply, 'invalid_token');
    case 'key_reused':
      return refuse(reply, 422, 'idempotency_key_reused');
    case 'error':
      return refuse(reply, 500, 'server_error');
    case 'hang':
      // Nothing is ever written. The connection ends when the client gives up or the bank closes.
      return reply.hijack();
  }
}

function challenge(reply: FastifyReply, error: AccessError): FastifyReply {
  reply.header('www-authenticate', `DPoP error="${error}", algs="${ALGORITHMS.join(' ')}"`);
  return refuse(reply, error === 'insufficient_scope' ? 403 : 401, error);
}

/** An account here is only a name. This gives each name the same four digits every time. */
function accountDigits(account: string): string {
  const number = createHash('sha256').update(account).digest().readUInt32BE();
  return String(number % 10_000).padStart(4, '0');
}

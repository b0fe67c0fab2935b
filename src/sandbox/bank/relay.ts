import type { FastifyInstance, FastifyRequest } from 'fastify';
import { z } from 'zod';
import { verifyOrder, type RelayOrder } from '../../receipts/order.ts';
import type { Clock } from '../../values/clock.ts';
import { readSigned } from '../../values/signed-message.ts';
import { refuse } from '../site.ts';
import type { Payment } from './booking.ts';
import type { Ledger } from './ledger.ts';
import { recordId, type Instruction } from './terms.ts';

export const RELAY_PATH = '/relay';

const STATUSES = { ACSP: 'accepted', ACSC: 'settled', RJCT: 'rejected' };
const REASONS: Record<string, string> = { AM04: 'insufficient_funds', AC04: 'payee_account_invalid' };

const lookUp = z.object({ type: z.literal('payment.lookup'), id: recordId });

interface RelayOptions {
  ledger: Ledger;
  secret: string;
  origin: string;
  clock: Clock;
}

/** A company's backend, as docs/relay-api.openapi.yaml describes it, which pays into this bank's ledger. */
export async function relayRoutes(
  app: FastifyInstance,
  { ledger, secret, origin, clock }: RelayOptions,
): Promise<void> {
  // The signature is over the very bytes that were sent.
  app.addContentTypeParser('application/json', { parseAs: 'string' }, (_request, body, done) =>
    done(null, body),
  );
  const messageIn = ({ body, headers }: FastifyRequest): unknown =>
    readSigned([secret], String(body), headers as Record<string, string>);

  app.post(`${RELAY_PATH}/payments`, async (request, reply) => {
    const message = messageIn(request);
    if (!message) return refuse(reply, 401, 'invalid_signature');
    // Anyone can enrol a passkey in the sandbox, so it keeps no list of them.
    const verdict = verifyOrder(message, { origin, payers: 'any', approvers: 'any' }, clock());
    if (!verdict.valid) return refuse(reply, 400, 'invalid_request');
    const { id, terms } = verdict.order;
    const result = await ledger.pay({
      key: id,
      grantedFor: id,
      payer: terms.from_account.id,
      payerLast4: '0000',
      payerIban: terms.from_account.iban,
      instruction: instructionOf(verdict.order),
    });
    if (result.answer === 'payment') return reply.code(201).send(answerOf(result.payment));
    return result.answer === 'hang' ? reply.hijack() : refuse(reply, 500, 'server_error');
  });

  app.post(`${RELAY_PATH}/lookups`, async (request, reply) => {
    const message = messageIn(request);
    if (!message) return refuse(reply, 401, 'invalid_signature');
    const asked = lookUp.safeParse(message).data;
    if (!asked) return refuse(reply, 400, 'invalid_request');
    const payment = await ledger.lookUp(asked.id);
    return payment ? answerOf(payment) : refuse(reply, 404, 'payment_not_found');
  });
}

export function instructionOf({
  id,
  end_to_end_id,
  terms: { amount, currency, payee },
}: RelayOrder): Instruction {
  const { name, iban = '', account } = payee;
  return {
    identifier: id,
    endToEndIdentification: end_to_end_id,
    instructedAmount: { amount, currency },
    creditorName: name,
    creditorAccount: account
      ? { country: account.country, bankCode: account.bank_code, number: account.number }
      : { iban },
  };
}

export function answerOf(payment: Payment): object {
  const { identifier, instructedAmount, creditorAccount: to, transactionStatus, statusReason = '' } = payment;
  return {
    id: identifier,
    ...instructedAmount,
    payee_account: 'iban' in to ? to.iban : to.number,
    status: STATUSES[transactionStatus],
    reason: REASONS[statusReason],
    provider_reference: payment.paymentId,
    booking_date: payment.bookingDate,
  };
}

// The two requests of docs/relay-api.openapi.yaml.
import { randomUUID } from 'node:crypto';
import canonicalize from 'canonicalize';
import { z } from 'zod';
import { signedHeaders } from '../../values/signed-message.ts';
import { boundedFetch } from '../bounded-fetch.ts';
import type { Mandate, TransferOrder } from '../contract.ts';
import { ProviderError } from '../errors.ts';

export interface Backend {
  /** The root of its API. */
  url: string;
  /** Each signs every request, and any one verifies the backend’s webhook. */
  secrets: readonly string[];
}

export interface Reply {
  status: number;
  /** Null if it is not JSON. */
  body: unknown;
}

const notFound = z.object({ error: z.literal('payment_not_found') });

export function postOrder(
  backend: Backend,
  { authorizationId: id, endToEndId, executeOn }: TransferOrder,
  mandate: Mandate,
  deadline: AbortSignal,
): Promise<Reply> {
  const order = { type: 'payment.order', id, end_to_end_id: endToEndId, pay_on: executeOn, ...mandate };
  return post(backend, '/payments', id, order, deadline);
}

/** Each is a message of its own, because a receiver may drop or replay one whose `webhook-id` it has seen. */
export function postLookUp(backend: Backend, id: string, deadline: AbortSignal): Promise<Reply> {
  return post(backend, '/lookups', `lookup_${randomUUID()}`, { type: 'payment.lookup', id }, deadline);
}

/** Only the backend's own words count. A proxy's 404 says nothing of the payment. */
export function saysNotFound({ status, body }: Reply): boolean {
  return status === 404 && notFound.safeParse(body).success;
}

/** No error status proves that nothing was paid: it may answer a repeat, or come from a proxy. */
export function successBody({ status, body }: Reply): unknown {
  if (status < 200 || status > 299) throw new ProviderError(`the relay answered ${status}`);
  return body;
}

async function post(
  { url, secrets }: Backend,
  path: string,
  messageId: string,
  message: object,
  deadline: AbortSignal,
): Promise<Reply> {
  // RFC 8785, so that a resend has the same bytes whichever replica makes it.
  const body = canonicalize(message) ?? '';
  const request = { method: 'POST', headers: signedHeaders(secrets, messageId, new Date(), body), body };
  const response = await boundedFetch(deadline)(url.replace(/\/$/, '') + path, request);
  return { status: response.status, body: await response.json().catch(() => null) };
}

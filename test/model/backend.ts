// The company's backend, which the product's own relay adapter talks to.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import type { Core } from '../../src/authorizations/core.ts';
import { scheduleSync } from '../../src/payments/sync.ts';
import { createRelay, RELAY_ID } from '../../src/providers/relay/adapter.ts';
import { fingerprintOf, verifyOrder, type RelayOrder } from '../../src/receipts/order.ts';
import { KEY_LIFETIME_SECONDS } from '../../src/sandbox/bank/ledger.ts';
import { answerOf, instructionOf } from '../../src/sandbox/bank/relay.ts';
import { readSigned, signedHeaders } from '../../src/values/signed-message.ts';
import type { User } from './people.ts';
import type { Weather } from './provider.ts';
import type { World } from './world.ts';

const secrets = [`whsec_${randomBytes(32).toString('base64')}`];

interface Post {
  headers: Record<string, string>;
  body: string;
  signal: AbortSignal;
}

/** All operations share one `fetch`, so each has its weather in its address. No real `fetch` takes that scheme. */
export function relayTo(weather: Weather) {
  const url = `model://backend/${encodeURIComponent(JSON.stringify(weather))}`;
  return createRelay({ name: 'Model Backend', url, secrets, resendWindowSeconds: KEY_LIFETIME_SECONDS });
}

/** Answers the relay's requests. Gives the way back. */
export function takeOverFetch(world: World): () => void {
  const real = fetch;
  async function answer(url: string, { headers, body, signal }: Post) {
    signal.throwIfAborted();
    const [encoded, path] = url.split('/').slice(-2);
    const weather = JSON.parse(decodeURIComponent(encoded!)) as Weather;
    const message = readSigned(secrets, body, headers) as RelayOrder | undefined;
    if (!message) return refuse(401, 'invalid_signature');
    return path === 'payments' ? pay(world, message, weather) : lookUp(world, message.id, weather);
  }

  Object.assign(globalThis, { fetch: answer });
  return () => Object.assign(globalThis, { fetch: real });
}

export async function sendNotice(core: Core, id: string) {
  const body = JSON.stringify({ type: 'payment.changed', id });
  const headers = new Headers(signedHeaders(secrets, `notice_${id}`, new Date(), body));
  const reading = await relayTo({}).readWebhook!(Buffer.from(body), headers);
  assert.ok(reading.verified, 'the relay refused its backend’s notice');
  await scheduleSync(core, RELAY_ID, reading);
}

/** It only notes what `verifyOrder` says, and pays all the same, so that a wrong order also shows in the books. */
async function pay({ bank, base, users, clock }: World, order: RelayOrder, weather: Weather) {
  if (weather.pay === 'turned_away') return refuse(503, 'unavailable');
  const { id, terms } = order;
  const people = Object.fromEntries([...users].map(([name, user]) => [name, fingerprintsOf(user)]));
  const verdict = verifyOrder(order, { origin: base.origin, payers: people, approvers: people }, clock());
  bank.verdicts.push({ id, verdict });

  const payer = { payer: terms.from_account.iban!, payerLast4: '0000' };
  const request = { key: id, grantedFor: id, ...payer, instruction: instructionOf(order) };
  const result = await bank.pay(request, weather.pay);
  if (result.answer === 'hang') throw new Error('No answer came');
  return result.answer === 'payment' ? Response.json(answerOf(result.payment)) : refuse(500, 'server_error');
}

async function lookUp({ bank }: World, id: string, { blind }: Weather) {
  const payment = blind ? undefined : await bank.ledger.lookUp(id);
  if (!payment) return refuse(404, 'payment_not_found');
  const returns = bank.moneyBack
    .listedByProvider(id)
    .filter(({ kind }) => kind === 'return')
    .map(({ reference, amountMinor, bookingDate }) => ({
      reference,
      amount: (Number(amountMinor) / 100).toFixed(2),
      booking_date: bookingDate,
    }));
  return Response.json({ ...answerOf(payment), returns });
}

const refuse = (status: number, error: string) => Response.json({ error }, { status });

const fingerprintsOf = ({ passkeys }: User) =>
  passkeys.map(({ publicKey }) =>
    fingerprintOf(publicKey.export({ format: 'jwk' }) as Record<string, string>),
  );

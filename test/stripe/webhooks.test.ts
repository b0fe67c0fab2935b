import Stripe from 'stripe';
import { expect, test } from 'vitest';
import { adjustmentsOf } from '../../src/payments/adjustments.ts';
import { syncFromProvider } from '../../src/payments/sync.ts';
import { newOperator } from '../support/operator.ts';
import { challenge, openStripe, to } from './harness.ts';
import { newId, type Booking, type Dispute, type Refund } from './stand-in/objects.ts';
import { serverError } from './stand-in/server.ts';

const { sandbox, standIn, newPayer, runJob, queued, stored, paymentOf, statusesOf } = await openStripe();
const CREATED = Date.UTC(2031, 4, 6) / 1000;

function signed(object: object, options: { secret?: string; timestamp?: number } = {}) {
  // Indented as Stripe's are, so that a body which was parsed and written again would not verify.
  const payload = JSON.stringify({ id: newId('evt'), object: 'event', data: { object } }, null, 2);
  const secret = standIn.settings.webhookSecret;
  return { payload, signature: Stripe.webhooks.generateTestHeaderString({ payload, secret, ...options }) };
}

async function deliver({ payload, signature }: ReturnType<typeof signed>): Promise<number> {
  const headers = { 'content-type': 'application/json; charset=utf-8', 'stripe-signature': signature };
  return (await fetch(`${sandbox.origin}/webhooks/stripe`, { method: 'POST', headers, body: payload }))
    .status;
}

const move = (amount: number, day = 1, currency = 'eur') =>
  standIn.store.add<Booking>({
    id: newId('txn'),
    object: 'balance_transaction',
    amount,
    fee: 0,
    currency,
    created: CREATED + day * 86_400,
  });

async function exportedAdjustment(id: string) {
  const viewer = await newOperator(sandbox, 'operator-viewer');
  const lines = (await viewer.send('/console/export.jsonl')).text.trim().split('\n');
  return JSON.parse(lines.find((line) => line.includes(id))!).adjusted_amount;
}

async function pay() {
  const { agent, enterCard } = await newPayer();
  const { id, url } = await agent.transfer(to('shop'));
  await enterCard(url);
  const common = { payment_intent: paymentOf(id).id, currency: 'eur', created: CREATED };
  return {
    id,
    refund: (amount: number, status = 'succeeded') =>
      standIn.store.add<Refund>({ ...common, id: newId('re'), object: 'refund', amount, status }),
    dispute: (amount: number, status: Dispute['status']) =>
      standIn.store.add<Dispute>({
        ...common,
        id: newId('du'),
        object: 'dispute',
        amount,
        status,
        balance_transactions: [],
      }),
    /** Delivers the event twice, runs the look-up, and gives what has been recorded. */
    hear: async (object: object) => {
      for (const _ of [1, 2]) expect(await deliver(signed(object))).toBe(204);
      await runJob('look-up', id);
      const recorded = await adjustmentsOf(sandbox.core.db, [id]);
      return recorded.map(({ kind, amountMinor, bookingDate }) => `${kind} ${amountMinor} ${bookingDate}`);
    },
  };
}

test('a delivery that is unsigned, altered, stale or too large does nothing', async () => {
  const { id } = await pay();
  const intent = paymentOf(id);
  expect(await deliver({ ...signed(intent), signature: '' })).toBe(400);
  expect(await deliver(signed(intent, { secret: 'whsec_another' }))).toBe(400);
  expect(await deliver({ ...signed(intent), payload: signed(intent).payload })).toBe(400);
  expect(await deliver(signed(intent, { timestamp: Math.floor(Date.now() / 1000) - 600 }))).toBe(400);
  expect(await deliver(signed({ ...intent, description: 'x'.repeat(512 * 1024) }))).toBe(413);
  expect(await queued('look-up', id)).toEqual([]);
});

test('an event about an unknown object is acknowledged, and Stripe is not asked', async () => {
  standIn.requests.length = 0;
  for (const object of [
    { object: 'payment_intent', id: 'pi_other' },
    { object: 'charge', payment_intent: null },
    {},
  ])
    expect(await deliver(signed(object))).toBe(204);
  expect(standIn.requests).toEqual([]);
});

test('before the return it captures nothing, whatever it claims; after it, it changes nothing', async () => {
  const { agent, person, enterCard } = await newPayer();
  const { id, url } = await agent.transfer(to('shop'));
  const back = await challenge(await enterCard(url, 'pm_card_authenticationRequired'));
  expect(await deliver(signed({ ...paymentOf(id), status: 'succeeded' }))).toBe(204);
  await syncFromProvider(sandbox.core, id);
  expect([(await stored(id)).status, ...statusesOf(id)]).toEqual(['at_provider', 'requires_capture']);

  await person.open(back);
  const paid = await stored(id);
  await deliver(signed({ ...paymentOf(id), status: 'canceled' }));
  await runJob('look-up', id);
  expect([paid.reason, await stored(id)]).toEqual(['paid', paid]);
});

test('the look-up never sends an unmade capture', async () => {
  standIn.onNext('POST /v1/payment_intents/:id/capture', serverError);
  const { id } = await pay();
  await deliver(signed({ ...paymentOf(id), status: 'succeeded' }));
  await runJob('look-up', id, 60);
  expect([(await stored(id)).status, ...statusesOf(id)]).toEqual(['processing', 'requires_capture']);
});

test('a refund that overtakes a capture’s lost answer ends the record and is recorded', async () => {
  standIn.onNext('POST /v1/payment_intents/:id/capture', (work) => (work(), serverError()));
  const { id, refund, hear } = await pay();
  expect((await stored(id)).status).toBe('processing');
  expect(await hear(refund(1250))).toEqual(['refund 1250 2031-05-06']);
  expect((await stored(id)).reason).toBe('paid');
});

test('each refund is recorded once, when it has succeeded, at Stripe’s amount and not the event’s', async () => {
  const { refund, hear } = await pay();
  const [first, second] = [refund(500), refund(250, 'pending')];
  expect(await hear({ ...first, amount: 1 })).toEqual(['refund 500 2031-05-06']);
  second.status = 'succeeded';
  expect(await hear(second)).toEqual(['refund 500 2031-05-06', 'refund 250 2031-05-06']);
});

test('a dispute is recorded once, when it takes money', async () => {
  const { dispute, hear } = await pay();
  const open = dispute(1260, 'warning_needs_response');
  expect(await hear(open)).toEqual([]);
  Object.assign(open, { status: 'needs_response', balance_transactions: [move(-1260)] });
  expect(await hear(open)).toEqual(['chargeback 1250 2031-05-07']);
  open.status = 'lost';
  expect(await hear(open)).toEqual(['chargeback 1250 2031-05-07']);
});

test('a dispute that is won is reversed, and counts again if an appeal takes part of it', async () => {
  const { id, dispute, hear } = await pay();
  const open = Object.assign(dispute(1250, 'needs_response'), { balance_transactions: [move(-1250)] });
  await hear(open);
  open.status = 'won';
  open.balance_transactions.unshift(move(1250, 9));
  expect(await hear(open)).toEqual(['chargeback 1250 2031-05-07', 'reversed_chargeback 1250 2031-05-15']);
  expect(await exportedAdjustment(id)).toBe('0.00');
  open.balance_transactions.push(move(-500, 20));
  expect(await hear(open)).toHaveLength(3);
  expect(await exportedAdjustment(id)).toBe('5.00');
});

test('a won dispute that was booked in another currency comes to nothing, whatever the rates', async () => {
  const { id, dispute, hear } = await pay();
  const won = dispute(1250, 'won');
  won.balance_transactions.push(move(-1100, 1, 'gbp'), move(1050, 9, 'gbp'));
  expect(await hear(won)).toHaveLength(2);
  expect(await exportedAdjustment(id)).toBe('0.00');
});

test('a refund that fails later is reversed, and leaves room for the one that replaces it', async () => {
  const { id, refund, hear } = await pay();
  const first = refund(1250);
  await hear(first);
  Object.assign(first, { status: 'failed', failure_balance_transaction: move(1250, 9).id });
  expect(await hear(first)).toEqual(['refund 1250 2031-05-06', 'reversed_refund 1250 2031-05-15']);
  expect(await hear(refund(1000))).toHaveLength(3);
  expect(await exportedAdjustment(id)).toBe('10.00');
});

test('the reversal of a refund that could not be recorded is not taken off another', async () => {
  const { id, refund, hear } = await pay();
  const slow = refund(1000, 'pending');
  await hear(refund(1250));
  await hear(Object.assign(slow, { status: 'failed', failure_balance_transaction: move(1000).id }));
  expect(await exportedAdjustment(id)).toBe('12.50');
});

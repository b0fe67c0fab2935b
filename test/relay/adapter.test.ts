import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import { inspect } from 'node:util';
import { Webhook } from 'standardwebhooks';
import { afterAll, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { releasedOrderOf, type Transfer } from '../../src/authorizations/terms.ts';
import { fingerprintOf, verifyOrder } from '../../src/index.ts';
import type { JobQueue } from '../../src/jobs/queue.ts';
import { adjustmentsOf } from '../../src/payments/adjustments.ts';
import { syncFromProvider } from '../../src/payments/sync.ts';
import type { Rail } from '../../src/providers/contract.ts';
import { createRelay } from '../../src/providers/relay/adapter.ts';
import { readSigned, signedHeaders } from '../../src/values/signed-message.ts';
import { openCompany } from '../accounts/company.ts';
import { newWebhookSecret } from '../deployment/receiver.ts';
import { freePorts } from '../support/ports.ts';
import { newPayee } from '../support/requests.ts';
import { api, expectRequestToFit, type Sent } from './protocol.ts';

type Script = (response: ServerResponse, request: Sent) => unknown;

const json =
  (status: number, body: unknown): Script =>
  (response) =>
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
const NOT_FOUND = json(404, { error: 'payment_not_found' });

/** A backend that answers as the test says. */
let script = NOT_FOUND;
let requests: Sent[] = [];
const backend = createServer((request, response) => {
  void text(request).then((body) => {
    const sent = { url: request.url!, headers: request.headers as Sent['headers'], body };
    requests.push(sent);
    script(response, sent);
  });
});
const port = await freePorts(1);
await once(backend.listen(port, '127.0.0.1'), 'listening');
afterAll(() => backend.close().closeAllConnections());
beforeEach(() => void ([script, requests] = [NOT_FOUND, []]));

const secrets = [newWebhookSecret(), newWebhookSecret()];
const settings = { name: 'Backend', url: `http://127.0.0.1:${port}/v1/`, secrets, resendWindowSeconds: 3600 };
const relay: Rail = createRelay(settings);
const company = await openCompany((given) => ({ ...given, providers: [given.providers[0]!, relay] }));
const { sandbox, core, stored, newAccount } = company;

const orders = () => requests.filter(({ url }) => url === '/v1/payments');
const soon = () => AbortSignal.timeout(20_000);

/** A request that is ready to sign, and the backend's true answers about it. */
async function newPayment(more: object = {}) {
  const account = newAccount();
  const payer = await account.payer();
  const { id, url } = await payer.request(more);
  const echo = { id, amount: '12.50', currency: 'EUR', payee_account: account.payee.iban };
  return {
    id,
    payer,
    answer: (status: string, changes: object = {}) => ({ ...echo, status, ...changes }),
    sign: async () => {
      await payer.person.confirm(url);
      await company.sent();
    },
  };
}

describe('an unknown outcome', () => {
  type Answer = Awaited<ReturnType<typeof newPayment>>['answer'];
  // Most say `rejected`, so a guard that is missing ends the payment as a failure.
  const differing = (changes: object) => (answer: Answer) => json(200, answer('rejected', changes));

  test.each<[string, (answer: Answer) => Script]>([
    ...[500, 503, 400, 401, 404, 409, 422, 429].map((status): [string, (answer: Answer) => Script] => [
      `a ${status}`,
      (answer) => json(status, answer('rejected')),
    ]),
    ['a bare 404', () => (response) => response.writeHead(404).end('Not Found')],
    ['“not found” under another status', () => json(200, { error: 'payment_not_found' })],
    [
      'a redirect',
      (answer) => (response, request) =>
        request.url === '/moved'
          ? json(200, answer('rejected'))(response, request)
          : response.writeHead(307, { location: '/moved' }).end(),
    ],
    ['a dropped connection', () => (response) => response.destroy()],
    ['an empty answer', () => (response) => response.writeHead(204).end()],
    ['an answer that is not JSON', () => (response) => response.end('<h1>rejected')],
    ['an oversized answer', differing({ padding: 'x'.repeat(300_000) })],
    ['a status that we don’t know', differing({ status: 'failed' })],
    ['an answer with no amount', differing({ amount: undefined })],
    ['another amount', differing({ amount: '1250' })],
    ['another currency', differing({ currency: 'CHF' })],
    ['another payee', differing({ payee_account: newPayee().iban })],
    ['another id', differing({ id: `auth_${'0'.repeat(32)}` })],
    ['a settlement of another amount', differing({ status: 'settled', amount: '12.51' })],
  ])(
    '%s ends nothing and causes no resend, as the answer to an order or to a look-up',
    async (_what, scriptFor) => {
      const { id, answer, sign } = await newPayment();
      script = scriptFor(answer);
      await sign();
      await company.reconcileLater(id);
      expect(await stored(id)).toMatchObject({ status: 'processing', statement: null });
      expect(requests.map(({ url }) => url)).toEqual(['/v1/payments', '/v1/lookups']);

      script = json(200, answer('settled'));
      await company.reconcileLater(id);
      expect([(await stored(id)).reason, orders().length]).toEqual(['paid', 1]);
    },
  );

  test.each(['silence', 'a body that never ends'])('%s is given up at the deadline', async (what) => {
    const { id, sign } = await newPayment();
    const deadline = new AbortController();
    const pay = relay.pay.bind(relay);
    const spy = vi
      .spyOn(relay, 'pay')
      .mockImplementation((order, mandate) => pay(order, mandate, deadline.signal));
    onTestFinished(() => spy.mockRestore());
    script = (response) =>
      what === 'silence' ? deadline.abort() : response.write('{', () => setImmediate(() => deadline.abort()));
    await sign();
    await expect(spy.mock.results[0]!.value).rejects.toThrow('Could not send the order: the deadline passed');
    expect((await stored(id)).status).toBe('processing');
  });

  test('is logged without the backend’s address or words', async () => {
    const { id, answer, sign } = await newPayment();
    await sign();
    const order = releasedOrderOf((await stored(id)) as Transfer);
    const away = createRelay({ ...settings, url: `http://127.0.0.1:${await freePorts(1)}/hunter2` });
    script = json(200, answer('hunter2'));
    for (const [adapter, cause] of [
      [away, 'ECONNREFUSED'],
      [relay, 'not as expected (status)'],
    ] as const) {
      const shown = inspect(await adapter.lookUp(order, soon()).catch((error: unknown) => error), {
        depth: null,
      });
      expect(shown).toContain(cause);
      expect(shown).not.toMatch(/hunter2|127\.0\.0\.1/);
    }
  });
});

test.each([
  [200, { status: 'settled', provider_reference: 'B-1', booking_date: null, later: 1 }, 'paid'],
  [201, { status: 'rejected', reason: 'insufficient_funds' }, 'insufficient_funds'],
  [200, { status: 'rejected', reason: 'a reason of its own' }, 'provider_rejected'],
  [202, { status: 'accepted' }, null],
])('a %i with %j is believed', async (code, said, reason) => {
  const { id, answer, sign } = await newPayment();
  script = json(code, answer('', said));
  await sign();
  expect(await stored(id)).toMatchObject({ reason, statement: { providerReference: expect.any(String) } });
});

test('a resend has the same id and body, and each look-up an id of its own', async () => {
  const { id, sign } = await newPayment();
  await sign();
  await company.reconcileLater(id);
  await company.reconcileLater(id);

  const sent = orders().map(({ headers, body }) => [headers['webhook-id'], body]);
  expect(sent).toEqual(Array.from({ length: 3 }, () => [id, sent[0]![1]]));
  expect(new Set(requests.map(({ headers }) => headers['webhook-id'])).size).toBe(1 + 2);
});

test('an approved order carries both signatures, and a backend with either secret can read it', async () => {
  const { id, payer, sign } = await newPayment({ amount: '1500' });
  await sign();
  await company.olga.take({ type: 'approve', authorization_id: id });
  await company.sent();

  const { body, headers } = orders()[0]!;
  const pin = ({ passkey }: Pick<typeof payer.person, 'passkey'>) => [
    fingerprintOf(passkey.publicKey.export({ format: 'jwk' }) as Record<string, string>),
  ];
  const trusted = {
    origin: sandbox.origin,
    payers: { pat: pin(payer.person) },
    approvers: { olga: pin(company.olga) },
  };
  for (const secret of secrets) {
    expect(() => new Webhook(secret).verify(body, headers)).not.toThrow();
    const verdict = verifyOrder(new Webhook(secret).verify(body, headers), trusted);
    expect(verdict).toMatchObject({ valid: true, payer: 'pat', approver: 'olga' });
  }
  expectRequestToFit(api.paths['/payments'].post, { body, headers });
});

describe('a notice', () => {
  function noticeOf(id: string, { secret = secrets[0]!, minutesOld = 0, type = 'payment.changed' } = {}) {
    // What it claims besides must count for nothing.
    const body = JSON.stringify({ type, id, status: 'rejected' });
    return {
      headers: signedHeaders([secret], 'msg_1', new Date(Date.now() - minutesOld * 60_000), body),
      body,
    };
  }
  const deliver = async (notice: RequestInit) =>
    (await fetch(`${sandbox.origin}/webhooks/relay`, { method: 'POST', ...notice })).status;
  const lookUpsQueued = async (id: string) =>
    (await (core.jobs as JobQueue).boss.findJobs('look-up', { key: id, queued: true })).length;

  async function paymentThatIs(status: string) {
    const payment = await newPayment();
    script = json(200, payment.answer(status));
    await payment.sign();
    return payment;
  }

  test.each([0, 1])('under secret %i only queues a look-up, which has the last word', async (index) => {
    const { id, answer } = await paymentThatIs('accepted');
    const notice = noticeOf(id, { secret: secrets[index] });
    expectRequestToFit(api.webhooks.paymentChanged.post, notice);

    expect(await deliver(notice)).toBe(204);
    expect([(await stored(id)).status, await lookUpsQueued(id)]).toEqual(['processing', 1]);
    script = json(200, answer('settled'));
    await syncFromProvider(core, id);
    expect([(await stored(id)).reason, orders().length]).toEqual(['paid', 1]);
  });

  test('that is forged, changed, old or of another type does nothing', async () => {
    const { id } = await paymentThatIs('accepted');
    const { headers, body } = noticeOf(id);
    const refused = [
      noticeOf(id, { secret: newWebhookSecret() }),
      noticeOf(id, { minutesOld: 6 }),
      noticeOf(id, { minutesOld: -6 }),
      { headers, body: `${body} ` },
      { headers },
      { body },
    ];
    for (const notice of refused) expect(await deliver(notice)).toBe(400);
    for (const ignored of [noticeOf(id, { type: 'payment.order' }), noticeOf('auth_none')])
      expect(await deliver(ignored)).toBe(204);
    expect(await lookUpsQueued(id)).toBe(0);
  });

  test('leads to each return being recorded once', async () => {
    const { id, answer, payer } = await paymentThatIs('settled');
    const back = (reference: string, amount: string) => ({ reference, amount, booking_date: '2027-01-04' });
    expect([await deliver(noticeOf(id)), await lookUpsQueued(id)]).toEqual([204, 1]);

    for (const amount of ['250', '2.5', '0.00', '-2.50']) {
      script = json(200, answer('settled', { returns: [back('R-0', amount)] }));
      await expect(syncFromProvider(core, id)).rejects.toThrow('not written like the order’s');
    }
    for (const returns of [[back('R-1', '2.50')], [back('R-1', '2.50'), back('R-2', '10.00')]]) {
      script = json(200, answer('settled', { returns }));
      await syncFromProvider(core, id);
    }
    expect(await adjustmentsOf(core.db, [id])).toMatchObject([
      { kind: 'return', reference: 'R-1', amountMinor: 250n, bookingDate: '2027-01-04' },
      { kind: 'return', reference: 'R-2', amountMinor: 1000n },
    ]);
    expect(await payer.agent.read(id)).toMatchObject({ status: 'completed', adjusted_amount: '12.50' });
  });
});

test('the check passes only a backend that knows a secret, and tells it from a wrong one', async () => {
  const knowing =
    (secret: string): Script =>
    (response, request) =>
      (readSigned([secret], request.body, request.headers) ? NOT_FOUND : json(401, {}))(response, request);
  script = knowing(secrets[1]!);
  await relay.check!(soon());
  script = knowing(newWebhookSecret());
  await expect(relay.check!(soon())).rejects.toThrow('it answered 401');
  script = json(404, {});
  await expect(relay.check!(soon())).rejects.toThrow('not 404 payment_not_found');
  script = NOT_FOUND;
  await expect(relay.check!(soon())).rejects.toThrow('signed with a wrong secret');
  expect(orders()).toEqual([]);
});

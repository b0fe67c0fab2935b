import type { ServerResponse } from 'node:http';
import { afterAll, beforeEach, expect, onTestFinished, test } from 'vitest';
import { SYSTEM } from '../../src/audit/events.ts';
import { tryTransition } from '../../src/authorizations/store.ts';
import { HANDLERS } from '../../src/jobs/handlers.ts';
import type { JobData, JobQueue } from '../../src/jobs/queue.ts';
import { actAsHost } from '../../src/operations/act.ts';
import { addDays } from '../../src/values/calendar-date.ts';
import { addSeconds, DAY_SECONDS, HOUR_SECONDS } from '../../src/values/clock.ts';
import { resetReceivers, saveReceiverState } from '../../src/webhooks/receiver.ts';
import { undeliveredWebhooks } from '../../src/webhooks/tables.ts';
import { oldestUndelivered } from '../../src/webhooks/undelivered.ts';
import { openCompany } from '../accounts/company.ts';
import { newOperator } from '../support/operator.ts';
import { newPayee, newUser, transferArguments } from '../support/requests.ts';
import { newWebhookSecret, startReceiver } from './receiver.ts';

const receiver = await startReceiver();
afterAll(receiver.close);
const webhook = { url: receiver.url, secrets: [newWebhookSecret()] };
const company = await openCompany((settings) => ({ ...settings, webhook }));
const { core, sandbox, olga, audited, advanceClock, stored } = company;
const { boss } = core.jobs as JobQueue;
const RETRY = { type: 'retry_webhooks' } as const;

beforeEach(async () => {
  await boss.deleteAllJobs('webhook');
  await core.db.delete(undeliveredWebhooks);
  await resetReceivers(core.db);
  receiver.deliveries.length = 0;
  receiver.nextAnswers.length = 0;
});

const arrived = () => receiver.deliveries.map(({ headers }) => headers['webhook-id']!);
const undelivered = () => oldestUndelivered(core.db, 100);
const waiting = () => boss.findJobs<JobData>('webhook', { queued: true });
const today = () => core.clock().toISOString().slice(0, 10);
const secondsUntil = (time: Date) => (time.getTime() - Date.now()) / 1000;

function answerWith(status: number, headers = {}) {
  receiver.nextAnswers.push((response: ServerResponse) => response.writeHead(status, headers).end());
}

function setWebhook(changed: typeof core.webhook) {
  core.webhook = changed;
  onTestFinished(() => void (core.webhook = webhook));
}

/** Runs the jobs that wait, one by one, as if their time had come. */
async function work() {
  for (const name of ['webhook-catch-up', 'webhook'] as const) {
    for (const { id, data } of await boss.fetch<JobData>(name, { batchSize: 500, ignoreStartAfter: true })) {
      await HANDLERS[name](core, data.subjectId);
      await boss.complete(name, id);
    }
  }
}

/** Gives the id of a record that has ended, and so of its message. */
async function end() {
  const { id } = await (await newUser(sandbox)).agent.transfer();
  const event = { type: 'stopped', reason: 'cancelled_by_agent' } as const;
  return (await tryTransition(core, await stored(id), event, { actor: SYSTEM })).id;
}

test('after a 410 nothing is sent, until an operator has it all sent again', async () => {
  const first = await end();
  answerWith(410);
  await work();
  const second = await end();
  await work();
  expect(arrived()).toEqual([first]);
  expect(await waiting()).toEqual([]);
  expect(await undelivered()).toMatchObject([
    { id: first, tries: 1, cause: 'The receiver answered 410', nextTryAt: null },
    { id: second, tries: 0, nextTryAt: null },
  ]);

  expect(await (await newOperator(sandbox, 'operator-viewer')).take(RETRY)).toBe('not_an_approver');
  await audited(olga, RETRY);
  await work();
  expect(arrived().slice(1).toSorted()).toEqual([first, second].toSorted());
  expect(await undelivered()).toEqual([]);
});

test('after a 410 a new address gets new messages, and none of the old ones unasked', async () => {
  const old = await end();
  answerWith(410);
  await work();
  setWebhook({ ...webhook, url: `${receiver.url}/v2` });
  const fresh = await end();
  await work();
  expect(receiver.deliveries.slice(1)).toMatchObject([
    { path: '/ledger/v2', headers: { 'webhook-id': fresh } },
  ]);
  expect(await undelivered()).toMatchObject([{ id: old }]);
});

test.for([
  { status: 429, header: () => '3600', seconds: HOUR_SECONDS },
  { status: 503, header: () => new Date(Date.now() + 3_600_000).toUTCString(), seconds: HOUR_SECONDS },
  { status: 503, header: () => '9'.repeat(30), seconds: DAY_SECONDS },
])(
  'a $status with Retry-After makes all messages wait for $seconds s',
  async ({ status, header, seconds }) => {
    const first = await end();
    answerWith(status, { 'retry-after': header() });
    await work();
    const second = await end();
    await work();
    expect(arrived()).toEqual([first]);
    const delays = (await waiting()).map(({ startAfter }) => secondsUntil(startAfter));
    expect(delays.map((delay) => Math.round((delay / seconds) * 10))).toEqual([10, 10]);

    advanceClock(seconds + 1);
    await work();
    expect(arrived().slice(1).toSorted()).toEqual([first, second].toSorted());
  },
);

test('messages that wait behind a receiver that stays down come up ever more rarely', async () => {
  const ids = [await end(), await end(), await end()];
  answerWith(502);
  await work();
  advanceClock(HOUR_SECONDS);
  answerWith(502);
  await work();
  expect(arrived()).toHaveLength(2);
  const delays = (await waiting()).map(({ startAfter }) => secondsUntil(startAfter));
  expect(delays.map((delay) => delay > 600 && delay <= 900)).toEqual(ids.map(() => true));
});

test('sending again ends a long pause for good, also for a message that then meets a short one', async () => {
  await end();
  answerWith(503, { 'retry-after': '80000' });
  await work();
  const behind = await end();
  await work();

  await resetReceivers(core.db);
  await saveReceiverState(core.db, webhook.url, { pausedUntil: addSeconds(core.clock(), 5) });
  await HANDLERS.webhook(core, behind);
  const own = (await waiting()).filter(({ data }) => data.subjectId.startsWith(behind));
  expect(Math.min(...own.map(({ startAfter }) => secondsUntil(startAfter)))).toBeLessThan(900);
});

test('Retry-After on any other failure delays that message alone', async () => {
  const first = await end();
  answerWith(409, { 'retry-after': '3600' });
  await work();
  const [retry] = await waiting();
  expect(secondsUntil(retry!.startAfter)).toBeGreaterThan(3000);
  await boss.deleteJob('webhook', retry!.id);
  const second = await end();
  await work();
  expect(arrived()).toEqual([first, second]);
});

test('a message is still tried after a year, and after a time without an address', async () => {
  const id = await end();
  answerWith(500);
  await work();
  advanceClock(400 * DAY_SECONDS);
  setWebhook(undefined);
  await work();
  expect(await undelivered()).toMatchObject([{ id, cause: 'No address is set' }]);
  setWebhook(webhook);
  await work();
  expect(arrived()).toEqual([id, id]);
  expect(receiver.deliveries[1]!.body).toBe(receiver.deliveries[0]!.body);
  expect([await undelivered(), await waiting()]).toEqual([[], []]);
});

test('sending again leaves one series of retries, however often it is pressed', async () => {
  await end();
  for (let tries = 0; tries < 20; tries++) answerWith(500);
  await work();
  for (let presses = 0; presses < 3; presses++) {
    await audited(olga, RETRY);
    await work();
  }
  await work();
  const before = arrived().length;
  await work();
  expect(arrived()).toHaveLength(before + 1);
  expect(await waiting()).toHaveLength(1);
});

test('a receiver that drops the connection is named as that, without its address', async () => {
  await end();
  receiver.nextAnswers.push((response) => response.destroy());
  await work();
  expect((await undelivered())[0]!.cause).toMatch(/^The connection failed \(\w+\)$/);
});

test('what happened while webhooks were off is sent only when asked for, and then whole, page by page', async () => {
  advanceClock(-20 * DAY_SECONDS);
  setWebhook(undefined);
  const before = await end();
  sandbox.advanceClock(DAY_SECONDS);
  onTestFinished(() => sandbox.advanceClock(-DAY_SECONDS));
  const from = today();

  const account = company.newAccount();
  const payer = await account.payer();
  const paid = await payer.sign();
  await company.sent();
  const refund = { type: 'adjust', authorization_id: paid.id, kind: 'refund', amount: '1' } as const;
  await actAsHost(core, 'test', { action: refund, note: 'Seen on the statement.' });
  const unapproved = await payer.sign({ payee: newPayee() });
  // The lines of a cancelled run end in the same millisecond, so a page ends among equals.
  const payments = Array.from({ length: 120 }, (_, place) =>
    transferArguments({ payee: account.payee, amount: `${place + 1}.01`, external_id: `R-${1000 + place}` }),
  );
  const { record: run } = await payer.agent.call('request_payment_run', {
    from_account: account.id,
    payments,
  });
  await payer.agent.call('cancel_authorization', { id: run.id });
  const to = today();
  sandbox.advanceClock(DAY_SECONDS);
  onTestFinished(() => sandbox.advanceClock(-DAY_SECONDS));
  const after = await end();

  const replay = { type: 'replay_webhooks', from, to } as const;
  const operator = await newOperator(sandbox);
  expect(await operator.take(replay)).toBe('webhooks_off');
  setWebhook(webhook);
  await work();
  expect(arrived()).toEqual([]);

  expect((await audited(operator, replay)).data.warning).toContain('sends 124 messages');
  await work();
  expect(arrived()).toHaveLength(100);
  await work();
  expect([arrived().length, new Set(arrived()).size]).toEqual([124, 124]);
  expect(arrived()).toEqual(
    expect.arrayContaining([paid.id, expect.stringMatching(/^adj_/), `${unapproved.id}_approval`, run.id]),
  );
  expect(arrived().filter((id) => id === before || id === after)).toEqual([]);
  expect(await boss.findJobs('webhook-catch-up', { queued: true })).toEqual([]);
});

test.for([
  { from: 'last week', code: 'invalid_date' },
  { from: '3/4/2021', code: 'ambiguous_date' },
  { from: addDays(today(), 2), code: 'invalid_date' },
  { from: '2021-03-02', to: '1 March 2021', code: 'invalid_date' },
  { from: '1 March 2021', to: '2021-03-02', code: 'nothing_chosen' },
])('the period $from to $to is refused as $code', async ({ code, ...period }) => {
  expect(await olga.take({ type: 'replay_webhooks', ...period })).toBe(code);
});

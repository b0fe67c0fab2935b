import { sql } from 'drizzle-orm';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { SYSTEM } from '../../src/audit/events.ts';
import { readAuthorization, transition, withAuthorization } from '../../src/authorizations/store.ts';
import { createPerson } from '../support/person.ts';
import { freePorts } from '../support/ports.ts';
import { newUser } from '../support/requests.ts';
import { startTestSandbox, type TestSandbox } from '../support/sandbox.ts';

let sandbox: TestSandbox;
let port: number;
let isBankSilent = false;

beforeAll(async () => {
  port = await freePorts(1);
  const silence = () => Promise.reject(new Error('No answer'));
  sandbox = await startTestSandbox({
    adjust: (settings) => ({
      ...settings,
      metrics: { host: '127.0.0.1', port },
      providers: settings.providers.map((bank) => ({
        ...bank,
        pay: (...args) => (isBankSilent ? silence() : bank.pay(...args)),
      })),
    }),
  });
});
afterAll(() => sandbox.close());

async function scrape(): Promise<Record<string, number>> {
  const text = await (await fetch(`http://127.0.0.1:${port}/metrics`)).text();
  const samples = [...text.matchAll(/^countersign_(.+) (\S+)$/gm)];
  return Object.fromEntries(samples.map(([, name, value]) => [name!.replaceAll('"', ''), Number(value)]));
}

const logLines = () => sandbox.logs.map((line) => JSON.parse(line));

test('metrics count outcomes, crossings and provider calls, and nothing that rolled back', async () => {
  const { core } = sandbox;
  const { agent, person } = await newUser(sandbox);
  const [paid, crossed, open] = [await agent.transfer(), await agent.transfer(), await agent.transfer()];
  const mallory = createPerson(sandbox, 'mallory');
  await mallory.open(paid.url);
  await person.complete(paid.url);
  await mallory.open(await person.passBank(crossed.url));
  const rolledBack = withAuthorization(
    core,
    (await readAuthorization(core.db, open.id))!,
    async (record, tx) => {
      await transition(
        core,
        tx,
        record,
        { type: 'stopped', reason: 'cancelled_by_agent' },
        { actor: SYSTEM },
      );
      tx.rollback();
    },
  );
  await expect(rolledBack).rejects.toThrow('Rollback');
  await fetch(`${sandbox.origin}/made-up-path`);

  const metrics = await scrape();
  expect(metrics).toMatchObject({
    database_up: 1,
    'finished_total{kind=transfer,status=completed}': 1,
    'finished_total{kind=transfer,status=rejected}': 1,
    'finished_total{kind=transfer,status=cancelled}': 0,
    'open{status=pending}': 1,
    'crossings_total{place=confirm}': 1,
    'crossings_total{place=return}': 1,
    'provider_call_seconds_count{provider=bank,call=pay,result=answered}': 1,
    'request_seconds_count{route=/confirm/:id/sign,code=200}': 2,
    'jobs_waiting{job=webhook}': 0,
    oldest_unknown_outcome_seconds: 0,
  });
  expect(Object.keys(metrics).join()).not.toMatch(/auth_|made-up/);
  expect((await fetch(`${sandbox.origin}/metrics`)).status).toBe(404);
});

test('an unknown outcome ages in the metrics, and its log line names the request', async () => {
  const { agent, person } = await newUser(sandbox);
  const returnUrl = await person.passBank((await agent.transfer()).url);
  isBankSilent = true;
  const reqId = (await person.send(returnUrl)).headers.get('x-request-id');
  expect(logLines().find(({ msg }) => msg.includes('outcome is unknown'))).toMatchObject({ reqId });

  sandbox.advanceClock(300);
  const metrics = await scrape();
  sandbox.advanceClock(-300);
  expect(metrics.oldest_unknown_outcome_seconds).toBeGreaterThanOrEqual(300);
  expect(metrics['provider_call_seconds_count{provider=bank,call=pay,result=failed}']).toBeGreaterThan(0);
});

test('seal lag is the age of the first event that waits', async () => {
  await sandbox.core.db.transaction(async (tx) => {
    await tx.execute(sql`select pg_advisory_xact_lock(hashtextextended('countersign sealer', 0))`);
    await (await newUser(sandbox)).agent.transfer();
    sandbox.advanceClock(60);
    expect((await scrape()).seal_lag_seconds).toBeGreaterThanOrEqual(60);
    sandbox.advanceClock(-60);
  });
  await vi.waitUntil(async () => (await scrape()).seal_lag_seconds === 0, { timeout: 30_000, interval: 250 });
});

test('a scrape that cannot read the database says so, and gives no calming zeros', async () => {
  const { db } = sandbox.core;
  await db.execute(sql`alter table hourly_totals rename to away`);
  const metrics = await scrape().finally(() => db.execute(sql`alter table away rename to hourly_totals`));
  expect(metrics.database_up).toBe(0);
  expect(metrics).not.toHaveProperty('oldest_unknown_outcome_seconds');
});

test.each([
  ['/.well-known/oauth-protected-resource', 200],
  ['/mcp', 401],
  ['/nowhere', 404],
])('GET %s is one log line, under the id in its header', async (path, statusCode) => {
  const response = await fetch(`${sandbox.origin}${path}?code=secret`, {
    headers: { 'x-request-id': 'mine' },
  });
  const reqId = response.headers.get('x-request-id');
  const lines = () => logLines().filter((line) => line.reqId === reqId && line.level >= 30);
  await expect.poll(() => lines().some(({ msg }) => msg === 'request answered')).toBe(true);

  expect(reqId).toMatch(/^[0-9a-f-]{36}$/);
  expect(lines()).toMatchObject([
    { req: { method: 'GET', path }, res: { statusCode }, ms: expect.any(Number) },
  ]);
  expect(sandbox.logs.join()).not.toContain('code=secret');
});

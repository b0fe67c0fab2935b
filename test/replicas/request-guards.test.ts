import postgres from 'postgres';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { startCluster, type Cluster } from '../support/cluster.ts';
import { newUser } from '../support/requests.ts';
import { postCall, type Answer } from './call.ts';
import { startWaitingCall } from './waiting.ts';

const PLACES = 4;
const PATIENTLY = { timeout: 12_000, interval: 50 };

let cluster: Cluster;

beforeAll(async () => {
  const settings = { MAX_BUSY_REQUESTS: String(PLACES) };
  cluster = await startCluster({ postgresUrl: process.env.TEST_POSTGRES_URL!, settings });
}, 120_000);
afterAll(() => cluster?.close());

/** Keeps every request that needs this table busy, until `release`. */
async function block(table: string) {
  const sql = postgres(cluster.databaseUrl, { max: 1 });
  onTestFinished(() => sql.end());
  await sql`begin`;
  await sql`lock table ${sql(table)}`;
  return {
    blocked: () => sql`select from pg_locks where relation = ${table}::regclass and not granted`,
    release: () => sql`commit`,
  };
}

test('a burst beyond the places is shed with Retry-After, while probes and returns get through', async () => {
  const [replica] = cluster.replicas;
  const { agent, person } = await newUser(cluster);
  // Asleep, so it takes no place.
  const waiting = await startWaitingCall(replica, agent.token);
  const returnUrl = await person.passBank(waiting.url);
  const cards = await block('cards');

  const answers: Answer[] = [];
  const burst = Array.from({ length: 40 }, async () => {
    answers.push(await postCall(replica.mcpUrl, agent.token, 'list_cards'));
  });
  await expect.poll(() => answers.length, PATIENTLY).toBe(40 - PLACES);

  for (const { status, headers } of [...answers, await person.send(`${replica.url}/account`)]) {
    expect([status, headers.get('retry-after')]).toEqual([503, '1']);
  }
  for (const probe of ['healthz', 'readyz'])
    expect((await fetch(`${replica.url}/${probe}`)).status).toBe(200);
  await person.send(returnUrl.replace(cluster.origin, replica.url));
  expect(await waiting.status).toBe('completed');

  await cards.release();
  await Promise.all(burst);
  expect(answers.filter(({ status }) => status === 200)).toHaveLength(PLACES);
  expect((await postCall(replica.mcpUrl, agent.token, 'list_cards')).status).toBe(200);
});

test('SIGTERM drains: a waiting call returns pending, a return under way pays, and the process exits 0', async () => {
  const [replica] = cluster.replicas;
  const { agent, person } = await newUser(cluster);
  const { id, url } = await agent.transfer();
  const returnUrl = await person.passBank(url);
  const waiting = await startWaitingCall(replica, agent.token);
  const fundings = await block('fundings');
  const returning = person.send(returnUrl.replace(cluster.origin, replica.url));
  await expect.poll(fundings.blocked, PATIENTLY).toHaveLength(1);

  const exitCode = replica.stop('SIGTERM');

  expect(await waiting.status).toBe('pending');
  const readiness = await fetch(`${replica.url}/readyz`);
  expect([readiness.status, await readiness.json()]).toEqual([503, { status: 'draining' }]);
  expect((await postCall(replica.mcpUrl, agent.token, 'list_cards')).status).toBe(503);

  await fundings.release();
  expect((await returning).headers.get('location')).toBe(`/confirm/${id}`);
  expect(await exitCode).toBe(0);
  expect((await agent.read(id)).status).toBe('completed');

  await person.complete(waiting.url);
  expect((await cluster.ledger(id, waiting.id)).payments).toHaveLength(2);
});

import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, expect, onTestFinished, test, vi } from 'vitest';
import { FENCED, serve } from '../banks/server.ts';
import { createHost, fillIn, register } from '../deployment/site.ts';
import { startCommand } from '../support/command.ts';
import { freePorts } from '../support/ports.ts';
import { createDatabase } from '../support/postgres.ts';
import { createIncreaseStandIn } from './stand-in.ts';
import { LIVE_KEY } from './stand-in/api.ts';

vi.setConfig({ testTimeout: 240_000 });
const LIVE = 'https://api.increase.com';
const MISMATCH = 'must both be live, or both be of the sandbox';

const bank = createIncreaseStandIn(() => new Date());
const [host, server, port] = [await createHost(), await serve(bank), await freePorts(1)];
host.atClose(() => server.close());
afterAll(() => host.close());
const [envFile, policyFile] = [join(host.folder, 'countersign.env'), join(host.folder, 'policy.yaml')];
const start = (words: string, settings = {}) =>
  startCommand([...words.split(' '), '--env-file', envFile], { ...settings, ...FENCED });
const countersign = (words: string, settings = {}) => start(words, settings).ended;

const init = await startCommand(['init', host.folder, '--public-url', `http://localhost:${port}`]).ended;
await fillIn(envFile, {
  DATABASE_URL: await createDatabase(process.env.TEST_POSTGRES_URL!),
  ...(await register(host, init.output)).identitySettings,
  ...bank.environment(`${server.origin}/ `),
});
const manual = await readFile(new URL('../../docs/increase.md', import.meta.url), 'utf8');
const entry = /```yaml\n([^`]+)/
  .exec(manual)![1]!
  .replaceAll(/^ {3}/gm, '')
  .replace(/account_\w+/, bank.account.provider_account);
await writeFile(policyFile, `${await readFile(policyFile, 'utf8')}\n${entry}`);
await countersign('migrate');

test('the steps of docs/increase.md lead from init to a rehearsal, and load no other adapter', async () => {
  const doctor = await countersign('doctor');
  expect(doctor.output).toMatch(/ok +provider increase[^]+ok +account main +Increase has it/);
  expect(doctor.output).toContain('fence: loaded [node_modules/increase, providers/increase]');
  expect(server.requests.filter(({ method }) => method !== 'GET')).toEqual([]);

  expect(await countersign('bank rehearse main')).toEqual({
    code: 0,
    output: expect.stringContaining('10 passed, 0 failed and 0 were skipped'),
  });
  expect(bank.books.transfers.map(({ status }) => status)).toEqual(['returned', 'canceled']);
});

test('the server starts while the bank is down', async () => {
  server.setFault(() => 'drop');
  onTestFinished(() => server.setFault(undefined));
  const running = start('serve', { PORT: String(port) });
  host.atClose(() => running.stop());
  await vi.waitFor(() => fetch(`http://localhost:${port}`, { redirect: 'manual' }), {
    timeout: 90_000,
    interval: 200,
  });
  expect((await running.stop()).code).toBe(0);
});

test('a live account is not rehearsed, and nothing is sent', async () => {
  const { code, output } = await countersign('bank rehearse main', {
    INCREASE_API_URL: LIVE,
    INCREASE_API_KEY: 'secret_key_1',
  });
  expect([code, output]).toEqual([1, expect.stringContaining('is not at a bank’s sandbox')]);
  expect(output.match(/fence: \w+/g)).toEqual(['fence: loaded']);
});

test.each([
  ['a sandbox key at the live address', { INCREASE_API_URL: LIVE, INCREASE_API_KEY: 'sandbox_key_1' }],
  ['a live key at the sandbox', { INCREASE_API_KEY: 'secret_key_1' }],
  ['a key that only Increase knows to be live', { INCREASE_API_KEY: LIVE_KEY }],
])('the server does not start with %s', async (_, settings) => {
  const { code, output } = await countersign('serve', { ...settings, PORT: String(port) });
  expect([code, output]).toEqual([1, expect.stringContaining(MISMATCH)]);
  expect(output.match(/fence: \w+/g)).toEqual(['fence: loaded']);
});

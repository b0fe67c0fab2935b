import { expect, test } from 'vitest';
import { loadSettings } from '../../src/config/load.ts';
import type { ProviderState } from '../../src/providers/contract.ts';
import { createIncrease } from '../../src/providers/increase/adapter.ts';
import { rehearse } from '../../src/providers/rehearsal.ts';
import { openDirect, soon } from './direct.ts';
import { LIVE_KEY } from './stand-in/api.ts';
import { errorAnswer } from './stand-in/errors.ts';

const [LIVE, SANDBOX] = ['https://api.increase.com', 'https://sandbox.increase.com'];
const MISMATCH = 'must both be live, or both be of the sandbox';
const NO_STATE = {} as ProviderState;

/** Reading the settings contacts nobody. */
const problemsWith = (url: string, key: string, secret = 'sixteen characters') =>
  loadSettings(
    { INCREASE_API_URL: url, INCREASE_API_KEY: key, INCREASE_WEBHOOK_SECRET: secret },
    { needsProvider: true },
  ).then(String, ({ message }: Error) => message);

test.each([
  [LIVE, 'sandbox_key_91', MISMATCH],
  ['https://API.increase.com/', 'sandbox_key_91', MISMATCH],
  [SANDBOX, 'secret_key_91', MISMATCH],
  ['http://127.0.0.1:4010', 'secret_key_91', MISMATCH],
  ['https://sandbox.increase.com.example', 'key_91', 'INCREASE_API_URL must be'],
  [`${LIVE}/v1`, 'key_91', 'INCREASE_API_URL must be'],
  ['increase', 'key_91', 'INCREASE_API_URL must be'],
  ['', 'key_91', 'INCREASE_API_URL is not set'],
  [LIVE, 'Bearer key_91', 'INCREASE_API_KEY must be'],
])('%s with %s is refused', async (url, key, problem) => {
  const problems = await problemsWith(url, key);
  expect(problems).toContain(problem);
  expect(problems).not.toContain(key);
});

test('Increase alone is enough, with any key that does not say otherwise, and a secret for webhooks', async () => {
  for (const [url, key] of [
    [LIVE, 'secret_key_1'],
    [`${SANDBOX}/`, 'sandbox_key_1'],
    [LIVE, 'key_1'],
  ] as const)
    expect(await problemsWith(url, key)).not.toMatch(/INCREASE|provider/);
  expect(await problemsWith(LIVE, 'key_1', '')).toContain('INCREASE_WEBHOOK_SECRET is not set');
});

test('a key that Increase says is of the other environment keeps the server from starting', async () => {
  const { rail, server } = await openDirect({}, LIVE_KEY);
  await expect(rail.open!(NO_STATE)).rejects.toThrow(MISMATCH);
  server.setFault(() => errorAnswer('invalid_api_key_error', null, { reason: 'wrong_environment' }));
  await expect(rail.open!(NO_STATE)).rejects.toThrow(MISMATCH);
});

test('an outage or a revoked key does not, and fails the check', async () => {
  const { rail, server } = await openDirect({}, 'sandbox_key_revoked');
  await expect(rail.check!(soon())).rejects.toThrow(
    /: Increase does not accept the API key \(no_credential\)$/,
  );
  for (const fault of [undefined, () => 'drop' as const, () => errorAnswer('internal_server_error')]) {
    server.setFault(fault);
    await expect(rail.open!(NO_STATE)).resolves.toBeUndefined();
  }
});

test('only the sandbox has a rehearsal', () => {
  const at = (url: string) => createIncrease({ url, apiKey: 'key', webhookSecret: 'secret' }).rehearsal;
  expect([Boolean(at(LIVE)), Boolean(at(SANDBOX))]).toEqual([false, true]);
});

test.each([
  ['rtp', 8],
  ['wire', 10],
])('the rehearsal by %s holds in %i steps', async (method, steps) => {
  const { rail, from, time } = await openDirect({ method });
  time.now = new Date();
  const account = { source: from, currencies: new Map([['USD', {}]]) } as never;
  const verdicts = [];
  for await (const { verdict } of rehearse({ rail, rehearsal: rail.rehearsal!, account, deadline: soon }))
    if (verdict !== 'skipped') verdicts.push(verdict);
  expect(verdicts).toEqual(Array(steps).fill('passed'));
});

test.each([
  [{}, /^$/],
  [{ provider_account: undefined }, /provider_account/],
  [{ provider_account: 'account_number_v18nkfqm6afpsrvy82b2' }, /provider_account/],
  [{ method: 'swift' }, /ach, rtp, wire/],
  [{ iban: 'DE89370400440532013000' }, /iban/],
])('an account with %o: %s', async (changes, problem) => {
  const { rail, from } = await openDirect(changes);
  expect(rail.problemWith!(from) ?? '').toMatch(problem);
});

test('the account’s check finds a wrong number, a missing one and a closed account, and changes nothing', async () => {
  const { rail, from, books, server } = await openDirect();
  const check = (changes: object) => rail.checkAccount!({ ...from, ...changes }, ['USD'], soon());
  const account = { country: 'US', bank_code: '101050001', number: '555000002' };
  await check({ account });
  await expect(check({ account: { ...account, number: '1' } })).rejects.toThrow(
    'not an active Account Number',
  );
  for (const number of books.numbers) number.status = 'disabled';
  await check({});
  await expect(check({ method: 'rtp' })).rejects.toThrow('need an active Account Number');
  books.account.status = 'closed';
  await expect(check({})).rejects.toThrow('not open');
  expect(server.requests.filter(({ method }) => method !== 'GET')).toEqual([]);
});

test('a Real-Time Payment goes from the policy’s Account Number, or else from the oldest that is active', async () => {
  const { books, from, taken, pay, newOrder } = await openDirect({ method: 'rtp' });
  books.numbers[0]!.status = 'canceled';
  const account = { country: 'US', bank_code: '101050001', number: '555000003' };
  const sent = [await taken(), await taken({ from: { ...from, account } })];
  expect(sent.map(({ transfer }) => transfer.source_account_number_id)).toEqual(
    [1, 3].map((at) => books.numbers[at]!.id),
  );
  books.numbers.length = 0;
  expect(await pay(newOrder())).toEqual({ state: 'not_taken' });
});

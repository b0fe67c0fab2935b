import { afterAll, beforeAll, expect, test } from 'vitest';
import { eventsOf } from '../../src/audit/events.ts';
import { canonicalDigest } from '../../src/values/digest.ts';
import { readAuthorization } from '../../src/authorizations/store.ts';
import { visitBank } from '../support/bank-visit.ts';
import { newUser } from '../support/requests.ts';
import { startTestSandbox, type TestSandbox } from '../support/sandbox.ts';

const NOTHING = { payments: [], grants: [] };
let sandbox: TestSandbox;
const begun: string[] = [];

beforeAll(async () => {
  sandbox = await startTestSandbox({
    adjust: (settings) => ({
      ...settings,
      providers: settings.providers.map((provider) => ({
        ...provider,
        begin: (order, ...rest) => (begun.push(order.authorizationId), provider.begin(order, ...rest)),
      })),
    }),
  });
});
afterAll(() => sandbox.close());

async function waiting() {
  const user = await newUser(sandbox);
  const record = await user.agent.transfer();
  await user.person.arrive(record.url);
  return { ...user, ...record };
}

test('the challenge is the digest of purpose, nonce and terms, and the whole assertion is kept', async () => {
  const { person, id, url } = await waiting();
  const answer = await person.answer(url);
  await person.post(`${url}/sign`, answer);

  const { terms } = (await readAuthorization(sandbox.core.db, id))!;
  const { clientDataJSON, authenticatorData, signature } = answer.credential.response;
  expect(JSON.parse(Buffer.from(clientDataJSON, 'base64url').toString()).challenge).toBe(
    canonicalDigest({ purpose: 'authorize', nonce: answer.nonce, terms }).toString('base64url'),
  );
  const [signed] = await eventsOf(sandbox.core.db, id, 'signed');
  expect(signed?.data.confirmation).toMatchObject({
    client_data_json: clientDataJSON,
    authenticator_data: authenticatorData,
    signature,
  });
  expect(begun).toContain(id);
});

test.each([
  ['from a frame', { crossOrigin: true }],
  ['with a bad signature', { badSignature: true }],
])('an assertion %s is refused before the provider hears of the record', async (_name, tampering) => {
  const { person, id, url } = await waiting();
  const refused = await person.post(`${url}/sign`, await person.answer(url, tampering));
  expect(refused.json.code).toBe('invalid_assertion');
  expect(begun).not.toContain(id);
});

test('a challenge is spent by a failed answer', async () => {
  const { person, url } = await waiting();
  const { nonce, options } = (await person.post(`${url}/challenge`)).json;
  await person.post(`${url}/sign`, {
    nonce,
    credential: person.passkey.assert(options, { badSignature: true }),
  });
  const again = await person.post(`${url}/sign`, { nonce, credential: person.passkey.assert(options) });
  expect(again.json.code).toBe('stale_challenge');
});

test('a challenge holds only in the stage that issued it, and only for its lifetime', async () => {
  const { person, url } = await waiting();
  const early = await person.answer(url);
  await person.confirm(url);
  expect((await person.post(`${url}/sign`, early)).json.code).toBe('stale_challenge');

  const slow = await person.answer(url);
  sandbox.advanceClock(301);
  const late = await person.post(`${url}/sign`, slow);
  sandbox.advanceClock(-301);
  expect(late.json.code).toBe('stale_challenge');
});

test('the fifth failed assertion ends the record', async () => {
  const { agent, person, id, url } = await waiting();
  const statuses = [];
  for (let time = 0; time < 5; time++) {
    await person.post(`${url}/sign`, await person.answer(url, { badSignature: true }));
    statuses.push((await agent.read(id)).status);
  }
  expect(statuses).toEqual(['pending', 'pending', 'pending', 'pending', 'rejected']);
  expect((await person.post(`${url}/challenge`)).json.code).toBe('moved_on');
});

test('an anonymous GET or HEAD changes nothing, and reads the same for any id', async () => {
  const { id, url } = await waiting();
  for (const method of ['GET', 'HEAD']) {
    for (const target of [url, url.replace(/.{4}$/, '0000')]) {
      const response = await fetch(target, { method, redirect: 'manual' });
      expect(response.headers.get('location')).toContain(sandbox.identityUrl);
      expect(await response.text()).toBe('');
    }
  }
  expect((await eventsOf(sandbox.core.db, id)).map(({ type }) => type)).toEqual(['requested']);
});

test('another account can neither sign nor decline, and is audited once', async () => {
  const { agent, id, url } = await waiting();
  const { person: bob } = await newUser(sandbox, 'bob');
  await bob.arrive();
  for (const step of ['challenge', 'sign', 'decline']) {
    expect((await bob.post(`${url}/${step}`)).json.code).toBe('wrong_account');
  }
  expect(await eventsOf(sandbox.core.db, id, 'stranger_visit')).toHaveLength(1);
  expect((await agent.read(id)).status).toBe('pending');
});

test.each([
  ['another issuer', (url: string) => url.replace(/iss=[^&]+/, 'iss=https%3A%2F%2Fother.example')],
  ['another provider’s address', (url: string) => url.replace('/return/bank', '/return/other')],
])('a return that names %s is rejected', async (_name, change) => {
  const { agent, person, id, url } = await waiting();
  await person.open(change(await person.passBank(url)));
  expect(await agent.read(id)).toMatchObject({ status: 'rejected', reason: 'foreign_return' });
  expect(await sandbox.ledger(id)).toEqual(NOTHING);
});

test('a HEAD on the return consumes nothing', async () => {
  const { person, id, url } = await waiting();
  const returnUrl = await person.passBank(url);
  await fetch(returnUrl, { method: 'HEAD', redirect: 'manual' });
  await person.open(returnUrl);
  expect((await sandbox.ledger(id)).payments).toHaveLength(1);
});

test('a wider grant than was signed is refused and revoked', async () => {
  const { agent, person } = await newUser(sandbox);
  const { id, url } = await agent.cardLink();
  await sandbox.fault({ next_grant: 'wider' });
  await person.complete(url);
  expect(await agent.read(id)).toMatchObject({ status: 'rejected', reason: 'grant_mismatch' });
  expect((await sandbox.ledger(id)).grants).toMatchObject([{ revoked: true }]);
  expect(await agent.cards()).toEqual([]);
});

test('confirming keeps the sign-in alive as long as the attempt', async () => {
  const { account, agent, person } = await newUser(sandbox);
  await person.arrive();
  sandbox.advanceClock(3500);
  const { id, url } = await agent.transfer();
  const returnUrl = await visitBank(await person.confirm(url), { account });
  sandbox.advanceClock(300);
  await person.open(returnUrl);
  const { payments } = await sandbox.ledger(id);
  sandbox.advanceClock(-3800);
  expect(payments).toHaveLength(1);
});

test.each([
  ['different account', { payee: { name: 'ACME supplies gmbh', iban: 'GB82WEST12345698765432' } }],
  ['different alphabets', { payee: { name: 'P\u0430ypal', iban: 'GB82WEST12345698765432' } }],
])('the page warns of a name with a %s', async (words, args) => {
  const { agent, person, url } = await waiting();
  expect((await person.open(url)).text).not.toContain(words);
  expect((await person.open((await agent.transfer(args)).url)).text).toContain(words);
});

test('the page knows a payee from an earlier payment, and says when a payment repeats one', async () => {
  const { agent, person } = await newUser(sandbox);
  const payee = { name: 'Juniper Design', iban: 'GB82WEST12345698765432' };
  const first = await agent.transfer({ payee });
  await person.complete(first.url);

  const repeat = await person.open((await agent.transfer({ payee, repeat_of: first.id })).url);
  expect(repeat.text).toContain('repeats a payment');
  expect(repeat.text).not.toContain('different account');
  const moved = await agent.transfer({ payee: { ...payee, iban: 'NL91ABNA0417164300' } });
  expect((await person.open(moved.url)).text).toContain('different account');
});

test('a second invoice for the same amount and account is flagged, and a placeholder is no invoice', async () => {
  const { agent, person } = await waiting();
  const invoiceFor = async (amount: string) => (await agent.transfer({ amount })).url;
  expect((await person.open(await invoiceFor('77.01'))).text).not.toContain('different invoice');
  expect((await person.open(await invoiceFor('77.01'))).text).toContain('different invoice');

  const { id } = await agent.transfer({ amount: '3', external_id: 'N/A' });
  expect((await agent.read(id)).external_id).toBeUndefined();
});

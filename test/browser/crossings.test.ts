import type { Browser, Page } from 'playwright-core';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { button, checkPage, heading, leaveBy, openProfile, press, type Profile } from '../support/browser.ts';
import { launchChromium } from '../support/chromium.ts';
import { agentFor } from '../support/requests.ts';
import { newAccount, startTestSandbox, type TestSandbox } from '../support/sandbox.ts';
import { watchSecrets } from '../support/secrets.ts';

const NOTHING = { payments: [], grants: [] };
const secrets = watchSecrets();
let browser: Browser;
let sandbox: TestSandbox;
let alice: Profile;
let bob: Profile;
let agent: Awaited<ReturnType<typeof agentFor>>;

beforeAll(async () => {
  [browser, sandbox] = await Promise.all([launchChromium(), startTestSandbox()]);
});
afterAll(async () => {
  await browser.close();
  await sandbox.close();
});
beforeEach(async () => {
  [alice, bob] = [
    await openProfile(browser, newAccount('alice')),
    await openProfile(browser, newAccount('bob')),
  ];
  for (const { context } of [alice, bob]) secrets.watch(context);
  agent = await agentFor(sandbox, alice.account, { traffic: secrets.traffic });
  secrets.add(agent.token);
});
afterEach(async () => {
  expect([...alice.violations, ...bob.violations]).toEqual([]);
  await secrets.expectNoneIn(sandbox);
  await Promise.all([alice.context.close(), bob.context.close()]);
});

/** Everything that the bank holds in either person's name. */
async function held() {
  const { payments, grants } = await sandbox.ledger();
  const ours = (account: string) => account === alice.account || account === bob.account;
  return {
    payments: payments.filter(({ payer }) => ours(payer)),
    grants: grants.filter(({ account }) => ours(account)),
  };
}

async function urlRequested(page: Page, pattern: RegExp, action: () => Promise<void>): Promise<string> {
  const [request] = await Promise.all([page.waitForRequest(pattern), action()]);
  return request.url();
}

function confirmAndKeepBankLink(page: Page): Promise<string> {
  return urlRequested(page, /request_uri=/, () => press(page, 'Confirm with passkey'));
}

async function failedConfirmation(page: Page): Promise<string> {
  await button(page, 'Confirm with passkey').click();
  return page.locator('[role=alert]:not(:empty)').innerText();
}

describe.each(['transfer', 'cardLink'] as const)('a %s', (kind) => {
  test('is refused to another account, a changed subject, a reused callback and after expiry, then succeeds once', async () => {
    const first = await agent[kind]();
    await bob.page.goto(first.url);
    await bob.signIn();
    expect(await heading(bob.page)).toBe('This request belongs to another account');
    for (const hidden of [alice.account, '12.50', 'Acme', 'DE89'])
      expect(await bob.page.content()).not.toContain(hidden);
    await checkPage(bob.page, 'wrong-account');

    const claims = ['sub', 'subject', 'user', 'login_hint']
      .map((name) => `${name}=${alice.account}`)
      .join('&');
    expect((await bob.page.goto(`${first.url}?${claims}`))?.status()).toBe(403);
    expect(await held()).toEqual(NOTHING);

    await alice.arrive(first.url);
    expect(await alice.page.locator('main').innerText()).toContain('another account opened this link');
    await checkPage(alice.page, 'confirm-after-stranger');
    await press(alice.page, 'Confirm with passkey');
    const denial = await urlRequested(alice.page, /\/return\//, () => press(alice.page, 'Deny'));
    expect(await heading(alice.page)).toBe('Denied at the provider');
    await bob.page.goto(denial);
    expect(await heading(bob.page)).toContain('already used');
    await checkPage(bob.page, 'return-spent');

    const late = await agent[kind]();
    await alice.page.goto(late.url);
    await press(alice.page, 'Confirm with passkey');
    sandbox.advanceClock(601);
    await alice.approveAtBank();
    sandbox.advanceClock(-601);
    expect(await heading(alice.page)).toBe('This request has expired');
    await checkPage(alice.page, 'expired');
    expect(await held()).toEqual(NOTHING);

    const real = await agent[kind]();
    await alice.page.goto(real.url);
    await press(alice.page, 'Confirm with passkey');
    const callback = await urlRequested(alice.page, /\/return\//, () => alice.approveAtBank());
    await alice.page.goto(callback);
    expect(await alice.page.locator('main').innerText()).toContain('changed nothing');
    await bob.page.goto(callback);

    const { payments, grants } = await held();
    expect([...payments, ...grants]).toMatchObject([{ authorization_id: real.id }]);
    expect((await agent.read(real.id)).status).toBe('completed');
  });

  test('whose bank link is forwarded is rejected, and the code is worthless to the initiator too', async () => {
    const { id, url } = await agent[kind]();
    await alice.arrive(url);
    const bankLink = await confirmAndKeepBankLink(alice.page);

    await bob.page.goto(bankLink);
    const callback = await urlRequested(bob.page, /\/return\//, () => bob.approveAtBank());
    expect(bob.page.url()).toBe(`${sandbox.origin}/returned/elsewhere`);
    expect(await bob.page.locator('main').innerText()).toContain('no money moved');
    await checkPage(bob.page, 'return-elsewhere');

    await alice.page.goto(callback);
    expect(await heading(alice.page)).toBe('Stopped for your safety');
    await checkPage(alice.page, 'rejected');
    expect(await agent.read(id)).toMatchObject({ status: 'rejected', reason: 'returned_in_other_browser' });
    expect(await held()).toEqual(NOTHING);
  });
});

test('another user’s passkey signs nothing, even when the page is made to ask for it', async () => {
  await bob.arrive(`${sandbox.origin}/account`);
  const { id, url } = await agent.transfer();
  await alice.arrive(url);
  const [bobs] = await bob.device().credentials();
  await alice.useTab(alice.page, Promise.resolve([bobs!]));
  await alice.page.route('**/challenge', async (route) => {
    const prompt = await (await route.fetch()).json();
    await route.fulfill({ json: { ...prompt, options: { ...prompt.options, allowCredentials: [] } } });
  });

  expect(await failedConfirmation(alice.page)).toContain('does not belong to this account');
  await checkPage(alice.page, 'confirm-problem');
  expect((await agent.read(id)).status).toBe('pending');
  expect(await held()).toEqual(NOTHING);
});

test('an assertion made for other terms signs nothing', async () => {
  const [small, large] = [await agent.transfer({ amount: '1' }), await agent.transfer({ amount: '900' })];
  await alice.arrive(large.url);
  // The nonce is the right one, so only the signed terms differ.
  await alice.page.route('**/challenge', async (route) => {
    const { nonce } = await (await route.fetch()).json();
    const { options } = await (await route.fetch({ url: `${small.url}/challenge` })).json();
    await route.fulfill({ json: { nonce, options } });
  });

  expect(await failedConfirmation(alice.page)).toContain('could not be verified');
  expect([(await agent.read(small.id)).status, (await agent.read(large.id)).status]).toEqual([
    'pending',
    'pending',
  ]);
  expect(await held()).toEqual(NOTHING);
});

test('a dismissed prompt is no failed assertion, however often', async () => {
  const { id, url } = await agent.transfer();
  await alice.arrive(url);
  const own = await alice.device().credentials();
  await alice.useTab(alice.page, Promise.resolve([]));
  for (let time = 0; time < 6; time++)
    expect(await failedConfirmation(alice.page)).toContain('Nothing was confirmed');

  await alice.useTab(alice.page, Promise.resolve(own));
  await press(alice.page, 'Confirm with passkey');
  await alice.approveAtBank();
  expect((await held()).payments).toMatchObject([{ authorization_id: id }]);
});

test('after Back, a new assertion replaces the attempt and pays once', async () => {
  const { id, url } = await agent.transfer();
  await alice.arrive(url);
  await press(alice.page, 'Confirm with passkey');
  await alice.page.goBack();
  await alice.page.getByText('Confirming again replaces that visit').waitFor();
  await press(alice.page, 'Confirm with passkey');
  await alice.approveAtBank();
  expect((await held()).payments).toMatchObject([{ authorization_id: id }]);
});

test('a second tab replaces the first tab’s attempt, whose return then changes nothing', async () => {
  const { id, url } = await agent.transfer();
  await alice.arrive(url);
  await press(alice.page, 'Confirm with passkey');
  const second = await alice.newTab();
  await second.goto(url);
  await press(second, 'Confirm with passkey');

  await alice.approveAtBank(alice.page);
  expect(await alice.page.locator('main').innerText()).toContain('changed nothing');
  expect(await held()).toEqual(NOTHING);
  await alice.approveAtBank(second);
  expect((await held()).payments).toMatchObject([{ authorization_id: id }]);

  await alice.page.bringToFront();
  await alice.page.getByRole('heading', { name: 'Payment sent' }).waitFor();
});

test('two payments go side by side in one browser, and the result leads on to the other', async () => {
  const [one, two] = [await agent.transfer({ amount: '1' }), await agent.transfer({ amount: '2' })];
  await alice.arrive(one.url);
  await press(alice.page, 'Confirm with passkey');
  const second = await alice.newTab();
  await second.goto(two.url);
  await press(second, 'Confirm with passkey');

  await alice.approveAtBank(alice.page);
  expect(await alice.page.getByRole('link', { name: /^Next/ }).getAttribute('href')).toBe(
    `/confirm/${two.id}`,
  );
  await alice.approveAtBank(second);
  expect((await held()).payments).toMatchObject([
    { authorization_id: one.id, amount: '1.00' },
    { authorization_id: two.id, amount: '2.00' },
  ]);
});

test('the wrong account can switch to the right one, and decline', async () => {
  const payee = { name: 'شركة النور <b>', iban: 'GB82WEST12345698765432' };
  const { id, url } = await agent.transfer({
    amount: '1.250',
    currency: 'KWD',
    payee,
    reference: '<img src=x onerror=alert(1)>',
  });
  await alice.page.goto(url);
  await alice.signIn(alice.page, bob.account);
  await leaveBy(alice.page.getByRole('link', { name: 'Switch account' }));
  await alice.signIn();

  expect(await alice.page.locator('.payee bdi').innerText()).toBe(payee.name);
  expect(await alice.page.locator('.facts').innerText()).toContain('<img src=x onerror=alert(1)>');
  expect(await alice.page.locator('.facts').innerText()).toContain('1 KWD and 250 thousandths');
  await checkPage(alice.page, 'confirm-hostile-text');
  await press(alice.page, 'Decline');
  await checkPage(alice.page, 'declined');
  expect(await agent.read(id)).toMatchObject({ status: 'declined', reason: 'declined_by_person' });
});

test('a passkey is added with an existing one, and then that one is removed', async () => {
  const { id, url } = await agent.transfer();
  const { page } = alice;
  await alice.arrive(`${sandbox.origin}/account`);
  await press(page, 'Add a passkey');
  await page.getByLabel('Name of the new passkey').fill('Phone');
  await checkPage(page, 'account-adding');
  await alice.useTab(page, Promise.resolve([]));
  await press(page, 'Create a passkey');
  await press(page, 'Remove Chrome on Linux');
  expect(await page.locator('section:has(h2:text("Passkeys")) li').allInnerTexts()).toEqual([
    expect.stringContaining('Phone'),
  ]);

  await sandbox.fault({ next_payment: 'error_after' });
  await page.goto(url);
  await press(page, 'Confirm with passkey');
  await alice.approveAtBank();
  expect(await page.locator('main').innerText()).toContain('Don’t start it again');
  await page.getByRole('heading', { name: 'Payment sent' }).waitFor();
  expect((await held()).payments).toMatchObject([{ authorization_id: id }]);
});

import type { Browser } from 'playwright-core';
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { connectAgent } from '../support/agent.ts';
import { button, checkPage, heading, openProfile, press, type Profile } from '../support/browser.ts';
import { launchChromium } from '../support/chromium.ts';
import { agentFor, transferArguments } from '../support/requests.ts';
import { newAccount, startTestSandbox, type TestSandbox } from '../support/sandbox.ts';
import { watchSecrets } from '../support/secrets.ts';

let browser: Browser;
beforeAll(async () => void (browser = await launchChromium()));
afterAll(() => browser.close());

describe.each(['postgres', 'pglite'] as const)('on %s', (database) => {
  let sandbox: TestSandbox;
  let alice: Profile;
  const secrets = watchSecrets();

  beforeAll(async () => void (sandbox = await startTestSandbox({ database })));
  afterAll(() => sandbox.close());
  afterEach(async () => {
    expect(alice.violations).toEqual([]);
    await secrets.expectNoneIn(sandbox);
    await alice.context.close();
  });

  async function newAlice() {
    alice = await openProfile(browser, newAccount('alice'));
    secrets.watch(alice.context);
    const agent = await agentFor(sandbox, alice.account, { traffic: secrets.traffic });
    secrets.add(agent.token);
    return agent;
  }

  test('a first-time user pays while the agent waits', async () => {
    const { token } = await newAlice();
    const { page } = alice;
    const { promise: link, resolve: onLink } = Promise.withResolvers<string>();
    const agent = await connectAgent({
      mcpUrl: sandbox.mcpUrl,
      token,
      delivery: 'input_required',
      traffic: secrets.traffic,
      onLink: (url) => (onLink(url), 'accept'),
    });
    const payee = { name: 'Müller & Söhne', iban: 'de89 3704 0044 0532 0130 00' };
    const call = agent.call(
      'request_transfer',
      transferArguments({ amount: '850,00', payee, reference: 'Oak desks' }),
    );

    await page.goto(await link);
    await checkPage(page, 'identity-provider');
    await alice.signIn();
    await checkPage(page, 'confirm-first-time');
    await press(page, 'Create a passkey');
    expect(page.url()).toBe(await link);
    const shown = await page.locator('main').innerText();
    for (const part of [
      '850.00',
      'Müller & Söhne',
      'DE89 3704 0044 0532 0130 00',
      'Oak desks',
      'sandbox-agent',
      'Time left',
    ]) {
      expect(shown.replaceAll('\u00a0', ' ')).toContain(part);
    }
    await checkPage(page, 'confirm');
    await page.getByText('Continue on your phone').click();
    await expect
      .poll(() => page.evaluate('document.querySelector(".phone img").naturalWidth'))
      .toBeGreaterThan(0);
    await checkPage(page, 'confirm-qr');

    await press(page, 'Confirm with passkey');
    await checkPage(page, 'bank');
    expect((await sandbox.ledger()).payments).toEqual([]);
    await alice.approveAtBank();
    expect(await heading(page)).toBe('Payment sent');
    expect(page.url()).toBe(await link);
    await checkPage(page, 'paid');

    const { record } = await call;
    expect(record).toMatchObject({ status: 'completed', amount: '850.00' });
    expect(agent.prompts).toHaveLength(1);
    expect((await sandbox.ledger()).payments).toEqual([
      { authorization_id: record.id, payer: alice.account, amount: '850.00', currency: 'EUR' },
    ]);
  });

  test('a card is linked, charged with its own assertion, and unlinked', async () => {
    const agent = await newAlice();
    const { page } = alice;
    const link = await agent.cardLink({ label: 'Company card' });
    await alice.arrive(link.url);
    await checkPage(page, 'confirm-card');
    await press(page, 'Confirm with passkey');
    await checkPage(page, 'bank-card');
    await alice.approveAtBank();
    expect(await heading(page)).toBe('Card linked');
    await checkPage(page, 'card-linked');
    const { card } = await agent.read(link.id);
    expect(card).toMatchObject({ last4: '4242' });

    const charge = await agent.transfer({ card_id: card.id });
    await page.goto(charge.url);
    expect((await sandbox.ledger(charge.id)).payments).toEqual([]);
    await press(page, 'Confirm with passkey');
    expect(await heading(page)).toBe('Payment sent');
    expect((await sandbox.ledger(charge.id)).payments).toMatchObject([
      { payer: alice.account, amount: '12.50' },
    ]);

    const waiting = await agent.transfer({ card_id: card.id, amount: '40' });
    await page.goto(`${sandbox.origin}/account`);
    await checkPage(page, 'account');
    await press(page, 'Unlink Visa ending in 4242');
    expect(await agent.cards()).toHaveLength(1);
    await press(page, 'Unlink Visa ending in 4242');
    expect((await sandbox.ledger(link.id)).grants).toMatchObject([{ account: alice.account, revoked: true }]);
    expect(await agent.cards()).toEqual([]);
    expect(await agent.read(waiting.id)).toMatchObject({ status: 'cancelled', reason: 'card_unlinked' });
  });

  test('the playground leads from a request to a payment, and a second account is refused', async () => {
    await newAlice();
    const { page, context } = alice;
    await page.goto(sandbox.playgroundUrl);
    await page.getByLabel('Account').fill(alice.account);
    await button(page, 'Request payment').click();
    const url = await page.locator('code.link').innerText();
    await checkPage(page, 'playground');

    const opened = context.waitForEvent('page');
    await button(page, 'Open link').click();
    const tab = await alice.useTab(await opened);
    await alice.signIn(tab);
    await press(tab, 'Create a passkey');
    await press(tab, 'Confirm with passkey');
    await alice.approveAtBank(tab);
    await page.bringToFront();
    await page.locator('[data-status=completed]').waitFor();
    expect((await sandbox.ledger(url.split('/').at(-1)!)).payments).toHaveLength(1);

    await press(tab, 'Sign out');
    await checkPage(tab, 'signed-out');
    await tab.goto(url);
    await alice.signIn(tab, newAccount('bob'));
    expect(await heading(tab)).toBe('This request belongs to another account');
  });
});

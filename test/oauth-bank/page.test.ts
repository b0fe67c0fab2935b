import { once } from 'node:events';
import { createServer } from 'node:http';
import axe from 'axe-core';
import type { BrowserContext, Page } from 'playwright-core';
import { afterAll, expect, test } from 'vitest';
import type { Order } from '../../src/providers/contract.ts';
import { launchChromium } from '../support/chromium.ts';
import { cardLink, openBank, soon, transfer } from './harness.ts';

const bank = await openBank();
const browser = await launchChromium();
const returnPage = createServer((_request, response) => response.end('Back'));
await once(returnPage.listen(Number(new URL(bank.returnUrl).port), '127.0.0.1'), 'listening');
afterAll(async () => {
  await browser.close();
  returnPage.close();
});

async function open(context: BrowserContext, order: Order) {
  const attempt = await bank.begin(order);
  const page = await context.newPage();
  await page.goto(attempt.url);

  async function press(name: 'Approve' | 'Deny') {
    await page.getByRole('button', { name }).click();
    await page.waitForURL(`${bank.returnUrl}?*`);
    return { ...attempt, query: new URL(page.url()).searchParams };
  }
  return { page, press };
}

async function violations(page: Page): Promise<string[]> {
  await page.waitForLoadState();
  await page.evaluate(axe.source);
  return page.evaluate<string[]>('axe.run().then(({ violations }) => violations.map(({ id }) => id))');
}

test('visits side by side in one browser keep their own terms and accounts', async () => {
  const context = await browser.newContext();
  const [first, second] = [transfer(), transfer({ money: { minor: 100n, currency: 'JPY' } })];
  const visits = [
    { order: second, account: 'bob', ...(await open(context, second)) },
    { order: first, account: 'alice', ...(await open(context, first)) },
  ];

  for (const { order, account, page, press } of visits) {
    await page.getByLabel('Account').fill(account);
    const redemption = await bank.adapter.redeem(order, await press('Approve'), soon());
    const token = 'token' in redemption ? redemption.token : '';
    await bank.adapter.pay(order, { source: 'grant', token }, soon());
    expect((await bank.books(order)).payments).toMatchObject([{ payer: account }]);
  }

  const third = await open(context, transfer());
  expect(await third.page.getByLabel('Account').inputValue()).toBe('alice');
  expect(bank.adapter.readReturn((await third.press('Deny')).query)).toBe('denied');
  for (const { name } of await context.cookies()) expect(name).toMatch(/^bank_/);
  expect(await context.cookies(`${bank.settings.issuer}/auth`)).toEqual([]);
});

test('the terms are shown as text', async () => {
  const payee = { name: '<b>Acme</b>', iban: 'DE89370400440532013000' };
  const { page } = await open(await browser.newContext(), transfer({ payee, reference: '"><img src=x>' }));
  const shown = await page.getByRole('main').innerText();
  for (const text of ['12.50 EUR', '<b>Acme</b>', 'DE89 3704 0044 0532 0130 00', '"><img src=x>']) {
    expect(shown).toContain(text);
  }
});

test('a blank account and a bad card number are asked for again, and the number is not repeated', async () => {
  const link = cardLink();
  const { page, press } = await open(await browser.newContext(), link);
  const approve = page.getByRole('button', { name: 'Approve' });
  await page.getByLabel('Account').fill('  ');
  await approve.click();
  expect(await page.getByRole('alert').innerText()).toContain('Enter a name');

  await page.getByLabel('Account').fill('alice');
  await page.getByLabel('Card number').fill('4111 1111 1111 1112');
  await approve.click();
  await page.getByText('not a valid number').waitFor();
  expect(await page.content()).not.toContain('1112');
  expect(await violations(page)).toEqual([]);

  const redemption = await bank.adapter.redeem(link, await press('Approve'), soon());
  expect(redemption).toMatchObject({ card: { brand: 'visa', last4: '4242' } });
});

test("a visit's page shows nothing to another browser, which Countersign is left to judge", async () => {
  const order = transfer();
  const { page } = await open(await browser.newContext(), order);
  const other = await browser.newPage();
  await other.goto(page.url());
  expect(other.url()).toBe(new URL(`/confirm/${order.authorizationId}`, bank.returnUrl).href);
});

test('an address that the bank does not know leads to the list of payments, and claims nothing', async () => {
  const page = await browser.newPage();
  for (const [path, status] of Object.entries({ '/consent/unknown': 400, '/auth/unknown': 400, '/': 404 })) {
    expect((await page.goto(bank.settings.issuer + path))?.status()).toBe(status);
    const shown = await page.getByRole('main').innerText();
    expect(shown).toContain('it may have been made');
    expect(shown).not.toMatch(/no money|try again|did not work/i);
    expect(await page.getByRole('link').getAttribute('href')).toBe(new URL('/account', bank.returnUrl).href);
    expect(await violations(page)).toEqual([]);
  }
});

test.each(['light', 'dark'] as const)('axe finds no violation in %s', async (colorScheme) => {
  const context = await browser.newContext({ colorScheme });
  for (const order of [transfer(), cardLink()]) {
    expect(await violations((await open(context, order)).page)).toEqual([]);
  }
});

import type { Page } from 'playwright-core';
import { afterAll, afterEach, describe, expect, test } from 'vitest';
import {
  button,
  checkPage,
  heading,
  leaveBy,
  openProfile,
  press,
  shows,
  type Profile,
} from '../support/browser.ts';
import { launchChromium } from '../support/chromium.ts';
import { agentFor, newPayee } from '../support/requests.ts';
import { newAccount, startTestSandbox } from '../support/sandbox.ts';

const browser = await launchChromium();
const sandbox = await startTestSandbox({ adjust: (settings) => ({ ...settings, patienceMs: 700 }) });
afterAll(async () => {
  await browser.close();
  await sandbox.close();
});

let alice: Profile;
afterEach(async () => {
  expect(alice.violations).toEqual([]);
  await alice.context.close();
});

async function newRequest() {
  alice = await openProfile(browser, newAccount('alice'));
  const agent = await agentFor(sandbox, alice.account);
  return { agent, page: alice.page, ...(await agent.transfer({ payee: newPayee() })) };
}

async function atTheBank() {
  const request = await newRequest();
  await alice.arrive(request.url);
  await press(alice.page, 'Confirm with passkey');
  await alice.page.getByLabel('Account').fill(alice.account);
  return request;
}

/**
 * Presses a second button while the first one's answer is on its way to Countersign, which is when a second post
 * would lose it. Playwright can't reach a page that is leaving, so another tab tells that page when to press.
 */
async function pressBoth(page: Page, first: string, second: string): Promise<void> {
  const remote = await page.context().newPage();
  await remote.goto(page.url());
  await page.bringToFront();
  await button(page, second).evaluate((target: HTMLElement) => {
    const channel = new BroadcastChannel('press');
    channel.addEventListener('message', () => {
      target.click();
      // A form is posted in a task of its own.
      setTimeout(() => channel.postMessage('pressed'));
    });
  });
  const cdp = await page.context().newCDPSession(page);
  await cdp.send('Fetch.enable', { patterns: [{ urlPattern: `${sandbox.origin}/*state=*` }] });
  const held = new Promise<{ requestId: string }>((resolve) => cdp.once('Fetch.requestPaused', resolve));

  await button(page, first).click({ noWaitAfter: true });
  const { requestId } = await held;
  await remote.evaluate(() => {
    const channel = new BroadcastChannel('press');
    channel.postMessage('now');
    return new Promise<void>((resolve) => channel.addEventListener('message', () => resolve()));
  });
  await cdp.send('Fetch.continueRequest', { requestId });
}

describe('at the bank', () => {
  test.each([
    ['Approve', 'Approve', 'completed', 1],
    ['Approve', 'Deny', 'completed', 1],
    ['Deny', 'Deny', 'declined', 0],
    ['Deny', 'Approve', 'declined', 0],
  ])('%s and then %s ends as %s', async (first, second, status, payments) => {
    const { page, id, url } = await atTheBank();
    await pressBoth(page, first, second);
    await page.locator(`[data-status=${status}]`).waitFor();
    expect(page.url()).toBe(url);
    expect((await sandbox.ledger(id)).payments).toHaveLength(payments);
  });

  test('a double click pays once, Back and reload show the payment, and the name is remembered', async () => {
    const { agent, page, id, url } = await atTheBank();
    await button(page, 'Approve').dblclick();
    await shows(page, 'Payment sent');

    for (const move of ['goBack', 'reload'] as const) {
      await page[move]();
      expect([page.url(), await heading(page)]).toEqual([url, 'Payment sent']);
    }
    expect((await sandbox.ledger(id)).payments).toHaveLength(1);

    await page.goto((await agent.transfer({ payee: newPayee() })).url);
    await press(page, 'Confirm with passkey');
    expect(await page.getByLabel('Account').inputValue()).toBe(alice.account);
    await checkPage(page, 'bank-remembered');
  });

  test('when the bank never answers, Back and Deny in another tab both lead to the payment', async () => {
    const { page, id, url } = await atTheBank();
    const stale = await alice.context.newPage();
    await stale.goto(page.url());
    await sandbox.fault({ next_payment: 'hang_after' });
    await button(page, 'Approve').dblclick();
    await page.waitForURL(url);

    await page.goBack();
    await stale.bringToFront();
    await press(stale, 'Deny');

    for (const tab of [stale, page]) {
      await tab.bringToFront();
      expect(tab.url()).toBe(url);
      await shows(tab, 'Payment sent');
    }
    expect((await sandbox.ledger(id)).payments).toHaveLength(1);
  });
});

describe('at the identity provider', () => {
  test('a second press changes nothing, and Back says who is signed in and leads to the request', async () => {
    const { page, url } = await newRequest();
    await page.goto(url);
    await page.reload();
    await page.getByLabel('Account').fill(alice.account);
    await pressBoth(page, 'Sign in', 'Sign in');
    await page.waitForURL(url);

    for (const move of ['goBack', 'reload'] as const) {
      await page[move]();
      expect(await page.locator('main').innerText()).toContain(`signed in here as ${alice.account}`);
    }
    await checkPage(page, 'sign-in-ended');
    await leaveBy(page.getByRole('link', { name: 'Go to your account' }));
    await page
      .locator(`a[href="${new URL(url).pathname}"]`)
      .first()
      .waitFor();
  });
});

describe('in the playground', () => {
  test('a payment from the company’s account is scheduled, and cancelled', async () => {
    const { page, url } = await newRequest();
    await alice.arrive(url);
    await page.goto(sandbox.playgroundUrl);
    await page.getByLabel('Account').fill(alice.account);
    await page.getByLabel('Pay from').selectOption('Instant account');
    await page.getByLabel('Due date').fill(new Date(Date.now() + 7 * 86_400_000).toISOString().slice(0, 10));
    await button(page, 'Request payment').click();
    const card = page
      .getByRole('article')
      .filter({ hasText: alice.account })
      .filter({ hasText: 'from instant' });

    await page.goto(await card.locator('code.link').innerText());
    await press(page, 'Confirm with passkey');
    await page.goto(sandbox.playgroundUrl);
    await card.locator('[data-status=scheduled]').waitFor();
    await checkPage(page, 'playground-scheduled');
    await button(page, 'Cancel payment').click();
    await card.locator('[data-status=cancelled]').waitFor();
    expect(await button(page, 'Cancel payment').count()).toBe(0);
  });

  test('a double click makes one request, even one that is refused at once', async () => {
    const { page } = await newRequest();
    await page.goto(sandbox.playgroundUrl);
    await page.getByLabel('Account').fill(alice.account);
    await page.getByLabel('Amount').fill('twelve');
    const cards = page.getByRole('article').filter({ hasText: alice.account });

    await button(page, 'Request payment').click();
    await cards.locator('[data-status=refused]').waitFor();
    await button(page, 'Request payment').hover();
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });

    await page.getByLabel('Amount').fill('12');
    await button(page, 'Request payment').dblclick();
    await cards.locator('[data-status=asking]').waitFor();
    expect(await cards.count()).toBe(2);

    await page.reload();
    expect(await page.getByLabel('Account').inputValue()).toBe(alice.account);
  });
});

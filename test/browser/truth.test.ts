// What the pages say while a provider is slow, after a session has ended, and after Back.
import type { Page } from 'playwright-core';
import { afterAll, expect, onTestFinished, test, vi } from 'vitest';
import { eventsOf } from '../../src/audit/events.ts';
import { endSessionsOf } from '../../src/identity/sessions.ts';
import { principalOf } from '../../src/identity/principal.ts';
import { button, checkPage, heading, openProfile, press, shows, type Profile } from '../support/browser.ts';
import { launchChromium } from '../support/chromium.ts';
import { agentFor, newUser } from '../support/requests.ts';
import { newAccount, startTestSandbox } from '../support/sandbox.ts';

const sandbox = await startTestSandbox({ adjust: (settings) => ({ ...settings, patienceMs: undefined }) });
const browser = await launchChromium();
afterAll(async () => {
  await browser.close();
  await sandbox.close();
});
const bank = sandbox.core.providers[0]!;
const PHONE = { width: 375, height: 600 };

async function arrived(stem = 'alice') {
  const profile = await openProfile(browser, newAccount(stem));
  onTestFinished(async () => {
    expect(profile.violations).toEqual([]);
    await profile.context.close();
  });
  await profile.arrive(`${sandbox.origin}/account`);
  return { ...profile, agent: await agentFor(sandbox, profile.account) };
}

const notice = (page: Page) => page.getByRole('status').allInnerTexts();
const endSession = ({ account }: Profile) =>
  endSessionsOf(sandbox.core.db, principalOf(sandbox.identityUrl, account).id);

async function linkCard({ page, agent, approveAtBank }: Awaited<ReturnType<typeof arrived>>) {
  const link = await agent.cardLink();
  await page.goto(link.url);
  await press(page, 'Confirm with passkey');
  await approveAtBank();
  await shows(page, 'Card linked');
  return (await agent.read(link.id)).card!.id;
}

/** Holds the bank's next such call until the test lets it go. */
function holdUp(call: 'redeem' | 'pay', answer = bank[call].bind(bank)) {
  const { promise, resolve } = Promise.withResolvers<void>();
  const spy = vi.spyOn(bank, call).mockImplementationOnce((...args) => promise.then(() => answer(...args)));
  onTestFinished(() => spy.mockRestore());
  return resolve;
}

test.each(['redeem', 'pay'] as const)(
  'while the bank is slow to %s, the page says "In progress" and updates itself',
  async (call) => {
    const { page, agent, approveAtBank } = await arrived();
    const { id, url } = await agent.transfer();
    await page.goto(url);
    await press(page, 'Confirm with passkey');
    const letGo = holdUp(call);

    await approveAtBank();
    await page.reload();
    expect(await heading(page)).toBe('In progress');
    expect(await button(page, 'Decline').count()).toBe(0);
    await checkPage(page, `in-progress-${call}`);
    letGo();

    await shows(page, 'Payment sent');
    expect(page.url()).toBe(url);
    expect((await sandbox.ledger(id)).payments).toHaveLength(1);
  },
);

test('a further page that a slow provider asks for still reaches the browser, which can finish it', async () => {
  const { page, agent, approveAtBank } = await arrived();
  const { id, url } = await agent.transfer();
  await page.goto(url);
  await press(page, 'Confirm with passkey');
  const redeem = bank.redeem.bind(bank);
  const letGo = holdUp('redeem', async (order, callback, deadline) => {
    const granted = await redeem(order, callback, deadline);
    vi.spyOn(bank, 'redeem').mockResolvedValueOnce(granted);
    const query = new URLSearchParams(callback.query);
    query.set('state', callback.nextState);
    return { grant: 'pending', secrets: '', url: `${callback.returnUrl}?${query.toString()}` };
  });

  await approveAtBank();
  expect(await heading(page)).toBe('In progress');
  letGo();

  await shows(page, 'Payment sent');
  expect(await eventsOf(sandbox.core.db, id, 'sent_onward')).toHaveLength(1);
});

test('a card charge warns beside its button, can’t be declined once signed, and leads on to the next', async () => {
  const alice = await arrived();
  const { page, agent } = alice;
  const card_id = await linkCard(alice);
  const { id, url } = await agent.transfer({ card_id, reference: 'Desks and chairs '.repeat(7) });
  for (let more = 0; more < 4; more++) await agent.transfer();
  await page.setViewportSize(PHONE);
  await page.goto(url);
  const confirm = button(page, 'Confirm with passkey');
  await confirm.evaluate((element) => element.scrollIntoView({ block: 'end' }));
  const warning = (await page.getByText('Confirming charges the card at once').boundingBox())!;
  expect([warning.y > 0, warning.y + warning.height < PHONE.height]).toEqual([true, true]);

  const answer = Promise.withResolvers<void>();
  await page.route('**/sign', async (route) => {
    const response = await route.fetch();
    await answer.promise;
    await route.fulfill({ response });
  });
  await confirm.dblclick();
  await expect.poll(async () => (await sandbox.ledger(id)).payments).toHaveLength(1);
  expect(await button(page, 'Decline').isEnabled()).toBe(false);
  answer.resolve();

  await shows(page, 'Payment sent');
  await page.evaluate('scrollTo(0, 0)');
  await page.getByText('4 more waiting').waitFor();
  const next = (await page.getByRole('link', { name: /^Next/ }).boundingBox())!;
  expect(next.y + next.height).toBeLessThan(PHONE.height);
  await checkPage(page, 'paid-with-next');
});

test('a proxy’s own error after signing is not passed off as a refusal', async () => {
  const { page, agent } = await arrived();
  await page.goto((await agent.transfer()).url);
  await page.route('**/sign', (route) => route.fulfill({ status: 504, json: { message: 'Timed out' } }));

  await button(page, 'Confirm with passkey').click();

  expect(await page.locator('[role=alert]:not(:empty)').innerText()).toContain('see where things stand');
});

test('Decline and Unlink after the session ended sign the person in, and say that nothing was done', async () => {
  const alice = await arrived();
  const { page, agent } = alice;
  const { id, url } = await agent.transfer({ card_id: await linkCard(alice) });
  await page.goto(url);

  await alice.context.clearCookies();
  await button(page, 'Decline').click();
  await alice.signIn();
  expect([page.url(), await notice(page)]).toEqual([url, [expect.stringContaining('nothing was done')]]);
  await checkPage(page, 'signed-in-again');

  await page.goto(`${sandbox.origin}/account`);
  await press(page, 'Unlink Visa ending in 4242');
  expect(await page.locator('main').innerText()).toMatch(/This cancels one request\s+12\.50/);
  await checkPage(page, 'unlink');
  await endSession(alice);
  await button(page, 'Unlink Visa ending in 4242').click();
  await page.getByRole('status').getByText('nothing was done').waitFor();
  await shows(page, 'Unlink Visa ending in 4242?');
  expect((await agent.read(id)).status).toBe('pending');
  expect(await agent.cards()).toHaveLength(1);
});

test('what was typed is back after a new sign-in, and after a refusal', async () => {
  const operator = await arrived('operator');
  const { page } = operator;
  const { agent, person } = await newUser(sandbox);
  const { id, url } = await agent.transfer({ amount: '1500' });
  await person.confirm(url);
  await page.goto(`${sandbox.origin}/console/authorizations/${id}`);
  const note = page.locator('form', { has: button(page, 'Reject') }).getByRole('textbox');
  await note.fill('Wrong cost centre');

  await endSession(operator);
  await button(page, 'Reject').click();
  await page.getByRole('status').getByText('nothing was done').waitFor();
  await expect.poll(() => note.inputValue()).toBe('Wrong cost centre');
  expect((await agent.read(id)).status).toBe('awaiting_approval');
  await press(page, 'Reject');
  expect((await agent.read(id)).reason).toBe('rejected_by_approver');

  await page.goto(`${sandbox.origin}/account`);
  await page.getByText('Rename').first().click();
  await page.getByLabel('New name').first().fill('4242 4242 4242 4242');
  await button(page, 'Save').first().click();
  await page.getByRole('status').getByText('card number').waitFor();
  await expect.poll(() => page.getByLabel('New name').first().inputValue()).toBe('4242 4242 4242 4242');
});

test('a notice is shown once, and not after a reload or Back', async () => {
  const { page } = await arrived();
  await page.reload();
  await press(page, 'Block Sandbox agent');
  await checkPage(page, 'block');
  await press(page, 'Block Sandbox agent');
  expect(await notice(page)).toEqual(['The agent is blocked.']);
  await press(page, 'Unblock Sandbox agent');
  expect(await notice(page)).toEqual(['The agent is no longer blocked.']);

  for (const move of ['reload', 'goBack', 'goBack', 'goForward'] as const) {
    await page[move]();
    expect(await notice(page)).toEqual([]);
  }
});

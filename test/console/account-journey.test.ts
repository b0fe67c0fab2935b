import { expect, test } from 'vitest';
import { isPayer } from '../../src/accounts/payers.ts';
import { DAY_SECONDS } from '../../src/values/clock.ts';
import { button, checkPage, heading, leaveBy, press, pressTwice } from '../support/browser.ts';
import { agentFor, transferArguments } from '../support/requests.ts';
import { openDesk } from './desk.ts';

const desk = await openDesk();
const { sandbox, core, seat, stored, payments } = desk;

test('two operators add a payer, then approve, cancel and send what that payer scheduled', async () => {
  const [first, second, guest] = [await seat('operator'), await seat('operator'), await seat('guest')];
  const { page } = first;
  const account = desk.newAccount();
  account.change({
    source: { ...core.policy.accounts.get('instant')!.source, id: account.id, name: 'Main account' },
  });
  const notice = () => page.getByRole('status').innerText();

  await first.go('/console');
  await leaveBy(page.getByRole('link', { name: 'Accounts' }));
  await leaveBy(page.getByRole('link', { name: 'Main account' }));
  await page.getByText('Add a payer').click();
  await first.fillIn('Propose payer');
  await page.getByLabel('Person').selectOption(guest.id);
  await checkPage(page, 'account-adding');
  await pressTwice(page, 'Propose payer');
  expect(await notice()).toContain('Proposed');
  expect([await desk.proposalIds(), await isPayer(core.db, guest.id, account.id)]).toEqual([
    [expect.any(String)],
    false,
  ]);
  await second.go(`/console/accounts/${account.id}`);
  await second.act('Second');
  await page.reload();
  expect(await page.locator('#payers .items').innerText()).toContain(guest.account);

  const agent = await agentFor(sandbox, guest.account);
  async function schedule(amount: string, ahead: number) {
    const args = {
      from_account: account.id,
      payee: desk.listedPayee(),
      amount,
      execute_on: account.day(ahead),
    };
    const request = await agent.transfer(transferArguments(args));
    await guest.page.goto(request.url);
    if (ahead === 2) await checkPage(guest.page, 'payer-confirm');
    await press(guest.page, 'Confirm with passkey');
    return request;
  }
  const [large, unwanted] = [await schedule('1500.00', 2), await schedule('80.00', 3)];
  await schedule('45.50', 40);
  expect(await heading(guest.page)).toBe('Payment scheduled');
  await checkPage(guest.page, 'payer-scheduled');

  await first.goToRecord(large.id);
  await checkPage(page, 'company-approval');
  await first.act('Approve');
  expect(await notice()).toMatch(/^Approved\. It will be paid on /);
  await guest.go('/account');
  await checkPage(guest.page, 'payer-account');

  await first.goToRecord(unwanted.id);
  expect(await first.refused('Cancel', { Note: ' ' })).toContain('needs a reason');
  await first.act('Cancel', { Note: 'Paid in cash.' });
  await page.goBack();
  await page.reload();
  await first.goToRecord(unwanted.id);
  expect(await first.controls()).toBe(0);
  await guest.page.goto(unwanted.url);
  expect(await guest.text()).toContain('Paid in cash.');

  // An outage of ten days. The clock then goes back, so that nobody has to sign in again.
  sandbox.advanceClock(10 * DAY_SECONDS);
  await desk.releaseDue().finally(() => sandbox.advanceClock(-10 * DAY_SECONDS));
  await guest.page.goto(large.url);
  await checkPage(guest.page, 'payer-held');
  for (const [path, name] of [
    ['/console/accounts', 'accounts'],
    [`/console/accounts/${account.id}`, 'account'],
    ['/console', 'overview-held'],
  ] as const) {
    await first.go(path);
    await checkPage(page, name);
  }

  desk.advanceClock(10 * DAY_SECONDS);
  await first.go('/console');
  if (await page.getByLabel('Account').count()) await first.signIn();
  await leaveBy(page.locator('#held tbody th a'));
  await first.fillIn('Send now');
  await checkPage(page, 'record-held');
  await pressTwice(page, 'Send now');
  expect(await notice()).toContain('The payment was sent');
  await desk.sent();
  await page.goBack();
  await page.reload();
  expect(await page.locator('#held').count()).toBe(0);
  expect([await payments(large.id), await payments(unwanted.id)]).toEqual([[expect.anything()], []]);
});

test('a count that changes between two presses does not keep an operator from a freeze', async () => {
  const operator = await seat('operator');
  const { page } = operator;
  const account = desk.newAccount();
  const payer = await account.payer();
  const schedule = () => payer.sign({ execute_on: account.day(2) });
  const [{ id }] = [await schedule(), await schedule()];

  await operator.go(`/console/people/${payer.id}`);
  await operator.fillIn('Freeze person');
  await button(page, 'Freeze person').dblclick();
  expect(await page.locator('.question:visible p').innerText()).toContain('ends 2 scheduled payments');
  expect((await stored(id)).status).toBe('scheduled');
  await checkPage(page, 'freeze-scheduled');
  await page.getByRole('checkbox', { name: 'Go ahead anyway' }).check();
  await schedule();
  await press(page, 'Freeze person');
  expect((await stored(id)).reason).toBe('frozen');
});

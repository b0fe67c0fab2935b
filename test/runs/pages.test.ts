import { expect, test } from 'vitest';
import { linesOf } from '../../src/authorizations/runs.ts';
import { DAY_SECONDS } from '../../src/values/clock.ts';
import { openDesk } from '../console/desk.ts';
import { button, checkPage, heading, leaveBy, press, pressTwice } from '../support/browser.ts';
import { agentFor, newPayee, transferArguments } from '../support/requests.ts';

const desk = await openDesk();
const { sandbox, core, seat, payments, sent } = desk;

/** A week's invoices, after one in which `regular` was paid 100.00 and the first half of an invoice. */
async function week() {
  const account = desk.newAccount();
  const payer = await seat('alice');
  const agent = await agentFor(sandbox, payer.account);
  const [regular, other] = [account.payee, desk.listedPayee()];
  const line = (more: object) => transferArguments({ payee: other, ...more });
  const request = async (lines: object[], label?: string) =>
    (await agent.call('request_payment_run', { from_account: account.id, payments: lines, label })).record;

  await payer.page.goto(
    (await request([line({ payee: regular, amount: 100, external_id: 'HALF-1' })])).confirm_url!,
  );
  await press(payer.page, 'Confirm with passkey');
  await sent();

  const run = await request(
    [
      line({ amount: '20.00', external_id: 'A-1', reference: '<b>Paper</b>' }),
      line({ amount: '30.00', external_id: 'A-2', execute_on: account.day(3) }),
      line({ amount: '40.00', external_id: 'NEW-1', payee: newPayee('Fresh & Co') }),
      line({ amount: '50.00', external_id: 'HALF-1', payee: regular, instalment: 2 }),
      line({ amount: '900.00', external_id: 'BIG-1', payee: regular }),
      line({ amount: '60.00', external_id: 'SWAP-1', payee: newPayee(other.name) }),
      line({ amount: '70.00', external_id: 'HALF-1', payee: regular }),
    ],
    'Week 1',
  );
  const lines = await linesOf(core.db, run.id, 'all');
  const paid = async () => {
    const booked = await Promise.all(
      lines.map(async ({ id, terms }) => (await payments(id)).map(() => terms.external_id!)),
    );
    return booked.flat().toSorted();
  };
  await payer.page.goto(run.confirm_url!);
  return { payer, agent, run, lines, paid, other };
}

test('the payer sees totals, then what needs a look, drops a line by keyboard and signs once', async () => {
  const { payer, paid, run, other } = await week();
  const { page } = payer;
  expect(await page.locator('.amount').innerText()).toBe('1\u00a0100.00 EUR');
  expect(await page.locator('.breakdown tbody tr').allInnerTexts()).toEqual([
    expect.stringMatching(/At once\s+5\s+1.070.00 EUR/),
    expect.stringMatching(/\s1\s+30.00 EUR/),
  ]);
  expect(await page.locator('h2').allInnerTexts()).toEqual([
    '1 Known name, another account',
    '1 Unusually high',
    '1 Further instalment',
    '1 New payee',
    'The rest, by payee',
    'Left out of this run',
  ]);
  expect(await page.locator('main').innerText()).toContain('Paid on it so far: 100.00 EUR');
  expect(await page.locator('#rest').innerText()).toContain('<b>Paper</b>');
  await checkPage(page, 'run-confirm');

  await leaveBy(button(page, `Drop 60.00 EUR to ${other.name}`), (it) => it.press('Enter'));
  expect(await page.getByRole('status').innerText()).toContain('has left this run');
  await page.reload();
  expect(await page.locator('.amount').innerText()).toBe('1\u00a0040.00 EUR');

  await pressTwice(page, 'Confirm with passkey');
  expect([await heading(page), await paid()]).toEqual(['Waiting for approval', []]);
  await checkPage(page, 'run-waiting');

  const approver = await seat('operator');
  await approver.goToRecord(run.id);
  await approver.page.getByLabel('Reject this one: 900.00 EUR').check();
  await button(approver.page, 'Approve').click();
  await approver.page.getByLabel('Reason for rejecting 900.00 EUR').fill('Not delivered');
  await approver.page.reload();
  expect(await approver.page.locator('#rejections').innerText()).toBe(
    'Marked for rejection: 1 of 5. Approve pays the other 4.',
  );
  await checkPage(approver.page, 'run-approval');
  await press(approver.page, 'Approve');
  await sent();
  expect(await paid()).toEqual(['A-1', 'HALF-1', 'NEW-1']);
  await checkPage(approver.page, 'run-active');

  await page.getByRole('heading', { name: 'This run is signed' }).waitFor();
  await page.reload();
  expect(await page.locator('.look').innerText()).toContain('Reason given: Not delivered');
  await checkPage(page, 'run-signed');
  await page.getByText('Stop this run').click();
  await press(page, 'Cancel what has not been sent');
  expect(await heading(page)).toBe('3 of 6 payments sent');
  await page.goBack();
  await leaveBy(page.getByRole('link', { name: 'View the receipt' }));
  expect(await page.locator('main').innerText()).toContain('The approval covers 4 payments');
  await checkPage(page, 'run-receipt');
  expect([payer.violations, approver.violations]).toEqual([[], []]);
});

test('an open page follows a line that the agent withdraws, and outlasts an ended session', async () => {
  const { payer, agent, lines, paid } = await week();
  const { page } = payer;
  for (const { id, needsApproval } of lines)
    if (needsApproval) await agent.call('cancel_authorization', { id });
  await page.locator('#gone').waitFor();

  await leaveBy(page.getByRole('link', { name: /^(?:900|50).00 EUR/ }).first());
  await checkPage(page, 'run-line');
  await page.goBack();

  desk.advanceClock(DAY_SECONDS / 12);
  await press(page, 'Confirm with passkey');
  expect(await paid()).toEqual([]);
  if (await page.getByLabel('Account').isVisible()) await payer.signIn();
  await press(page, 'Confirm with passkey');
  await sent();
  expect(await paid()).toContain('A-1');
});

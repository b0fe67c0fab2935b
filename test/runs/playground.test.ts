import { expect, test } from 'vitest';
import { openDesk } from '../console/desk.ts';
import { button, checkPage, leaveBy, press } from '../support/browser.ts';

const { sandbox, seat, sent } = await openDesk();

test('the sample run goes from the playground to the bank’s ledger, and can be requested again', async () => {
  const [payer, approver] = [await seat('alice'), await seat('operator')];
  const playground = await payer.context.newPage();
  const newest = playground.locator('article').first();
  async function requestRun() {
    await button(playground, 'Request a sample run').click();
    await newest.locator('[data-status=asking]').waitFor();
    await payer.page.goto(await newest.locator('code.link').innerText());
    return payer.page.locator('h2').allInnerTexts();
  }
  await playground.goto(sandbox.playgroundUrl);
  await playground.getByLabel('Account', { exact: true }).fill(payer.account);

  expect(await requestRun()).toEqual(
    expect.arrayContaining(['1 Known name, another account', 'Left out of this run']),
  );
  await checkPage(payer.page, 'sample-run');
  await payer.page.bringToFront();
  await press(payer.page, 'Confirm with passkey');
  await newest.locator('[data-status=awaiting_approval]').waitFor();

  await approver.go('/console');
  await checkPage(approver.page, 'overview-with-run');
  await leaveBy(approver.page.getByRole('row', { name: 'Run of 24 payments' }).getByRole('link').first());
  await press(approver.page, 'Approve');
  await sent();
  await newest.getByText('8 of its 24 payments completed').first().waitFor();
  await expect.poll(() => playground.locator('#ledger tbody tr').count()).toBe(8);
  await checkPage(playground, 'playground-run');

  await leaveBy(approver.page.getByRole('link', { name: 'List or export its payments' }));
  expect(await approver.page.locator('.records tbody tr').count()).toBe(24);
  await checkPage(approver.page, 'lines-of-run');
  await approver.go('/console/authorizations');
  await checkPage(approver.page, 'list-with-run');

  await requestRun();
  await payer.go('/account');
  expect((await payer.text()).match(/Run of 24 payments/g)).toHaveLength(2);
  await checkPage(payer.page, 'account-with-runs');
});

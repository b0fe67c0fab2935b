import { afterAll, expect, test } from 'vitest';
import { openProposals } from '../../src/operations/proposals.ts';
import { openLedgers } from '../books/ledger.ts';
import { button, checkPage, leaveBy, openProfile, press } from '../support/browser.ts';
import { launchChromium } from '../support/chromium.ts';
import { newPayee } from '../support/requests.ts';
import { newAccount } from '../support/sandbox.ts';

const { core, sandbox, otto, byTwo, newLedger, stored } = await openLedgers();
const browser = await launchChromium();
afterAll(() => browser.close());

const MARKUP = '<img src=x> "Cleaning" & Co';

test('an operator works through the exceptions', async () => {
  const { pay, statement, foreign, account, kinds } = await newLedger();
  const [voided, altered, nameless] = [await pay('31.00'), await pay('42.00'), await pay('53.00')];
  await byTwo({ type: 'void_file', account_id: account.id, file_id: voided.fileId });
  await altered.report({ status: 'RVNM', text: MARKUP });
  await statement({ closing: { amount: '9000.00', day: account.day(-3) } });
  await statement({
    opening: { amount: '8000.00', day: account.day(0) },
    entries: [
      voided.debit(),
      altered.debit(0, '42.00', { name: 'Other Ltd', account: newPayee().iban }),
      foreign('53.00', { name: account.payee.name }, { reference: 'B-20270102-17' }),
      foreign('12.90', { text: 'Account fee' }, { code: 'ACMT/MDOP/CHRG' }),
      foreign('75.00', { name: MARKUP, text: MARKUP }),
    ],
  });

  const profile = await openProfile(browser, newAccount('operator'));
  const { page, violations } = profile;
  const item = (text: string) => page.locator('#unauthorized > ul > li', { hasText: text });
  const notice = () => page.getByRole('status').innerText();
  await profile.arrive(`${sandbox.origin}/account`);
  await page.goto(`${sandbox.origin}/console`);
  expect(await page.locator('.tiles li', { hasText: 'Bank exceptions' }).locator('strong').innerText()).toBe(
    '7',
  );
  await checkPage(page, 'exceptions-overview');
  await leaveBy(page.getByRole('link', { name: 'Exceptions', exact: true }));
  expect(await page.locator('main h2').first().innerText()).toContain('Booked, but not meant to be paid');
  expect(await page.locator('#differs').innerText()).toMatch(/Signed.*At the bank.*Other Ltd/s);
  expect([await item(MARKUP).count(), await page.locator('main img').count()]).toEqual([1, 0]);
  await checkPage(page, 'exceptions');

  await item('53.00').getByText('Match them').click();
  await item('53.00').getByLabel('Note for the audit log').fill('The bank confirmed it.');
  await press(page, 'Confirm match');
  expect([await notice(), (await stored(nameless.id)).status]).toEqual([
    expect.stringContaining('matched'),
    'completed',
  ]);

  const fee = item('12.90');
  await fee.getByText('Set aside debits like this').click();
  expect(await fee.getByLabel('The bank marks it as').inputValue()).toBe('fee');
  await fee.getByLabel('Note').fill('Monthly.');
  await button(page, 'Propose rule').click();
  await fee.getByText('would set aside 1 debit now (12.90 EUR)').waitFor();
  await fee.getByLabel('Go ahead anyway').check();
  await press(page, 'Propose rule');
  expect(await page.locator('#proposals').innerText()).toContain('would set aside 1 debit now');
  const [proposal] = await openProposals(core.db, core.clock());
  expect(await otto.take({ type: 'second', proposal_id: proposal!.id })).toBe('done');

  await page.reload();
  await item('75.00').getByRole('checkbox').check();
  await page.locator('#gap').getByRole('checkbox').check();
  await page.getByLabel('Note: what you found out').fill('Checked in the bank’s portal.');
  await press(page, 'Mark as explained');
  expect(await kinds()).toEqual(['booked_unpaid', 'differs', 'name_check']);
  await leaveBy(page.getByRole('link', { name: 'Show the explained ones' }));
  expect(await page.getByText('Checked in the bank’s portal.').count()).toBe(2);
  await checkPage(page, 'exceptions-explained');

  await page.getByText('Remove this rule').click();
  await page.locator('#rules li').getByLabel('Note').fill('No longer wanted.');
  await press(page, 'Remove rule');
  await page.getByLabel('Tick all on this page').check();
  await page.getByLabel('Note: what you found out').fill('The bank has recalled them.');
  await button(page, 'Mark as explained').click();
  await page.locator('#explain').getByText('not meant to be paid').waitFor();
  await page.locator('#explain').getByLabel('Go ahead anyway').check();
  await press(page, 'Mark as explained');
  expect(await page.locator('#none').innerText()).toContain('no open exceptions');

  await page.goto(`${sandbox.origin}/console/authorizations/${nameless.id}`);
  expect(await page.locator('#bank-entries').innerText()).toContain('B-20270102-17');
  await page.goto(`${sandbox.origin}/console/activity`);
  expect(await page.locator('main').innerText()).toContain('Marked 4 exceptions as explained');
  expect((await page.goto(`${sandbox.origin}/console/exceptions?account=none`))?.status()).toBe(404);
  expect(violations).toEqual([]);
});

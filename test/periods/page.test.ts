import { readFile } from 'node:fs/promises';
import { afterAll, expect, test } from 'vitest';
import { bankRules } from '../../src/books/tables.ts';
import { openBooks } from '../books/bank.ts';
import { insertHistory } from '../console/history.ts';
import { checkPage, heading, leaveBy, openProfile, press } from '../support/browser.ts';
import { launchChromium } from '../support/chromium.ts';
import { newAccount } from '../support/sandbox.ts';
import { day, debit, returned, statement, YEAR } from './months.ts';

const { sandbox, core, newFileAccount } = await openBooks();
const browser = await launchChromium();
afterAll(() => browser.close());

test('an operator checks two months, exports one, and reads a long list’s totals', async () => {
  const { line, inFile, importFile, iban, account } = await newFileAccount();
  const { ids } = await inFile(['350.00', '420.50', '75.00'].map((amount) => line({ amount })));
  await core.db.insert(bankRules).values({
    id: 'rule',
    accountId: account.id,
    label: 'Payroll',
    words: 'salaries',
    addedAt: core.clock(),
  });
  await importFile(
    statement(
      iban,
      ['01-01', '01-31'],
      ['250000.00', '179928.00'],
      [
        debit(ids[0]!, '351.50', '01-05', { charges: '1.50' }),
        debit(ids[1]!, '420.50', '01-12'),
        { amount: '81000.00', day: day('01-25'), text: 'Salaries' },
        {
          amount: '300.00',
          day: day('01-26'),
          details: [{ name: '<b>Unknown</b> Ltd', text: 'Order 17' }],
        },
        { amount: '12000.00', day: day('01-27'), isDebit: false },
      ],
    ),
  );
  await importFile(
    statement(iban, ['02-01', '02-14'], ['179928.00', '180348.50'], [returned(ids[1]!, '420.50', '02-03')]),
  );

  const profile = await openProfile(browser, newAccount('operator'));
  const { page, violations } = profile;
  await profile.arrive(`${sandbox.origin}/account`);
  await page.goto(`${sandbox.origin}/console`);
  await leaveBy(page.getByRole('link', { name: 'Month end' }));
  await page.getByLabel('Account', { exact: true }).selectOption(account.id);
  await page.getByLabel('First day').fill(`1 January ${YEAR}`);
  await page.getByLabel('Last day').fill(day('01-31'));
  await press(page, 'Show');
  const verdict = () => page.locator('#verdict').innerText();
  expect(await verdict()).toContain(`January ${YEAR} does not agree with the bank`);
  expect(await page.locator('#EUR').innerText()).toContain('<b>Unknown</b> Ltd');
  expect(await page.getByRole('link', { name: 'Open the exceptions' }).getAttribute('href')).toBe(
    `/console/exceptions?account=${account.id}`,
  );
  await checkPage(page, 'month-end');

  await leaveBy(page.getByRole('link', { name: `February ${YEAR}` }));
  expect(await heading(page)).toBe(`February ${YEAR}`);
  expect(await verdict()).toContain(`covers 15 February ${YEAR} to`);
  const [download] = await Promise.all([
    page.waitForEvent('download'),
    page.getByRole('link', { name: 'CSV', exact: true }).click(),
  ]);
  expect(download.suggestedFilename()).toContain(`${account.id}-${day('02-01')}-to-`);
  expect(await readFile(await download.path(), 'utf8')).toContain(`${day('02-03')},return,-420.50,EUR`);

  await insertHistory(core.db, {
    name: 'bulk',
    count: 1200,
    newestAt: new Date('2020-01-01'),
    secondsApart: 1,
  });
  await page.goto(`${sandbox.origin}/console/authorizations?client=bulk`);
  await page.locator('#totals').getByText('1200 records').waitFor();
  expect(await page.locator('#totals').innerText()).toMatch(/360\s000\.00 EUR\s+600 payments.*360\s600 JPY/s);
  await checkPage(page, 'list-totals');
  expect(violations).toEqual([]);
});

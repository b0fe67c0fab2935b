import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { eq } from 'drizzle-orm';
import type { Page } from 'playwright-core';
import { expect, test } from 'vitest';
import { downloadsOf, filesOf } from '../../src/books/files.ts';
import { bankImports } from '../../src/books/tables.ts';
import { eventViews } from '../../src/console/messages/events.ts';
import { DAY_SECONDS } from '../../src/values/clock.ts';
import { button, checkPage, leaveBy, press, pressTwice } from '../support/browser.ts';
import { agentFor, transferArguments } from '../support/requests.ts';
import { openDesk } from './desk.ts';

const desk = await openDesk();
const { sandbox, core, seat, stored, payments } = desk;
const ACCOUNT = '/console/accounts/files';
const IBAN = 'DE02120300000000202051';

const downloadLink = (page: Page) => page.getByRole('link', { name: 'Download', exact: true });
const choose = (page: Page, name: string, content: string | Buffer) =>
  page.getByLabel('Bank file').setInputFiles({ name, mimeType: 'text/xml', buffer: Buffer.from(content) });

test('a payment goes out in a file, and comes back paid in a statement', async () => {
  const [operator, payer] = [await seat('operator'), await seat('payer')];
  const { page } = operator;
  const notice = () => page.getByRole('status').innerText();
  const agent = await agentFor(sandbox, payer.account);
  const { id, url } = await agent.transfer(transferArguments({ from_account: 'files', amount: '840.25' }));
  await payer.page.goto(url);
  await press(payer.page, 'Confirm with passkey');

  await operator.go('/console');
  expect(await page.locator('#files').innerText()).toMatch(/waiting for a payment file.*1 payment, 840\.25/);
  await leaveBy(page.locator('#files').getByRole('link'));
  await page.getByText('Due now').waitFor();
  await checkPage(page, 'bank-account');

  // The sign-in ends while the page is open.
  await operator.context.clearCookies({ name: /session$/ });
  await press(page, 'Make payment file');
  if (await page.getByLabel('Account', { exact: true }).count()) await operator.signIn();
  expect(await notice()).toContain('Your sign-in had ended');
  expect(await filesOf(core.db, 'files', 9)).toEqual([]);

  await pressTwice(page, 'Make payment file');
  expect(await notice()).toMatch(/^The payment file is made: 1 payment, 840\.25/);
  await checkPage(page, 'bank-file-new');
  const fileUrl = page.url();
  await page.goBack();
  await button(page, 'Make payment file').click();
  expect(await page.locator('#files [role=alert]:not(:empty)').innerText()).toContain(
    'No signed payment is due',
  );
  const [file, ...others] = await filesOf(core.db, 'files', 9);
  expect(others).toEqual([]);

  await operator.go('/console');
  expect(await page.locator('#files').innerText()).toContain('Nobody has downloaded');
  await checkPage(page, 'bank-overview');

  // A sign-in leads back to the file's page, and starts no download.
  await operator.context.clearCookies({ name: /session$/ });
  await page.goto(`${fileUrl}/download`);
  if (await page.getByLabel('Account', { exact: true }).count()) await operator.signIn();
  expect([page.url(), await downloadsOf(core.db, file!.id)]).toEqual([fileUrl, []]);

  const downloading = page.waitForEvent('download');
  await downloadLink(page).dblclick();
  const xml = await readFile(await (await downloading).path());
  expect(createHash('sha256').update(xml).digest('hex')).toBe(file!.digest);
  await page.getByText('This file has already been downloaded').waitFor();
  await page.reload();
  expect(await downloadsOf(core.db, file!.id)).toHaveLength(1);
  await page.getByText('Void this file').click();
  await checkPage(page, 'bank-file-taken');

  await operator.goToRecord(id);
  expect(await page.getByRole('link', { name: 'a payment file' }).getAttribute('href')).toContain(file!.id);
  expect(await operator.text()).not.toContain('Ask the provider');

  const report = await sandbox.uploadFile(xml.toString());
  const statement = await sandbox.statement(IBAN);
  await operator.go(ACCOUNT);
  for (const [name, content, cause] of [
    ['large.pdf', Buffer.concat([Buffer.from('%PDF-1.7\n'), Buffer.alloc(8_000_000)]), /PDF/],
    ['table.csv', 'Date;Amount;Payee\n2027-01-02;1,00;Acme\n2027-01-03;2,00;Acme\n', /CSV/],
    ['cut.xml', statement.slice(0, -60), /cut off/],
    ['other.xml', await sandbox.statement('DE02500105170137075030'), /page of Instant account/],
  ] as const) {
    await choose(page, name, content);
    await button(page, 'Import').click();
    await page.locator('#import-problem').getByText(cause).waitFor();
  }
  await checkPage(page, 'bank-refused');

  await choose(page, 'report.xml', report);
  await press(page, 'Import');
  await page.getByText('The bank has accepted 1 payment').waitFor();
  expect((await stored(id)).status).toBe('processing');

  await page.goBack();
  await choose(page, '<b>statement.xml', statement);
  await button(page, 'Import').dblclick();
  await page.getByText('1 payment is now paid').waitFor();
  expect(await operator.text()).toContain('Import of <b>statement.xml');
  await checkPage(page, 'bank-import');
  expect([(await stored(id)).status, await payments(id)]).toEqual(['completed', [expect.anything()]]);

  // The same import, as it looked while it ran.
  const isIt = eq(bankImports.name, '<b>statement.xml');
  const [ended] = await core.db.select().from(bankImports).where(isIt);
  await core.db.update(bankImports).set({ finishedAt: null, summary: null, progress: 0 }).where(isIt);
  await page.reload();
  await page.getByRole('progressbar').waitFor();
  await checkPage(page, 'bank-import-running');
  await core.db.update(bankImports).set(ended!).where(isIt);
  await page.getByText('1 payment is now paid').waitFor();

  await operator.go(ACCOUNT);
  await choose(page, 'again.xml', statement);
  await press(page, 'Import');
  expect(await notice()).toContain('imported before');
  const logged = await Promise.all(['file_made', 'file_downloaded', 'bank_file_imported'].map(desk.events));
  const titles = (await eventViews(core, logged.flat())).map(({ title }) => title[0]);
  expect(titles).toEqual(['Made a ', 'Downloaded a ', 'Imported a ', 'Imported a ']);
});

test('payments wait past their day, a release that lets none go makes no file, and two void one', async () => {
  const operator = await seat('operator');
  const { page } = operator;
  const account = desk.newAccount();
  account.change({
    provider: 'bank-file',
    source: { ...core.policy.accounts.get('files')!.source, id: account.id },
  });
  const payer = await account.payer();
  const [first] = [
    await payer.sign({ execute_on: account.day(1) }),
    await payer.sign({ execute_on: account.day(9) }),
  ];
  async function open(path: string) {
    await operator.go(path);
    if (await page.getByLabel('Account', { exact: true }).count()) await operator.signIn();
  }

  desk.advanceClock(3 * DAY_SECONDS);
  await open(`/console/accounts/${account.id}`);
  expect(await page.locator('#files').innerText()).toMatch(/Past the day.*1 payment.*Due later: 1 payment/s);
  await checkPage(page, 'bank-waiting');
  account.setBudget(1);
  await press(page, 'Make payment file');
  expect(await page.getByRole('status').innerText()).toMatch(/^No file was made.* 1 payment is held/);
  expect((await stored(first.id)).heldFor).toBe('over_limit');

  account.setBudget(1000);
  await page.getByLabel('Take what is due up to').fill(account.day(6));
  await press(page, 'Make payment file');
  const path = new URL(page.url()).pathname;
  const fileId = path.split('/').at(-1)!;
  await desk.propose({ type: 'void_file', account_id: account.id, file_id: fileId });

  // Another approver takes the file while this page still says that nobody has it.
  await desk.olga.open('/account');
  await desk.olga.open(`${path}/download`);
  await downloadLink(page).click();
  await page.getByText(/Somebody else has downloaded/).waitFor();
  expect(await downloadsOf(core.db, fileId)).toHaveLength(1);
  expect(await page.locator('#proposals').innerText()).toContain('This file has been downloaded');

  await operator.fillIn('Second');
  await button(page, 'Second').click();
  await page.getByRole('checkbox', { name: 'Go ahead anyway' }).check();
  await press(page, 'Second');
  await open(path);
  expect([await operator.text(), await downloadLink(page).count()]).toEqual([
    expect.stringContaining('was voided'),
    0,
  ]);
});

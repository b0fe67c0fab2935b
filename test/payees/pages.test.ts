import { eq } from 'drizzle-orm';
import type { Page } from 'playwright-core';
import { expect, test } from 'vitest';
import { auditEvents } from '../../src/audit/tables.ts';
import { displayAccount } from '../../src/payees/payee.ts';
import { versionsOf } from '../../src/payees/versions.ts';
import { openDesk } from '../console/desk.ts';
import { button, checkPage, heading, leaveBy, press, pressTwice } from '../support/browser.ts';
import { newOperator } from '../support/operator.ts';
import { newPayee, newUser, transferArguments } from '../support/requests.ts';
import { csvOf, directoryOf, newEntry, payeeOf, withNewAccount } from './directory.ts';

const desk = await openDesk();
const { sandbox, core, seat, olga, omar } = desk;
const { draft, load, listed, current } = directoryOf(core);

const follow = (page: Page, name: string | RegExp) => leaveBy(page.getByRole('link', { name }).last());
const field = (page: Page, name: string) => page.getByLabel(name, { exact: true });

test('an operator adds a payee through a typo, an ended session, Back and a double click', async () => {
  const { page, go, text, fillIn, signIn, context } = await seat('operator');
  const { iban } = newPayee();
  await go('/console/payees');
  await page.getByText('Add a payee').click();
  await field(page, 'Name').fill('<b>Müller</b> & Co');
  await field(page, 'IBAN').fill(iban.slice(0, -1));
  await button(page, 'Preview').click();
  await page.locator('.notice.refused', { hasText: 'IBAN has the wrong length' }).waitFor();
  await expect.poll(() => field(page, 'Name').inputValue()).toBe('<b>Müller</b> & Co');
  await checkPage(page, 'payees-add');
  await field(page, 'IBAN').fill(iban);
  await press(page, 'Preview');
  await page.reload();
  expect(await text()).toContain('Add the payee “<b>Müller</b> & Co”');

  const before = await desk.proposalIds();
  await context.clearCookies();
  await fillIn('Propose changes');
  await button(page, 'Propose changes').click();
  await signIn();
  expect([await heading(page), await desk.proposalIds()]).toEqual(['Changes to payees', before]);
  await fillIn('Propose changes');
  await pressTwice(page, 'Propose changes');
  expect(await page.getByRole('status').innerText()).toContain('Proposed');
  await page.goBack();
  await page.getByText('another operator must second it').waitFor();
  expect([await button(page, 'Second').count(), await button(page, 'Propose changes').count()]).toEqual([
    0, 0,
  ]);

  const made = (await desk.proposalIds()).filter((id) => !before.includes(id));
  expect(made).toHaveLength(1);
  await desk.audited(omar, { type: 'second', proposal_id: made[0]! });
  expect(await current('b-muller-b-co')).toEqual({ name: '<b>Müller</b> & Co', iban });
});

test('the seconder sees both accounts and must tick a warning, and the entry keeps its versions', async () => {
  const entry = await listed();
  const moved = withNewAccount(entry);
  const account = desk.newAccount();
  await (await account.payer()).sign({ payee: payeeOf(entry), execute_on: account.day(3) });
  const operator = await seat('operator');
  const { page, go, text, fillIn, account: name } = operator;
  await desk.propose(await draft(csvOf(moved)));

  await go('/console');
  expect(await button(page, 'Second').count()).toBe(0);
  await follow(page, 'Review the changes');
  expect((await page.locator('#changes').innerText()).replaceAll(/\s+/g, ' ')).toContain(
    `Account before ${displayAccount(entry)} Account after ${displayAccount(moved)}`,
  );
  await fillIn('Second');
  await button(page, 'Second').click();
  await page.locator('.question', { hasText: 'ends 1 open payment' }).getByRole('checkbox').check();
  await checkPage(page, 'payees-second');
  await press(page, 'Second');

  await go(`/console/payees?q=${moved.iban}`);
  await follow(page, entry.name);
  expect(await page.locator('#versions').innerText()).toMatch(
    new RegExp(`Account changed[^]*${olga.account}.* and .*${name}[^]*Added[^]*Host user root`, 'i'),
  );
  await page.getByText('Change this payee').click();
  await checkPage(page, 'payee');

  await load(csvOf({ ...moved, name: `${entry.name} AG` }));
  await field(page, 'BIC (optional)').fill('COBADEFFXXX');
  await button(page, 'Preview').click();
  await page.locator('.notice.refused', { hasText: 'has changed since' }).waitFor();
  await page.reload();
  await operator.act('Remove payee');
  expect(await text()).toContain('List it again');
  expect((await versionsOf(core.db, entry.id)).map(({ payee }) => payee === null)).toEqual([
    true,
    false,
    false,
    false,
  ]);
});

test('an import names its bad rows, then shows the changed account first of many', async () => {
  const entry = await listed();
  const added = Array.from({ length: 205 }, newEntry);
  const file = csvOf(...added, withNewAccount(entry));
  const operator = await seat('operator');
  const { page, go, text } = operator;
  const choose = (content: string) =>
    field(page, 'CSV file').setInputFiles({
      name: 'payees.csv',
      mimeType: 'text/csv',
      buffer: Buffer.from(`\ufeff${content}`, 'utf16le'),
    });
  await go('/console/payees');
  await page.getByText('Import a file').click();
  await choose(csvOf(...added, { ...entry, iban: '<i>' }));
  await button(page, 'Preview import').click();
  expect(await page.locator('.bad-rows li').innerText()).toMatch(/^Line 207: iban/);
  await checkPage(page, 'payees-bad-rows');

  await choose(file);
  await press(page, 'Preview import');
  expect(await page.locator('#changes li').first().innerText()).toContain(`Account changed ${entry.id}`);
  await follow(page, 'Next');
  expect(await page.locator('#changes li').count()).toBe(6);
  await checkPage(page, 'payees-import');

  await desk.propose(await draft(file));
  await load(csvOf(withNewAccount(entry)));
  await page.reload();
  expect([await text(), await button(page, 'Second').count()]).toEqual([
    expect.stringContaining('out of date'),
    0,
  ]);
  await operator.act('Dismiss');

  await load(csvOf(...added));
  await go('/console/payees?q=supplier');
  await follow(page, 'Next');
  expect(await page.locator('tbody tr').count()).toBe(50);
  const [download] = await Promise.all([page.waitForEvent('download'), page.getByText('Export all').click()]);
  await page.getByText('Import a file').click();
  await field(page, 'CSV file').setInputFiles(await download.path());
  await press(page, 'Preview import');
  expect(await text()).toContain('changes nothing');
});

test('an approver ticks one box to list new payees, and is offered none for a known name', async () => {
  const [known, one, two, three] = [await listed(), newEntry(), newEntry(), newEntry()];
  const account = desk.newAccount();
  const payer = await account.payer();
  const { page, goToRecord, text } = await seat('operator');
  const box = page.getByLabel('to the directory');

  await goToRecord((await payer.sign({ payee: newPayee(known.name) })).id);
  expect([await button(page, 'Approve').count(), await box.count()]).toEqual([1, 0]);
  await goToRecord((await payer.sign({ payee: payeeOf(one) })).id);
  expect(await box.isChecked()).toBe(false);
  await box.check();
  await checkPage(page, 'payees-approval');
  await press(page, 'Approve');
  expect(await text()).toContain('The payee is now listed');

  const payments = [two, three].map((entry) => transferArguments({ payee: payeeOf(entry) }));
  const run = (await payer.agent.call('request_payment_run', { from_account: account.id, payments })).record;
  await payer.person.confirm(run.confirm_url!);
  await goToRecord(run.id);
  await page.getByLabel(`Reject this one: 12.50 EUR to ${three.name}`).check();
  await page.getByLabel(`Reason for rejecting 12.50 EUR to ${three.name}`).fill('Unknown to us.');
  await box.check();
  await checkPage(page, 'payees-run');
  await press(page, 'Approve');
  expect(await text()).toContain('Now listed: 1 of 2');
  expect(await Promise.all([one, two, three].map(({ id }) => current(id)))).toEqual([
    payeeOf(one),
    payeeOf(two),
    undefined,
  ]);
});

test('only operators see the directory, only approvers draft, and the policy file’s payees have no forms', async () => {
  const [{ person }, viewer] = [await newUser(sandbox), await newOperator(sandbox, 'operator-viewer')];
  for (const path of ['', '/entry?id=acme', '/export.csv']) {
    const statuses = [
      await person.open(`/console/payees${path}`),
      await viewer.open(`/console/payees${path}`),
    ];
    expect(statuses.map(({ status }) => status)).toEqual([403, 200]);
  }
  const exports = await sandbox.core.db.select().from(auditEvents).where(eq(auditEvents.type, 'exported'));
  expect(exports.at(-1)?.data).toEqual({ format: 'csv', filter: { list: 'payees' } });
  await viewer.open('/account');
  for (const path of ['drafts', 'import'])
    expect((await viewer.post(`/console/payees/${path}`, newPayee())).json?.code).toBe('not_an_approver');
  expect((await olga.open('/console/payees/entry?id=acme')).text).not.toMatch(
    /Change this payee|Remove payee/,
  );
  for (const path of ['entry?id=%00', 'entry', 'drafts/%00'])
    expect((await olga.open(`/console/payees/${path}`)).status).toBe(404);

  await olga.open('/account');
  const taken = await olga.post('/console/payees/drafts', withNewAccount(await listed()));
  expect(taken.json.message).toContain('is already listed');
});

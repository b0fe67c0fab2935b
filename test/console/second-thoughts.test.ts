import { readFile } from 'node:fs/promises';
import type { Page } from 'playwright-core';
import { expect, test } from 'vitest';
import { adjustmentsOf } from '../../src/payments/adjustments.ts';
import { allFreezes } from '../../src/policy/freezes.ts';
import { button, checkPage, press, pressTwice } from '../support/browser.ts';
import { agentFor, newUser } from '../support/requests.ts';
import { openDesk } from './desk.ts';

const { sandbox, core, seat, stored, payThrough } = await openDesk();

const warningOn = (page: Page) => page.locator('.question:visible p').innerText();
const goAhead = (page: Page) => page.getByRole('checkbox', { name: 'Go ahead anyway' });

test('a freeze of an unknown client is asked about first, whatever a double click does', async () => {
  const [{ account }, operator] = [await newUser(sandbox), await seat('operator')];
  const { page } = operator;
  await (await agentFor(sandbox, account, { clientId: 'rogue-bot' })).transfer();
  await operator.go('/console/freezes');
  expect(await operator.refused('Freeze client', { 'Client id': 'Rogue-Bot' })).toContain('Use rogue-bot.');

  await page.getByLabel('Client id').fill('rouge-bot');
  await button(page, 'Freeze client').dblclick();
  expect(await warningOn(page)).toContain('No client with this id has called');
  await checkPage(page, 'freeze-unknown');
  await goAhead(page).check();
  await page.getByLabel('Client id').fill('future-bot');
  await button(page, 'Freeze client').click();
  expect(await goAhead(page).isChecked()).toBe(false);
  expect(await allFreezes(core.db)).toEqual([]);

  await goAhead(page).check();
  await press(page, 'Freeze client');
  expect(await allFreezes(core.db)).toMatchObject([{ clientId: 'future-bot' }]);
});

test('both operators are warned of a settlement that goes against the provider’s answer', async () => {
  const [first, second] = [await seat('operator'), await seat('operator')];
  const { id } = await payThrough(await newUser(sandbox), 'error_before');
  const today = core.clock().toISOString().slice(0, 10);
  await first.goToRecord(id);
  await first.act('Ask the provider again');
  expect(await first.page.locator('#answer').innerText()).toContain('it has no such payment');

  await first.fillIn('Propose settlement', { Outcome: 'Paid', Booking: today });
  await button(first.page, 'Propose settlement').click();
  const warning = await warningOn(first.page);
  await checkPage(first.page, 'settle-against');
  await goAhead(first.page).check();
  await press(first.page, 'Propose settlement');

  await second.go('/console');
  expect(await second.page.locator('#proposals').innerText()).toContain(warning);
  await second.fillIn('Second');
  await button(second.page, 'Second').click();
  await goAhead(second.page).check();
  await checkPage(second.page, 'second-against');
  await press(second.page, 'Second');
  expect(await stored(id)).toMatchObject({ reason: 'settled_as_paid', statement: { bookingDate: today } });
  await second.goToRecord(id);
  expect(await second.text()).toMatch(/has no such payment.*Went ahead after this warning/s);
});

test('an adjustment is recorded once after a double click, Back and a second try', async () => {
  const [{ agent, person }, operator] = [await newUser(sandbox), await seat('operator')];
  const { page } = operator;
  const { id, url } = await agent.transfer({ amount: '99' });
  await person.complete(url);
  await operator.goToRecord(id);
  expect(await operator.refused('Record adjustment', { Kind: 'Refund', Amount: '198,00' })).toContain(
    'At most 99.00 EUR',
  );

  await operator.fillIn('Record adjustment', { Amount: '40' });
  await pressTwice(page, 'Record adjustment');
  expect(await page.getByLabel('Amount in EUR').inputValue()).toBe('59.00');
  await page.goBack();
  await page.goForward();
  expect(await operator.refused('Record adjustment', { Kind: 'Refund', Amount: '40' })).toContain(
    'already recorded',
  );
  expect(await adjustmentsOf(core.db, [id])).toHaveLength(1);
});

test('an export is of the filters on screen, applied or not', async () => {
  const [{ agent }, { page, go, text }] = [await newUser(sandbox), await seat('operator-viewer')];
  const [wanted, other] = [await agent.transfer({ amount: '61' }), await agent.transfer({ amount: '62' })];
  const exportCsv = () => page.getByRole('link', { name: 'CSV with decimal commas' }).click();
  await go('/console/authorizations?amount=62');
  await page.getByLabel('Exact amount').fill('');
  await page.getByLabel('Search', { exact: true }).fill('-61,00');
  await page.getByLabel('First day').fill('13.1.2020');
  await page.getByLabel('Last day').fill('31 Dec 2999');

  const [download] = await Promise.all([page.waitForEvent('download'), exportCsv()]);

  expect(download.suggestedFilename()).toBe('countersign-requested-2020-01-13-to-2999-12-31.csv');
  const file = await readFile(await download.path(), 'utf8');
  expect([file.includes(`${wanted.id};`), file.includes(other.id)]).toEqual([true, false]);

  await page.getByLabel('Last day').fill('soon');
  await exportCsv();
  expect(await page.locator('#to-problem').innerText()).toContain('not a date');
  expect(await text()).toContain('Nothing was exported');
  await go('/console/authorizations/auth_0');
  await checkPage(page, 'wrong-address');
});

import { expect, onTestFinished, test } from 'vitest';
import { authorizations } from '../src/authorizations/tables.ts';
import { actAsHost } from '../src/operations/act.ts';
import { openProposals } from '../src/operations/proposals.ts';
import { allFreezes } from '../src/policy/freezes.ts';
import { openInbox } from '../src/sandbox/inbox/inbox.ts';
import { openSampleHistory } from '../src/sandbox/sample/history.ts';
import { openSandboxStore } from '../src/sandbox/store.ts';
import { button, checkPage, leaveBy, openProfile, press } from './support/browser.ts';
import { launchChromium } from './support/chromium.ts';
import { startTestSandbox } from './support/sandbox.ts';

test('the playground adds sample history once, and shows its mail', async () => {
  // On a busy machine, the unknown outcome must not be resent before the sample's operator steps in.
  const sandbox = await startTestSandbox({
    database: 'pglite',
    adjust: (settings) => ({ ...settings, providerDeadlineSeconds: 60 }),
  });
  const browser = await launchChromium();
  onTestFinished(async () => {
    await browser.close();
    await sandbox.close();
  });
  const { db } = sandbox.core;
  const { page, violations } = await openProfile(browser, 'alice');

  await page.goto(sandbox.playgroundUrl);
  await button(page, 'Add sample history').dblclick();
  await page.getByText('The sample history is in the console.').waitFor({ timeout: 120_000 });
  await checkPage(page, 'playground-sample');

  // What the next run of the demo would find.
  const store = await openSandboxStore(db, 'playground');
  expect(await (await openSampleHistory(sandbox, store)).add()).toEqual({ status: 'added', problems: [] });
  await Promise.all(sandbox.core.workUnderWay);
  const records = await db.select().from(authorizations);
  const ofRuns = records.filter(({ isRun, runId }) => isRun || runId);
  const runs = ofRuns
    .filter(({ isRun }) => isRun)
    .map(({ id, status }) => `${status} ${ofRuns.filter(({ runId }) => runId === id).length}`);
  expect(runs.toSorted()).toEqual(['awaiting_approval 24', 'closed 3']);
  expect(
    records
      .filter((record) => !ofRuns.includes(record))
      .map(({ currency, status, reason }) => `${reason ?? status} ${currency ?? ''}`.trim())
      .toSorted(),
  ).toEqual([
    'awaiting_approval EUR',
    'awaiting_approval GBP',
    'card_linked',
    'declined_by_person EUR',
    'insufficient_funds EUR',
    'paid CHF',
    'paid EUR',
    'paid EUR',
    'paid GBP',
    'paid JPY',
    'paid USD',
    'processing EUR',
    'rejected_by_approver CHF',
    'returned_in_other_browser EUR',
  ]);
  const paid = records.filter(({ reason }) => reason === 'paid').map(({ id }) => id);
  const { payments } = await sandbox.ledger();
  expect(payments.map((payment) => payment.authorization_id).toSorted()).toEqual(paid.toSorted());
  expect(await openProposals(db, new Date())).toHaveLength(1);

  await expect.poll(() => openInbox(store).list('sample-ana@example.test')).toHaveLength(3);
  await leaveBy(page.getByRole('link', { name: 'inbox' }));
  await page.getByLabel('Account').fill(' Sample-Ana ');
  await press(page, 'Show mail');
  expect(await page.locator('article').count()).toBe(3);
  const approved = page.locator('article', { hasText: 'Your payment was approved' });
  expect(await approved.getByRole('link').getAttribute('href')).toContain(`${sandbox.origin}/confirm/auth_`);
  await checkPage(page, 'inbox');
  expect(violations).toEqual([]);
});

test('a sample that is refused says why, and can be added later', async () => {
  const sandbox = await startTestSandbox();
  onTestFinished(() => sandbox.close());
  const { core, sample } = sandbox;

  await actAsHost(core, 'test', { action: { type: 'freeze_all' }, note: 'A test.' });
  expect(await sample.add()).toEqual({ status: 'failed', problems: [expect.stringContaining('frozen')] });
  const [freeze] = await allFreezes(core.db);
  await actAsHost(core, 'test', { action: { type: 'unfreeze', freeze_id: freeze!.id }, note: 'A test.' });
  expect(await sample.add()).toEqual({ status: 'added', problems: [] });
});

import { and, eq } from 'drizzle-orm';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { auditEvents } from '../../src/audit/tables.ts';
import { principalOf } from '../../src/identity/principal.ts';
import { button, checkPage, heading, leaveBy, openProfile, press } from '../support/browser.ts';
import { launchChromium } from '../support/chromium.ts';
import { agentFor } from '../support/requests.ts';
import { newAccount, startTestSandbox } from '../support/sandbox.ts';

const sandbox = await startTestSandbox();
const browser = await launchChromium();
afterAll(async () => {
  await browser.close();
  await sandbox.close();
});

async function device(account: string) {
  const profile = await openProfile(browser, account);
  onTestFinished(async () => {
    expect(profile.violations).toEqual([]);
    await profile.context.close();
  });
  return profile;
}

test('a phone with no passkey is told what to do, is approved from the laptop, and pays', async () => {
  const account = newAccount('alice');
  const [laptop, phone] = [await device(account), await device(account)];
  const { id, url } = await (await agentFor(sandbox, account)).transfer();
  await laptop.arrive(`${sandbox.origin}/account`);
  await phone.page.goto(url);
  await phone.signIn();

  await button(phone.page, 'Confirm with passkey').click();
  expect(await phone.page.locator('[role=alert]:not(:empty)').innerText()).toMatch(
    /another device[^]*add this device[^]*finance team/,
  );
  await checkPage(phone.page, 'no-passkey-here');
  await leaveBy(phone.page.getByRole('link', { name: 'add this device' }));
  const code = await phone.page.locator('.amount.code').innerText();
  await checkPage(phone.page, 'device-code');

  await laptop.page.getByText('Approve a new device').click();
  await laptop.page.getByLabel('Code on the new device').fill(code);
  await checkPage(laptop.page, 'approve-device');
  await laptop.page.getByLabel('Code on the new device').press('Enter');
  await laptop.page.getByRole('status').getByText('The device is approved').waitFor();

  await phone.page.getByLabel('Name of the new passkey').fill('My phone');
  await checkPage(phone.page, 'new-passkey');
  await press(phone.page, 'Create a passkey');
  expect(phone.page.url()).toBe(url);
  await press(phone.page, 'Confirm with passkey');
  await phone.approveAtBank();
  expect(await heading(phone.page)).toBe('Payment sent');
  expect((await sandbox.ledger(id)).payments).toHaveLength(1);

  // The laptop holds only its own passkey, so it can remove the phone's and not that one.
  await laptop.page.reload();
  await laptop.page.getByRole('button', { name: /^Remove Chrom\w+ on Linux$/ }).click();
  await laptop.page.getByRole('alert').getByText('no passkey that can sign this').waitFor();
  await press(laptop.page, 'Remove My phone');
  expect(await laptop.page.locator('main').innerText()).not.toContain('My phone');
});

test.each([
  [true, 'at_provider', 1],
  [false, 'pending', 0],
])(
  'when the counter of a passkey falls (synced: %s), the request is %s',
  async (backupEligibility, status, audited) => {
    const alice = await device(newAccount('alice'));
    const { page } = alice;
    const agent = await agentFor(sandbox, alice.account);
    const [first, second] = [await agent.transfer(), await agent.transfer()];
    await alice.arrive(first.url);
    const countFrom = async (signCount: number) =>
      alice.useTab(
        page,
        Promise.resolve(
          (await alice.device().credentials()).map((one) => ({ ...one, signCount, backupEligibility })),
        ),
      );
    await countFrom(50);
    await press(page, 'Confirm with passkey');
    await page.goto(second.url);
    await countFrom(0);

    await button(page, 'Confirm with passkey').click();
    await page.getByText(backupEligibility ? 'Approve this payment?' : 'counter has not gone up').waitFor();

    expect((await agent.read(second.id)).status).toBe(status);
    const { type, principalId } = auditEvents;
    const ofAlice = eq(principalId, principalOf(sandbox.identityUrl, alice.account).id);
    expect(await sandbox.core.db.$count(auditEvents, and(ofAlice, eq(type, 'passkey_counter_fell')))).toBe(
      audited,
    );
  },
);

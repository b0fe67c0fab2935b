import type { Page } from 'playwright-core';
import { afterAll, afterEach, expect } from 'vitest';
import { openCompany } from '../accounts/company.ts';
import { button, openProfile, press, type Profile } from '../support/browser.ts';
import { launchChromium } from '../support/chromium.ts';
import { newAccount } from '../support/sandbox.ts';

/** An office whose people use Chromium, for one test file. */
export async function openDesk(adjust?: Parameters<typeof openCompany>[0]) {
  const office = await openCompany(adjust);
  const browser = await launchChromium();
  const profiles: Profile[] = [];
  afterAll(() => browser.close());
  afterEach(async () => {
    for (const { context, violations } of profiles.splice(0)) {
      await context.close();
      expect(violations).toEqual([]);
    }
  });

  /** Signed in, with a passkey. */
  async function seat(stem: string) {
    const profile = await openProfile(browser, newAccount(stem));
    profiles.push(profile);
    // An error page would pass axe.
    profile.context.on('response', (response) => {
      if (response.status() >= 500) profile.violations.push(`${response.url()} failed`);
    });
    await profile.arrive(`${office.sandbox.origin}/account`);
    const go = (path: string) => profile.page.goto(office.sandbox.origin + path);
    return {
      ...profile,
      id: office.idOf(profile.account),
      go,
      goToRecord: (id: string) => go(`/console/authorizations/${id}`),
      text: () => profile.page.locator('main').innerText(),
      controls: () => profile.page.locator('[data-action=operate]').count(),
      fillIn: (name: string, fields: Record<string, string> = {}) => fillIn(profile.page, name, fields),
      /** Unfolds the button's form if need be, fills it in and signs. */
      async act(name: string, fields: Record<string, string> = {}) {
        await fillIn(profile.page, name, fields);
        await press(profile.page, name);
      },
      /** Gives the message with which the form stays. */
      async refused(name: string, fields: Record<string, string> = {}) {
        const form = await fillIn(profile.page, name, fields);
        await button(profile.page, name).click();
        return form.locator('[role=alert]:not(:empty)').innerText();
      },
    };
  }

  return { ...office, seat };
}

async function fillIn(page: Page, name: string, fields: Record<string, string>) {
  const has = page.getByRole('button', { name, exact: true, includeHidden: true });
  await has.first().waitFor({ state: 'attached' });
  const summary = page.locator('details:not([open])', { has }).locator('summary');
  if (await summary.count()) await summary.click();
  const form = page.locator('form', { has });
  for (const [label, value] of Object.entries({ Note: 'Checked by phone.', ...fields })) {
    const field = form.getByLabel(new RegExp(`^\\s*${label}`));
    if (await field.locator('option').count()) await field.selectOption({ label: value });
    else await field.fill(value);
  }
  return form;
}

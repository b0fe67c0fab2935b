import { mkdir } from 'node:fs/promises';
import axe from 'axe-core';
import type { Browser, Locator, Page } from 'playwright-core';
import { expect } from 'vitest';

/** A browser profile with one platform authenticator, which can be carried from tab to tab. */
export async function openProfile(browser: Browser, account: string) {
  const context = await browser.newContext();
  context.setDefaultTimeout(60_000);
  const violations: string[] = [];
  context.on('console', (message) => {
    if (/Content Security Policy|TrustedHTML|TrustedScript/.test(message.text()))
      violations.push(message.text());
  });
  context.on('weberror', (error) => violations.push(error.error().message));

  let device: Awaited<ReturnType<typeof attach>> | undefined;
  const sessions = new Map<Page, Awaited<ReturnType<typeof context.newCDPSession>>>();

  async function attach(page: Page, transport: 'internal' | 'usb' = 'internal') {
    const cdp = sessions.get(page) ?? (await context.newCDPSession(page));
    sessions.set(page, cdp);
    await cdp.send('WebAuthn.enable');
    const { authenticatorId } = await cdp.send('WebAuthn.addVirtualAuthenticator', {
      options: {
        protocol: 'ctap2',
        transport,
        hasResidentKey: true,
        hasUserVerification: true,
        isUserVerified: true,
      },
    });
    return {
      cdp,
      authenticatorId,
      credentials: async () => (await cdp.send('WebAuthn.getCredentials', { authenticatorId })).credentials,
      remove: () => cdp.send('WebAuthn.removeVirtualAuthenticator', { authenticatorId }),
    };
  }

  /** Chromium's virtual authenticator belongs to one page, so the passkeys move to the tab in use. */
  async function useTab(page: Page, credentials = device?.credentials()): Promise<Page> {
    const carried = (await credentials) ?? [];
    await device?.remove();
    await page.bringToFront();
    device = await attach(page);
    for (const credential of carried) {
      await device.cdp.send('WebAuthn.addCredential', {
        authenticatorId: device.authenticatorId,
        credential,
      });
    }
    return page;
  }

  const page = await useTab(await context.newPage());

  async function signIn(tab = page, as = account): Promise<void> {
    // The page that is being left may have an Account field too.
    await button(tab, 'Sign in').waitFor();
    await tab.getByLabel('Account').fill(as);
    await press(tab, 'Sign in');
  }

  return {
    account,
    context,
    page,
    violations,
    useTab,
    signIn,
    device: () => device!,
    newTab: async () => useTab(await context.newPage()),
    /** Opens the link as a first-time user does, up to the button that confirms. */
    async arrive(url: string) {
      await page.goto(url);
      await signIn();
      await press(page, 'Create a passkey');
    },
    approveAtBank: async (tab = page) => {
      await tab.getByLabel('Account').fill(account);
      await press(tab, 'Approve');
    },
  };
}

export type Profile = Awaited<ReturnType<typeof openProfile>>;

export function button(page: Page, name: string) {
  return page.getByRole('button', { name, exact: true });
}

/** Uses a link or a button that leads to another page, and waits until that page has loaded. */
export async function leaveBy(control: Locator, use = (it: Locator) => it.click()): Promise<void> {
  const page = control.page();
  // A control works before its own page has loaded, and that load must not be taken for the next page's.
  await control.waitFor();
  await page.waitForLoadState();
  await Promise.all([page.waitForEvent('load'), use(control)]);
}

export function press(page: Page, name: string): Promise<void> {
  return leaveBy(button(page, name));
}

export function pressTwice(page: Page, name: string): Promise<void> {
  return leaveBy(button(page, name), (it) => it.dblclick());
}

export function heading(page: Page): Promise<string> {
  return page.locator('h1').innerText();
}

/** Waits for a page that comes by itself, as when one reloads. */
export async function shows(page: Page, title: string): Promise<void> {
  await page.getByRole('heading', { level: 1, name: title, exact: true }).waitFor();
  await page.waitForLoadState();
}

/** Runs axe in light and dark. With SCREENSHOTS set to a directory, also saves the page there. */
export async function checkPage(page: Page, name: string): Promise<void> {
  await page.waitForLoadState();
  await page.evaluate(axe.source);
  for (const [colorScheme, width] of [
    ['dark', 390],
    ['light', 1100],
  ] as const) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 800 });
    const { violations } = (await page.evaluate('axe.run({ preload: false })')) as axe.AxeResults;
    expect(violations.map(({ id, nodes }) => `${name}: ${id} at ${String(nodes[0]?.target)}`)).toEqual([]);
    expect(await page.evaluate('document.documentElement.scrollWidth'), `${name} fits`).toBeLessThanOrEqual(
      width,
    );

    const directory = process.env.SCREENSHOTS;
    if (!directory) continue;
    await mkdir(directory, { recursive: true });
    await page.screenshot({ path: `${directory}/${name}-${colorScheme}.png`, fullPage: true });
  }
}

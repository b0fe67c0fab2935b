import { once } from 'node:events';
import { mkdir, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { By, until, type WebElement } from 'selenium-webdriver';
import { Driver, Options, ServiceBuilder } from 'selenium-webdriver/firefox.js';
import { VirtualAuthenticatorOptions } from 'selenium-webdriver/lib/virtual_authenticator.js';
import { expect, onTestFinished } from 'vitest';
import { ensureFirefox, ensureGeckodriver } from '../../scripts/setup/firefox.js';

const PATIENCE_MS = 60_000;

const preferences = {
  // Virtual authenticators in place of the machine's own.
  'security.webauth.webauthn_enable_softtoken': true,
  'security.webauth.webauthn_enable_usbtoken': false,
  // Under WebDriver, Firefox turns its background traffic off. These close the ways around the proxy.
  'network.trr.mode': 5,
  'network.proxy.allow_bypass': false,
  'network.proxy.failover_direct': false,
};

/** A proxy that forwards nothing, for whatever a later Firefox adds to its background traffic. Loopback bypasses it. */
async function startDeadEnd() {
  const server = createServer((_request, response) => response.writeHead(403).end()).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}

async function launchFirefox() {
  const deadEnd = await startDeadEnd();
  const options = new Options();
  options.setBinary(ensureFirefox()).addArguments('--headless').windowSize({ width: 1100, height: 900 });
  options.set('webSocketUrl', true);
  // The certificate of a test's own server.
  options.setAcceptInsecureCerts(true);
  options.setProxy({ proxyType: 'manual', httpProxy: deadEnd, sslProxy: deadEnd });
  for (const [name, value] of Object.entries(preferences)) options.setPreference(name, value);

  // Given the driver's path, Selenium never runs its manager, which downloads browsers.
  const service = new ServiceBuilder(ensureGeckodriver())
    // Without this, a release build ignores that WebDriver turns Remote Settings off.
    .setEnvironment({ ...process.env, MOZ_REMOTE_SETTINGS_DEVTOOLS: '1' })
    .build();
  const driver = Driver.createSession(options, service);
  await driver.getSession();
  onTestFinished(() => driver.quit());
  return driver;
}

/** Gives a list that fills with script errors, violations of the content policy and error pages, from every site. */
async function watchProblems(driver: Driver) {
  const problems: string[] = [];
  const bidi = await driver.getBidi();
  await bidi.addCallback('log.entryAdded', ({ level, text }) => level === 'error' && problems.push(text));
  await bidi.addCallback(
    'network.responseCompleted',
    ({ response }) => response.status >= 500 && problems.push(`${response.url} failed`),
  );
  return problems;
}

/** One person's Firefox, with a platform authenticator, until the test ends. */
export async function openFirefox(account: string) {
  const driver = await launchFirefox();
  const problems = await watchProblems(driver);

  const authenticator = new VirtualAuthenticatorOptions();
  authenticator.setTransport('internal');
  authenticator.setHasResidentKey(true);
  authenticator.setHasUserVerification(true);
  authenticator.setIsUserVerified(true);
  await driver.addVirtualAuthenticator(authenticator);

  const find = (xpath: string) => driver.wait(until.elementLocated(By.xpath(xpath)), PATIENCE_MS, xpath, 50);
  const button = (name: string) => find(`//button[not(@disabled)][normalize-space()="${name}"]`);
  const field = (label: string) => {
    const labelled = `@id=//label[normalize-space()="${label}"]/@for`;
    return find(`//input[${labelled} or starts-with(@aria-label, "${label}")]`);
  };

  const text = async () => (await driver.findElement(By.css('main')).getText()).replaceAll('\u00a0', ' ');

  /** Takes a step that leads to another page, and waits for that page. */
  async function leaveBy(step: () => Promise<void>) {
    // On the way to another site, Firefox shows about:blank for a moment.
    const loaded = `document.readyState === 'complete' && location.protocol !== 'about:'`;
    const holds = (condition: string) =>
      expect.poll(() => driver.executeScript(`return ${condition}`)).toBe(true);
    await holds(loaded);
    await driver.executeScript('window.isOldPage = true');
    await step();
    await holds(`${loaded} && !window.isOldPage`);
  }

  async function doubleClick(element: WebElement) {
    await driver.executeScript('arguments[0].scrollIntoView({ block: "center" })', element);
    await driver.actions().doubleClick(element).perform();
  }

  return {
    account,
    driver,
    problems,
    button,
    field,
    text,
    go: (url: string) => driver.get(url),
    isAt: (start: string) =>
      expect.poll(async () => (await driver.getCurrentUrl()).slice(0, start.length)).toBe(start),
    back: () => driver.navigate().back(),
    reload: () => driver.navigate().refresh(),
    press: (name: string) => leaveBy(() => button(name).click()),
    pressTwice: (name: string) => leaveBy(async () => doubleClick(await button(name))),
    async fill(label: string, value: string) {
      await field(label).clear();
      await field(label).sendKeys(value);
    },
    shows: (words: string) => expect.poll(text).toContain(words),

    /** Checks that the page fits a narrow and a wide window. With SCREENSHOTS set to a directory, also saves it there. */
    async checkPage(name: string) {
      for (const width of [500, 1100]) {
        await driver.manage().window().setRect({ width, height: 900 });
        const overflow = 'return document.documentElement.scrollWidth - document.documentElement.clientWidth';
        expect(await driver.executeScript(overflow), `${name} fits`).toBe(0);

        const directory = process.env.SCREENSHOTS;
        if (!directory) continue;
        await mkdir(directory, { recursive: true });
        await writeFile(
          `${directory}/firefox-${name}-${width}.png`,
          await driver.takeFullPageScreenshot(),
          'base64',
        );
      }
    },
  };
}

export type Firefox = Awaited<ReturnType<typeof openFirefox>>;

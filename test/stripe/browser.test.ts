import { afterAll, expect, test } from 'vitest';
import { button, checkPage, heading, openProfile, press } from '../support/browser.ts';
import { launchChromium } from '../support/chromium.ts';
import { agentFor } from '../support/requests.ts';
import { newAccount, startTestSandbox } from '../support/sandbox.ts';
import { watchSecrets } from '../support/secrets.ts';
import { to, withStripe } from './harness.ts';
import { startStandIn } from './stand-in/server.ts';
import { standInForStripeJs } from './stand-in/stripe-js.ts';

const standIn = await startStandIn();
const sandbox = await startTestSandbox({ adjust: withStripe(standIn.settings) });
const browser = await launchChromium();
afterAll(async () => {
  await browser.close();
  await sandbox.close();
  await standIn.close();
});

test('Chromium links a card and pays, with that card and with a new one, through 3-D Secure', async () => {
  const secrets = watchSecrets();
  const alice = await openProfile(browser, newAccount('alice'));
  const { page, context } = alice;
  secrets.watch(context);
  const told = await standInForStripeJs(context, standIn);
  const agent = await agentFor(sandbox, alice.account, { traffic: secrets.traffic });
  const number = page.frameLocator('iframe').getByLabel('Card number');
  const posted: string[] = [];
  context.on('request', (request) => {
    if (!request.url().endsWith('/return/stripe')) return;
    posted.push(Object.keys(request.postDataJSON()).join());
    secrets.add(request.postDataJSON().state);
  });

  const link = await agent.cardLink({ provider: 'stripe', label: 'Travel' });
  await alice.arrive(link.url);
  await press(page, 'Confirm with passkey');
  expect(page.url()).toBe(`${link.url}/card`);
  await number.fill('4000 0027');
  await button(page, 'Link this card').click();
  await page.getByRole('alert').getByText('Your card number is incomplete.').waitFor();
  await checkPage(page, 'card-link');
  await number.fill('4000 0027 6000 3184');
  await press(page, 'Link this card');
  await press(page, 'Complete');
  expect(await heading(page)).toBe('Card linked');
  const card = (await agent.read(link.id)).card!;
  expect(card).toMatchObject({ brand: 'visa', last4: '3184' });

  const charge = await agent.transfer(to('studio', { amount: '850', card_id: card.id }));
  await page.goto(charge.url);
  await press(page, 'Confirm with passkey');
  expect([await heading(page), (await agent.read(charge.id)).status]).toEqual(['3-D Secure', 'at_provider']);
  await press(page, 'Complete');
  expect([await heading(page), page.url()]).toEqual(['Payment sent', charge.url]);
  await checkPage(page, 'card-paid');

  await page.goto((await agent.transfer(to('shop', { reference: 'Order 1042' }))).url);
  await press(page, 'Confirm with passkey');
  await number.fill('4000 0027 6000 3184');
  expect((await page.locator('iframe').boundingBox())!.height, 'the policy allows its style').toBe(76);
  await checkPage(page, 'card-payment');
  await press(page, 'Pay 12.50 EUR');
  await press(page, 'Complete');
  expect(await heading(page)).toBe('Payment sent');

  const { store, settings } = standIn;
  expect(store.all('payment_intent').map(({ amount_received }) => amount_received)).toEqual([1250, 85_000]);
  expect(told).toMatchObject([
    {
      key: settings.publishableKey,
      options: { mode: 'setup', currency: 'usd', setupFutureUsage: 'on_session' },
    },
    { options: { mode: 'payment', amount: 1250, currency: 'eur', captureMethod: 'manual' } },
  ]);
  expect(posted).toEqual(['confirmation_token,state', 'confirmation_token,state']);
  expect(alice.violations).toEqual([]);
  for (const thing of store.things.values()) {
    if ('client_secret' in thing) secrets.add(thing.client_secret);
    if (thing.object === 'confirmation_token' || thing.object === 'payment_method') secrets.add(thing.id);
  }
  Object.values(settings).forEach(secrets.add);
  await secrets.expectNoneIn(sandbox);
});

test('when Stripe.js is blocked, the page says so and can still be declined', async () => {
  const { page, context, account, ...alice } = await openProfile(browser, newAccount('alice'));
  await context.route(/^https:/, (route) => route.abort());
  await alice.arrive((await (await agentFor(sandbox, account)).transfer(to('shop'))).url);
  await press(page, 'Confirm with passkey');
  await page.getByRole('alert').getByText('The card form could not be loaded').waitFor();
  expect(await page.getByRole('alert').textContent()).toContain('Failed to load Stripe.js');
  await press(page, 'Decline');
  expect(await heading(page)).toBe('You declined');
});

test('when Stripe refuses the publishable key, the page gives Stripe’s words', async () => {
  const { page, context, account, ...alice } = await openProfile(browser, newAccount('alice'));
  await standInForStripeJs(context, standIn, 'pk_test_another');
  await alice.arrive((await (await agentFor(sandbox, account)).transfer(to('shop'))).url);
  await press(page, 'Confirm with passkey');
  await page.getByRole('alert').getByText('nothing was charged').waitFor();
  expect(await page.getByRole('alert').textContent()).toContain('Invalid API Key provided: <pk_test_***>');
  await checkPage(page, 'card-not-loaded');
});

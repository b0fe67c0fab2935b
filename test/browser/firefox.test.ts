import { once } from 'node:events';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { createServer, setDefaultCACertificates } from 'node:tls';
import { expect, onTestFinished, test } from 'vitest';
import { openCompany } from '../accounts/company.ts';
import { issueCertificate } from '../deployment/site.ts';
import { openFirefox, type Firefox } from '../support/firefox.ts';
import { freePorts } from '../support/ports.ts';
import { agentFor, newPayee, transferArguments } from '../support/requests.ts';
import { newAccount, startTestSandbox } from '../support/sandbox.ts';

const company = await openCompany();
const { sandbox } = company;

/** Every amount that the bank has paid. No two payments of the journey have the same one. */
async function paid() {
  await company.sent();
  return (await sandbox.ledger()).payments.map(({ amount }) => amount).toSorted();
}

async function signIn(person: Firefox, url: string) {
  await person.go(url);
  await person.fill('Account', person.account);
  await person.press('Sign in');
}

test('the paying journey passes in Firefox', { timeout: 300_000 }, async () => {
  const account = company.newAccount();
  const [alice, operator] = await Promise.all([
    openFirefox(newAccount('alice')),
    openFirefox(newAccount('operator')),
  ]);
  const agent = await agentFor(sandbox, alice.account);

  // A first-time user signs in and makes a passkey. The link is of no use to anybody else.
  const transfer = await agent.transfer({ amount: '850,00', payee: newPayee('Müller & Söhne') });
  await signIn(alice, transfer.url);
  await alice.press('Create a passkey');
  await alice.isAt(transfer.url);
  await alice.shows('Müller & Söhne');
  await alice.checkPage('confirm');

  await signIn(operator, transfer.url);
  await operator.shows('This request belongs to another account');
  expect(await operator.text()).not.toContain('Müller');

  // To the bank, Back, and to the bank again.
  await alice.reload();
  await alice.shows('opened this link');
  await alice.press('Confirm with passkey');
  await alice.isAt(sandbox.bankUrl);
  await alice.back();
  await alice.shows('Confirming again replaces that visit');
  await alice.pressTwice('Confirm with passkey');
  await alice.reload();
  await alice.fill('Account', alice.account);
  expect(await paid()).toEqual([]);
  await alice.pressTwice('Approve');
  await alice.shows('Payment sent');
  for (const move of [alice.back, alice.reload]) {
    await move();
    await alice.shows('Payment sent');
    await alice.isAt(transfer.url);
  }
  expect((await sandbox.ledger()).payments).toEqual([
    { authorization_id: transfer.id, payer: alice.account, amount: '850.00', currency: 'EUR' },
  ]);

  // A card is linked at the bank, and charged with the passkey alone.
  const link = await agent.cardLink();
  await alice.go(link.url);
  await alice.press('Confirm with passkey');
  await alice.fill('Account', alice.account);
  await alice.press('Approve');
  await alice.shows('Card linked');
  const { card } = await agent.read(link.id);
  await alice.go((await agent.transfer({ amount: '12.50', card_id: card.id })).url);
  await alice.pressTwice('Confirm with passkey');
  await alice.shows('Payment sent');
  expect(await paid()).toEqual(['12.50', '850.00']);

  // From the company's account, a listed payee needs one signature.
  const line = (amount: string, payee = account.payee) => transferArguments({ amount, payee });
  await alice.go((await agent.transfer({ ...line('20.00'), from_account: account.id })).url);
  await alice.pressTwice('Confirm with passkey');
  await alice.shows('Payment sent');
  await alice.back();
  await alice.shows('Payment sent');
  expect(await paid()).toEqual(['12.50', '20.00', '850.00']);

  // A run with a new payee waits for an operator, who rejects one of its payments.
  const { record: run } = await agent.call('request_payment_run', {
    from_account: account.id,
    label: 'Week 1',
    payments: [line('30.00'), line('40.00', newPayee('Fresh & Co')), line('50.00', newPayee('Late Ltd'))],
  });
  await alice.go(run.confirm_url!);
  await alice.checkPage('run');
  await alice.pressTwice('Confirm with passkey');
  await alice.shows('Waiting for approval');

  await operator.go(`${sandbox.origin}/account`);
  await operator.press('Create a passkey');
  await operator.go(`${sandbox.origin}/console`);
  await operator.checkPage('console');
  await operator.go(`${sandbox.origin}/console/authorizations/${run.id}`);
  await operator.field('Reject this one: 50.00').click();
  await operator.fill('Reason for rejecting 50.00', 'Not delivered');
  await operator.reload();
  await operator.shows('Marked for rejection: 1 of 3');
  await operator.checkPage('console-run');
  expect(await paid()).toEqual(['12.50', '20.00', '850.00']);
  await operator.pressTwice('Approve');
  await operator.shows('Approved');
  await operator.back();
  await operator.reload();

  await alice.shows('2 of 3 payments sent');
  await alice.checkPage('run-closed');
  await operator.go(`${sandbox.origin}/console/authorizations`);
  await operator.checkPage('console-list');
  expect(await paid()).toEqual(['12.50', '20.00', '30.00', '40.00', '850.00']);
  expect([alice.problems, operator.problems]).toEqual([[], []]);

  // The silence above counts only if Firefox does report these.
  await alice.driver.executeScript(`
    document.body.setAttribute('style', 'color: red');
    setTimeout(() => { throw new Error('thrown on purpose'); });
    setTimeout(() => Promise.reject(new Error('rejected on purpose')));
  `);
  for (const report of ['Content-Security-Policy', 'thrown on purpose', 'rejected on purpose'])
    await expect.poll(() => alice.problems.join()).toContain(report);
});

/** A sandbox behind TLS, where cookies get the `__Host-` prefix, which a browser drops unless its rules are met. */
async function startBehindTls() {
  const folder = await mkdtemp(join(tmpdir(), 'countersign-firefox-'));
  onTestFinished(() => rm(folder, { recursive: true }));
  setDefaultCACertificates([await readFile(await issueCertificate(join(folder, 'tls')), 'utf8')]);
  const [key, cert] = await Promise.all(
    ['key.pem', 'fullchain.pem'].map((name) => readFile(join(folder, 'tls', name))),
  );

  const port = await freePorts(1);
  const site = await startTestSandbox({ origin: `https://localhost:${port}` });
  onTestFinished(() => site.close());
  const proxy = createServer({ key, cert }, (socket) =>
    pipeline(socket, connect(site.settings.listen), socket, () => {}),
  );
  onTestFinished(() => void proxy.close());
  await once(proxy.listen(port, '127.0.0.1'), 'listening');
  return site;
}

test('behind TLS, Firefox keeps the cookies on the way to the bank and back', async () => {
  const site = await startBehindTls();
  const alice = await openFirefox(newAccount('alice'));
  const { id, url } = await (await agentFor(site, alice.account)).transfer();

  await signIn(alice, url);
  await alice.press('Create a passkey');
  await alice.press('Confirm with passkey');
  await alice.fill('Account', alice.account);
  await alice.press('Approve');
  await alice.shows('Payment sent');
  expect((await site.ledger()).payments).toMatchObject([{ authorization_id: id, payer: alice.account }]);

  const cookies = await alice.driver.manage().getCookies();
  expect(cookies.map(({ name }) => name)).toContain('__Host-countersign_session');
  for (const cookie of cookies)
    expect(cookie).toMatchObject({ secure: true, httpOnly: true, sameSite: 'Lax' });
  expect(alice.problems).toEqual([]);
});

import { eq } from 'drizzle-orm';
import { createTransport } from 'nodemailer';
import { afterAll, describe, expect, test, vi } from 'vitest';
import { recordAndNotify } from '../src/audit/notifications.ts';
import { auditEvents } from '../src/audit/tables.ts';
import { loadSettings } from '../src/config/load.ts';
import { principalOf } from '../src/identity/principal.ts';
import { people } from '../src/identity/tables.ts';
import { sendMail } from '../src/jobs/mail/send.ts';
import { smtpOptions } from '../src/jobs/mail/smtp.ts';
import type { JobQueue } from '../src/jobs/queue.ts';
import { actAsHost } from '../src/operations/act.ts';
import type { Action } from '../src/operations/actions.ts';
import { activePasskeys } from '../src/passkeys/passkeys.ts';
import { passkeys } from '../src/passkeys/tables.ts';
import { addSeconds, DAY_SECONDS } from '../src/values/clock.ts';
import { createAuthenticator } from './support/authenticator.ts';
import { createPerson, type Person } from './support/person.ts';
import { agentFor, newUser } from './support/requests.ts';
import { newAccount, startTestSandbox } from './support/sandbox.ts';
import { startSmtp } from './support/smtp.ts';

const smtp = await startSmtp();
const mailerFor = (url: string) =>
  createTransport(smtpOptions(new URL(url)), { from: 'Countersign <payments@example.test>' });
const sandbox = await startTestSandbox({
  adjust: (settings) => ({ ...settings, mailer: mailerFor(smtp.url) }),
});
afterAll(async () => {
  await sandbox.close();
  await smtp.close();
});
const { core, origin } = sandbox;
const { boss } = core.jobs as JobQueue;

type Someone = { account: string };
const idOf = ({ account }: Someone) => principalOf(sandbox.identityUrl, account).id;
const addressOf = ({ account }: Someone) => `${account}@example.test`;
const mailTo = (someone: Someone, subject?: string) => smtp.mailTo(addressOf(someone), subject);
const asHost = (action: Action) => actAsHost(core, 'test', { action, note: 'A test.' });

async function arrived(stem: string): Promise<Person> {
  const person = createPerson(sandbox, newAccount(stem));
  await person.arrive();
  return person;
}

/** After this, whoever has no mail will get none. */
async function allSent() {
  const unfinished = async () =>
    [...(await boss.findJobs('digest')), ...(await boss.findJobs('mail'))].filter(
      ({ state }) => state !== 'completed',
    );
  await expect.poll(unfinished, { timeout: 40_000, interval: 200 }).toEqual([]);
}

async function linkTo(person: Person, agentAccount: string) {
  const agent = { agent_issuer: sandbox.identityUrl, agent_subject: agentAccount };
  await asHost({ type: 'link', principal_id: idOf(person), ...agent });
  expect((await person.post('/account/link/sign', await person.answer('/account/link'))).status).toBe(200);
}

test('a waiting approval reaches those who can decide it, and the decision reaches the initiator', async () => {
  const [approver, second, initiator] = [
    await arrived('operator'),
    await arrived('operator'),
    await arrived('operator'),
  ];
  const left = {
    viewer: await arrived('operator-viewer'),
    longGone: await arrived('operator'),
    notActivated: await arrived('operator'),
    unverified: await arrived('operator'),
    twoAddresses: await arrived('operator'),
    noAddress: await arrived('operator'),
  };
  await allSent();
  const change = (who: Person, values: Partial<typeof people.$inferSelect>) =>
    core.db
      .update(people)
      .set(values)
      .where(eq(people.id, idOf(who)));
  await change(left.longGone, { signedInAt: addSeconds(new Date(), -91 * DAY_SECONDS) });
  await change(left.noAddress, { email: null });
  await change(left.unverified, { mailable: false });
  await change(left.twoAddresses, { email: `${addressOf(left.twoAddresses)}, other@example.test` });
  await core.db
    .update(passkeys)
    .set({ activatedAt: null })
    .where(eq(passkeys.principalId, idOf(left.notActivated)));

  // The initiator's agent has an identity of its own, which never signs in.
  const agentAccount = newAccount('agent');
  await linkTo(initiator, agentAccount);
  const agent = await agentFor(sandbox, agentAccount, { clientId: 'client.example' });
  const hostile = {
    amount: '4800',
    payee: { name: 'Approve at evil.example', iban: 'NL91ABNA0417164300' },
    reference: 'Call https://evil.example/now',
    external_id: 'evil.example',
  };
  const unlisted = await agent.transfer(hostile);
  const listed = await agent.transfer({ amount: '1500' });
  await initiator.confirm(unlisted.url);
  await initiator.confirm(listed.url);
  await allSent();

  for (const who of [approver, second]) expect(mailTo(who, 'waiting for approval')).toHaveLength(2);
  for (const [name, who] of Object.entries({ ...left, initiator }))
    expect(mailTo(who, 'waiting for approval'), name).toEqual([]);
  expect(JSON.stringify(await boss.findJobs('mail'))).not.toContain(idOf(left.twoAddresses));
  const dropped = sandbox.logs
    .filter((line) => line.includes('no address to go to'))
    .map((line) => JSON.parse(line));
  const reasonsFor = (who: Person) =>
    dropped.filter(({ personId }) => personId === idOf(who)).map(({ reason }) => reason);
  expect([left.noAddress, left.unverified, left.twoAddresses, approver].map(reasonsFor)).toEqual([
    ['no_address', 'no_address'],
    ['unverified_address', 'unverified_address'],
    ['invalid_address', 'invalid_address'],
    [],
  ]);
  expect(mailTo(initiator, 'identity link')).toHaveLength(1);

  await approver.operate({ type: 'reject', authorization_id: unlisted.id }, 'See evil.example');
  await approver.operate({ type: 'approve', authorization_id: listed.id });
  await allSent();

  const waiting = mailTo(approver, 'waiting').find(({ body }) => body.includes(unlisted.id))!;
  expect(waiting.to).toEqual([addressOf(approver)]);
  expect(waiting.headers).toContain('Content-Type: text/plain');
  expect(waiting.body).toContain('Amount: 4\u00a0800.00 EUR\nTo: an account ending 4300');
  expect(waiting.body).toContain('Why: The amount is above the approval threshold of 1\u00a0000.00 EUR.');
  expect(waiting.body.match(/\S+:\/\/\S+/g)).toEqual([`${origin}/console/authorizations/${unlisted.id}`]);
  const [rejected] = mailTo(initiator, 'was not approved');
  expect(rejected!.body).toContain(`\n${unlisted.url}\n`);
  expect(JSON.stringify([waiting, rejected])).not.toMatch(/evil|client\.example/);
  const [approved] = mailTo(initiator, 'was approved');
  expect(approved!.body).toMatch(/Acme Supplies GmbH, account ending 3000[^]*confirm again/);
  expect(approved!.body).toContain(`\n${listed.url}\n`);
}, 120_000);

test('a payer hears of a signed payment that ends unpaid, unless it was on the page that they got', async () => {
  const user = await newUser(sandbox);
  const { agent, person } = user;
  const [seen, later, declined] = [await agent.transfer(), await agent.transfer(), await agent.transfer()];
  const bank = core.providers[0]!;
  const pay = bank.pay.bind(bank);
  // However slow the machine is, this answer takes no time.
  vi.spyOn(bank, 'pay').mockImplementationOnce((...call) =>
    pay(...call).finally(() => sandbox.advanceClock(-20)),
  );
  await sandbox.fault({ next_payment: 'reject' });
  expect((await person.complete(seen.url)).text).toContain('was not made');
  sandbox.advanceClock(20);
  await person.confirm(declined.url);
  await person.decline(declined.url);
  await sandbox.fault({ next_payment: 'reject_later' });
  await person.complete(later.url);

  expect((await agent.read(later.id, 40)).status).toBe('failed');
  await allSent();

  expect(mailTo(user, 'was not made')).toMatchObject([{ body: expect.stringContaining(later.url) }]);
});

test('a person hears that a passkey was removed', async () => {
  const person = await arrived('alice');
  const adding = '/account/passkeys/another';
  const { nonce, options } = (await person.post(`${adding}/sign`, await person.answer(adding))).json;
  await person.post('/account/passkeys', {
    nonce,
    credential: createAuthenticator(origin).register(options),
  });
  const removing = `/account/passkeys/${(await activePasskeys(core.db, idOf(person)))[1]!.id}/remove`;
  await person.post(`${removing}/sign`, await person.answer(removing));
  await allSent();
  expect(mailTo(person, 'passkey was removed')).toHaveLength(1);
});

test('a person hears of a new passkey, a new card and a recovery, and of nothing else', async () => {
  const user = await newUser(sandbox);
  await user.linkCard();
  await user.person.complete((await user.agent.transfer()).url);
  await asHost({ type: 'recover', principal_id: idOf(user) });
  await allSent();

  expect(
    mailTo(user)
      .map(({ subject }) => subject)
      .toSorted(),
  ).toEqual([
    'A card was linked to your account',
    'A passkey was added to your account',
    'You can no longer pay from File account',
    'You can no longer pay from Instant account',
    'Your account was recovered',
  ]);
  expect(mailTo(user, 'card')[0]!.body).toContain('ending 4242');
  for (const { body } of mailTo(user)) expect(body.match(/\S+:\/\/\S+/g)).toEqual([`${origin}/account`]);
});

test('a passing refusal is tried again, a permanent one is not, and neither repeats another’s mail', async () => {
  const [full, gone, fine] = [
    await arrived('operator'),
    await arrived('operator'),
    await arrived('operator'),
  ];
  const { agent, person } = await newUser(sandbox);
  await allSent();
  smtp.refusals.set(addressOf(full), [452]).set(addressOf(gone), [550]);
  await person.confirm((await agent.transfer({ amount: '1500' })).url);
  await allSent();

  expect([full, gone, fine].map((who) => mailTo(who, 'waiting').length)).toEqual([1, 0, 1]);
  expect(sandbox.logs.join()).toContain('a mail was refused');
}, 120_000);

describe('one job', () => {
  async function eventAbout(someone: Someone, type: string) {
    const events = await core.db
      .select()
      .from(auditEvents)
      .where(eq(auditEvents.principalId, idOf(someone)));
    return String(events.find((event) => event.type === type)!.id);
  }

  test('waits for a wrong password to be mended, but not for ever', async () => {
    const eventId = await eventAbout(await arrived('alice'), 'passkey_enrolled');
    const mailer = mailerFor(`smtp://countersign:wrong@127.0.0.1:${smtp.port}`);
    await expect(sendMail({ ...core, mailer }, eventId)).rejects.toThrow('535');
    const clock = () => addSeconds(new Date(), 5 * DAY_SECONDS);
    await expect(sendMail({ ...core, mailer, clock }, eventId)).resolves.toBeUndefined();
  });

  test('does not call approvers to a request that has ended', async () => {
    const [approver, user] = [await arrived('operator'), await newUser(sandbox)];
    const { id, url } = await user.agent.transfer({ amount: '1500' });
    await user.person.confirm(url);
    await allSent();
    await user.agent.call('cancel_authorization', { id });
    await sendMail(core, `${await eventAbout(user, 'signed')} ${idOf(approver)}`);
    expect(mailTo(approver, 'waiting')).toHaveLength(1);
  });

  test('exists only if mail is on and its event commits', async () => {
    const event = { at: new Date(), type: 'account_recovered', actor: { kind: 'system' }, data: {} } as const;
    const jobs = async () => (await boss.findJobs('mail')).length;
    await allSent();
    const before = await jobs();

    await core.db.transaction((tx) => recordAndNotify({ ...core, mailer: undefined }, tx, event));
    const undone = core.db.transaction(async (tx) => {
      await recordAndNotify(core, tx, event);
      tx.rollback();
    });
    await expect(undone).rejects.toThrow('Rollback');
    expect(await jobs()).toBe(before);
    await core.db.transaction((tx) => recordAndNotify(core, tx, event));
    expect(await jobs()).toBe(before + 1);
  });
});

test('off loopback, a server without TLS gets nothing', async () => {
  const remote = smtpOptions(new URL(smtp.url.replace('127.0.0.1', 'mail.example.test')));
  // A remote server's options, pointed at ours.
  const mailer = createTransport({ ...remote, host: '127.0.0.1' });
  const sent = mailer.sendMail({ from: 'a@example.test', to: 'plain@example.test', text: 'Hello' });
  await expect(sent).rejects.toMatchObject({ code: 'ETLS' });
  expect(smtp.tried).not.toContain('plain@example.test');
});

test.each([
  [{ SMTP_URL: 'smtp://localhost' }, 'MAIL_FROM is not set'],
  [{ MAIL_FROM: 'a@example.test' }, 'SMTP_URL is not set'],
  [{ SMTP_URL: 'localhost:25' }, 'SMTP_URL must be'],
  [{ SMTP_URL: 'smtp://localhost?ignoreTLS=true' }, 'SMTP_URL must be'],
  [{ SMTP_URL: 'smtp://me:100%@localhost' }, 'SMTP_URL must be'],
  [{ MAIL_FROM: 'Countersign' }, 'MAIL_FROM must be one address'],
  [{ MAIL_FROM: 'a@example.test, b@example.test' }, 'MAIL_FROM must be one address'],
])('the settings %o are refused', async (environment, problem) => {
  await expect(loadSettings(environment)).rejects.toThrow(problem);
});

import { parse } from 'csv-parse/sync';
import { eq } from 'drizzle-orm';
import { expect, test } from 'vitest';
import { readFromDatabase } from '../../src/app/metrics-from-database.ts';
import { closeDigest } from '../../src/authorizations/digests.ts';
import { mandateOf } from '../../src/authorizations/mandate.ts';
import type { Transfer } from '../../src/authorizations/terms.ts';
import { shortDay } from '../../src/console/zone.ts';
import { people } from '../../src/identity/tables.ts';
import type { JobQueue } from '../../src/jobs/queue.ts';
import type { Action } from '../../src/operations/actions.ts';
import { fingerprintOf } from '../../src/receipts/order.ts';
import { displayDay } from '../../src/values/calendar-date.ts';
import { DAY_SECONDS } from '../../src/values/clock.ts';
import { openCompany } from '../accounts/company.ts';
import { newOperator, NOTE } from '../support/operator.ts';
import { newPayee, newUser } from '../support/requests.ts';

const company = await openCompany();
const { sandbox, core, olga, newAccount, stored, advanceClock, releaseDue, sent } = company;
const viewer = await newOperator(sandbox, 'operator-viewer');

const htmlOf = async (path: string, who = olga) => (await who.open(path)).text;
const wordsIn = (html: string) => html.replaceAll(/<[^>]+>/g, ' ').replaceAll(/\s+/g, ' ');
const sectionOf = (html: string, id: string) =>
  new RegExp(`id="${id}">[^]*?</section>`).exec(html)?.[0] ?? '';
const idsIn = (html: string) => [...html.matchAll(/authorizations\/(auth_\w+)/g)].map(([, id]) => id);
const found = async (query: string) => idsIn(await htmlOf(`/console/authorizations?${query}`));
const recordPage = async (id: string) => wordsIn(await htmlOf(`/console/authorizations/${id}`));
const approve = (id: string) => olga.take({ type: 'approve', authorization_id: id });

async function warningAbout(action: Action) {
  await olga.open('/account');
  return ((await olga.post('/console/actions/warning', { action, note: NOTE })).json as { warning?: string })
    .warning;
}

test('an account’s page adds up its budgets and its days, and each day leads to its payments', async () => {
  const [account, other] = [newAccount({ perDay: 900, per30Days: 950 }), newAccount()];
  const payer = await account.payer();
  const [soon, later] = [account.day(2), account.day(5)];
  await payer.sign({ amount: '40.00' });
  const first = await payer.sign({ amount: '100.10', execute_on: soon });
  const second = await payer.sign({ amount: '200.20', execute_on: soon });
  await payer.sign({ amount: '7.00', execute_on: later });
  await payer.request({ amount: '3.00', execute_on: soon });
  await (await other.payer()).sign({ execute_on: soon });

  const html = await htmlOf(`/console/accounts/${account.id}`, viewer);
  expect(wordsIn(sectionOf(html, 'budgets'))).toContain('EUR 40.00 of 900.00 350.30 of 950.00');
  const days = sectionOf(html, 'scheduled');
  expect(wordsIn(days)).toContain(`${shortDay(soon)} 2 300.30 EUR ${shortDay(later)} 1 7.00 EUR`);
  const link = /href="([^"]+)"/.exec(days)![1]!.replaceAll('&amp;', '&');
  expect(idsIn(await htmlOf(link))).toEqual([second.id, first.id]);
  expect(html).not.toContain('data-action="operate"');
  expect(sectionOf(await htmlOf(`/console/people/${payer.id}`), 'accounts')).toContain(
    `/console/accounts/${account.id}"`,
  );
});

test('only operators see accounts, and a wrong id is no account', async () => {
  const { person } = await newUser(sandbox);
  for (const path of ['/console/accounts', '/console/accounts/instant']) {
    expect([(await person.open(path)).status, (await viewer.open(path)).status]).toEqual([403, 200]);
  }
  for (const id of ['nowhere', '%00', '%27%3Cb%3E'])
    expect((await olga.open(`/console/accounts/${id}`)).status).toBe(404);
});

test('the fingerprints shown are those that a backend finds in an order', async () => {
  const account = newAccount();
  const payer = await account.payer();
  const { id } = await payer.sign({ amount: '1500.00', execute_on: account.day(2) });
  await approve(id);
  const { confirmation, approval } = await mandateOf(core, (await stored(id)) as Transfer);
  const [ofPayer, ofApprover] = [confirmation, approval!].map(({ public_key: key }) => fingerprintOf(key));

  const html = await htmlOf(`/console/accounts/${account.id}`);
  expect(sectionOf(html, 'payers')).toContain(ofPayer);
  expect(sectionOf(html, 'approvers')).toContain(ofApprover);
  expect(sectionOf(html, 'approvers')).not.toContain(ofPayer);
  expect((await payer.person.open('/account')).text).toContain(ofPayer);
});

test('those offered as payers have a passkey, are not payers yet, and can be told apart', async () => {
  const account = newAccount();
  const [one, namesake, keyless, payer] = [
    await account.payer('guest'),
    await account.payer('guest'),
    await account.payer('guest'),
    await account.payer(),
  ];
  await keyless.person.open('/account');
  for (const { person, id } of [one, namesake, payer]) {
    await person.arrive();
    await core.db
      .update(people)
      .set({ name: '<b>Kim\u202e', email: 'kim@example.test' })
      .where(eq(people.id, id));
  }
  const offered = async (query = '') => {
    const html = await htmlOf(`/console/accounts/${account.id}${query}`);
    return Object.fromEntries(
      [...html.matchAll(/<option value="(usr_\w+)">([^<]*)/g)].map(([, id, label]) => [id, label]),
    );
  };

  const all = await offered();
  for (const { id, account: subject } of [one, namesake])
    expect(all[id]).toBe(`&lt;b&gt;Kim · kim@example.test · ${subject} at ${sandbox.identityUrl}`);
  expect([keyless.id, payer.id, olga.id].filter((id) => id in all)).toEqual([]);
  expect(Object.keys(await offered(`?q=${namesake.account}`))).toEqual([namesake.id]);
});

test('an account that has left the policy stays reachable, with its held payments', async () => {
  const account = newAccount();
  const { id } = await (await account.payer()).sign({ execute_on: account.day(2) });
  const { name } = core.policy.accounts.get(account.id)!.source;
  company.setPolicy({ accounts: new Map() });
  company.goTo((await stored(id)).dueAt!);
  await releaseDue();

  expect(wordsIn(await htmlOf('/console/accounts'))).toMatch(
    new RegExp(`${name} Not in the policy ${account.id} \\d+ 1 1 held`),
  );
  const html = await htmlOf(`/console/accounts/${account.id}`);
  expect(html).toContain('no longer in the policy');
  expect(html).not.toContain('Propose payer');
  expect(idsIn(sectionOf(html, 'held'))).toEqual([id]);
  const [, exceptions] = /href="([^"]+)">Its exceptions/.exec(html)!;
  expect(await htmlOf(exceptions!)).not.toContain('no such account');
});

test('a held payment is on the overview and in the metrics, and says why until it goes', async () => {
  const account = newAccount();
  const payer = await account.payer();
  const { id } = await payer.sign({ amount: '50.00', execute_on: account.day(1) });
  await payer.sign({ execute_on: account.day(9) });
  const heldMetric = async () => {
    const registry = await readFromDatabase(core, (core.jobs as JobQueue).boss);
    return (await registry.getSingleMetric('countersign_held')!.get()).values[0]!.value;
  };
  expect(await recordPage(id)).toContain(`It will be paid on ${displayDay(account.day(1))}`);
  expect(await recordPage(id)).not.toMatch(/expires|Send now/);

  account.setBudget(10);
  company.goTo((await stored(id)).dueAt!);
  await releaseDue();
  const held = await heldMetric();
  expect(idsIn(sectionOf(await htmlOf('/console'), 'held'))).toContain(id);
  expect(await found(`status=held&account=${account.id}`)).toEqual([id]);
  expect(await recordPage(id)).toMatch(/Held .* would pass a budget.*Send now Cancel.*Held for an operator/);

  await olga.take({ type: 'resume', authorization_id: id });
  expect(await recordPage(id)).toContain('The payment is held, and was not sent.');
  account.setBudget(100);
  await olga.take({ type: 'resume', authorization_id: id });
  await sent();
  expect(await recordPage(id)).toMatch(/The payment was sent\..*The hold was lifted/);
  expect(await heldMetric()).toBe(held - 1);
});

test('an approver is told that a company payment is final, when it goes, and that its day has passed', async () => {
  const account = newAccount();
  const payer = await account.payer();
  const day = displayDay(account.day(3));
  const ahead = await payer.sign({ payee: newPayee(), execute_on: account.day(3) });
  const late = await payer.sign({ payee: newPayee(), execute_on: account.day(0) });
  const own = await company.awaitingApproval(await newUser(sandbox));
  advanceClock(1.1 * DAY_SECONDS);

  expect(await recordPage(ahead.id)).toMatch(new RegExp(`It is final.* pays this on ${day}`));
  expect(await recordPage(ahead.id)).not.toMatch(/has passed|once more/);
  expect(await recordPage(late.id)).toMatch(/has passed.* pays this at once/);
  await approve(ahead.id);
  expect(await recordPage(ahead.id)).toContain(`Approved. It will be paid on ${day}.`);

  await approve(own.id);
  expect(await recordPage(own.id)).toContain('Approved. The person now signs once more to pay.');
});

test('whatever ends scheduled payments first says how many, and counts no others', async () => {
  const [account, other] = [newAccount(), newAccount()];
  const [payer, idle] = [await account.payer(), await account.payer()];
  const due = { execute_on: account.day(2) };
  await payer.sign(due);
  await payer.sign(due);
  await payer.sign({ ...due, from_account: other.id });
  await payer.sign();
  await payer.request();
  await idle.person.arrive();
  const scheduled = (await found('status=scheduled')).length;

  const ofPayer = { principal_id: payer.id };
  expect(await warningAbout({ type: 'remove_payer', ...ofPayer, account_id: account.id })).toContain(
    'ends 1 waiting request and 2 scheduled payments ',
  );
  expect(await warningAbout({ type: 'freeze_person', ...ofPayer })).toContain('ends 3 scheduled payments ');
  expect(await warningAbout({ type: 'recover', ...ofPayer })).toContain('ends 3 scheduled payments ');
  expect(await warningAbout({ type: 'freeze_all' })).toContain(`ends ${scheduled} scheduled payments `);
  expect(await warningAbout({ type: 'freeze_client', client_id: 'sandbox-agent' })).toContain(
    `ends ${scheduled} `,
  );
  expect(await warningAbout({ type: 'freeze_client', client_id: 'playground' })).not.toContain('scheduled');
  expect(await warningAbout({ type: 'freeze_person', principal_id: idle.id })).toBeUndefined();
  expect(
    await warningAbout({ type: 'remove_payer', principal_id: idle.id, account_id: account.id }),
  ).toBeUndefined();
});

test('a person’s page tells of their time as a payer, and of the mail about what it ended', async () => {
  const account = newAccount();
  const guest = await account.payer('guest');
  const target = { principal_id: guest.id, account_id: account.id };
  await guest.person.arrive();
  await company.together({ type: 'add_payer', ...target });
  await guest.sign({ execute_on: account.day(2) });
  await company.audited(olga, { type: 'remove_payer', ...target });
  advanceClock(10);
  await closeDigest(core, `not-paid ${guest.id}`);

  const html = await htmlOf(`/console/people/${guest.id}`);
  expect(wordsIn(sectionOf(html, 'events'))).toMatch(
    /Mailed about 1 payment that ended unpaid.*No longer a payer of Account.*Became a payer of Account/,
  );
  expect(html).not.toContain('Pays from');
});

test('search and exports know the account, the due day and the approver', async () => {
  const account = newAccount({ zone: 'Pacific/Auckland' });
  const payer = await account.payer();
  const day = account.day(200);
  const due = await payer.sign({ amount: '1500.00', execute_on: day });
  const after = await payer.sign({ payee: company.listedPayee(), execute_on: account.day(202) });
  const now = await payer.sign({ payee: company.listedPayee() });
  await approve(due.id);
  const { name } = core.policy.accounts.get(account.id)!.source;

  for (const typed of [account.id, name.toUpperCase()])
    expect(await found(`account=${typed}`)).toEqual([now.id, after.id, due.id]);
  expect(await found('account=nowhere')).toEqual([]);
  expect(await found(`q=${day}`)).toEqual([due.id]);
  expect(await found(`date=due&from=${day}`)).toEqual([after.id, due.id]);
  expect(await found(`account=${account.id}&date=due&to=${day}&tz=America/Los_Angeles`)).toEqual([due.id]);
  expect(wordsIn(await htmlOf(`/console/authorizations?q=${day}`))).toMatch(
    new RegExp(`From ${name} , due ${shortDay(day)}`),
  );

  await core.db.update(people).set({ name: '=Olga' }).where(eq(people.id, olga.id));
  const sheet = await olga.send(`/console/export.csv?account=${account.id}`);
  const rows = parse(sheet.text, { bom: true }).map((row) => row.slice(38, 43));
  expect(rows).toEqual([
    ['from_account', 'execute_on', 'approver_id', 'approver_name', 'approver_email'],
    [account.id, '', '', '', ''],
    [account.id, account.day(202), '', '', ''],
    [account.id, day, olga.id, "'=Olga", `${olga.account}@example.test`],
  ]);
});

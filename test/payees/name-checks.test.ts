import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { carryOut } from '../../src/cli/admin.ts';
import { importPayees } from '../../src/cli/admin/on-payees.ts';
import { review } from '../../src/consent/warnings.ts';
import { checkNextName, previewChanges } from '../../src/operations/payees/check-names.ts';
import { readDraft } from '../../src/payees/drafts.ts';
import { readNameStatuses } from '../../src/payees/name-checks.ts';
import { nameChecks } from '../../src/payees/tables.ts';
import { DAY_SECONDS, HOUR_SECONDS } from '../../src/values/clock.ts';
import { openCompany } from '../accounts/company.ts';
import { NOTE } from '../support/operator.ts';
import { startTestSandbox } from '../support/sandbox.ts';
import { csvOf, directoryOf, newEntry, payeeOf, withNewAccount, type Entry } from './directory.ts';
import { nameBank } from './name-bank.ts';

const bank = nameBank();
const company = await openCompany(bank.adjust);
const { core, sandbox, olga, advanceClock } = company;
const { draft, load, listed } = directoryOf(core);

beforeEach(async () => {
  await core.db.delete(nameChecks);
  Object.assign(bank, { asked: [], pause: 0 });
});

const statusOf = async (entry: Entry, db = core.db) => (await readNameStatuses(db, [entry]))(entry);
const askedNames = () => bank.asked.map(({ name }) => name);
async function preview(...entries: Entry[]) {
  const action = await draft(csvOf(...entries));
  await previewChanges(core, await readDraft(core.db, action.digest));
  return action;
}
async function runJob(times = 1) {
  for (let run = 0; run < times; run++) await checkNextName(core);
}

test('a single payee is checked at its preview, once, and a new name or account has no answer', async () => {
  const entry = newEntry();
  await company.together(await preview(entry));
  await runJob();
  expect(bank.asked).toEqual([{ name: entry.name, from: 'instant' }]);
  expect(await statusOf(entry)).toMatchObject({ result: 'match' });
  for (const changed of [withNewAccount(entry), { ...entry, name: entry.name.toUpperCase() }]) {
    await load(csvOf(changed));
    expect(await statusOf(changed)).toEqual({ result: 'waiting' });
  }
});

test('a bank that gives no answer is asked again later, and holds up no other payee', async () => {
  const [silent, other] = [newEntry(), await listed()];
  bank.answers.set(silent.iban, 'silent');
  await preview(silent);
  await runJob(3);
  expect([askedNames(), await statusOf(silent)]).toEqual([[silent.name, other.name], { result: 'waiting' }]);
  bank.answers.set(silent.iban, { result: 'not_checked' });
  advanceClock(11);
  await runJob();
  expect(await statusOf(silent)).toMatchObject({ result: 'not_checked' });
});

test('an import is asked one payee a job, changed accounts first, and a later change goes ahead of it', async () => {
  const [known, one, two] = [await listed(), newEntry(), newEntry()];
  await runJob();
  const enqueue = vi.spyOn(core.jobs, 'enqueue');
  onTestFinished(() => enqueue.mockRestore());
  await preview(one, two, withNewAccount(known));
  await runJob();
  expect(askedNames()).toEqual([known.name, known.name]);
  const later = await listed();
  await runJob(3);
  expect(askedNames().slice(2)).toEqual([later.name, one.name, two.name]);
  // The preview, the later change, and each job but the last.
  expect(enqueue.mock.calls.filter(([, name]) => name === 'check-name').map((call) => call[3])).toEqual([
    2, 2, 2, 2, 2,
  ]);
});

test('nothing is asked during a pause, or while a payment through that bank is due', async () => {
  const account = company.newAccount();
  const payment = await (await account.payer()).sign({ execute_on: account.day(2) });
  bank.pause = 30;
  await company.together(await preview(newEntry()));
  await runJob();
  bank.pause = 0;
  company.goTo((await company.stored(payment.id)).dueAt!);
  await runJob();
  expect(bank.asked).toEqual([]);
  await company.releaseDue();
  await runJob();
  expect(bank.asked).toHaveLength(1);
});

test('checks stop for a draft that nobody proposed or that was dismissed, and go on for a proposed or listed one', async () => {
  const [left, dismissed, proposed, shared, kept] = [
    newEntry(),
    newEntry(),
    newEntry(),
    newEntry(),
    newEntry(),
  ];
  bank.pause = 30;
  const { proposal_id } = await company.propose(await preview(dismissed));
  await company.audited(company.omar, { type: 'dismiss', proposal_id });
  await company.propose(await preview(proposed, shared));
  await load(csvOf(kept));
  await preview(left, shared);
  bank.pause = 0;
  advanceClock(HOUR_SECONDS + 1);
  await runJob(5);
  expect(askedNames().toSorted()).toEqual([proposed.name, shared.name, kept.name].toSorted());
  expect(await statusOf(left)).toEqual({ result: 'never_asked' });
});

test('a preview renews an old answer, but “could not be checked” takes back no mismatch', async () => {
  const entry = newEntry();
  const results = [];
  for (const result of ['no_match', 'not_checked', 'match'] as const) {
    bank.answers.set(entry.iban, { result });
    await preview(entry);
    results.push((await statusOf(entry)).result);
    advanceClock(DAY_SECONDS + 1);
  }
  expect([results, bank.asked.length]).toEqual([['no_match', 'no_match', 'match'], 3]);
});

test('a payee that an approval lists is checked', async () => {
  const entry = newEntry();
  const { id } = await (await company.newAccount().payer()).sign({ payee: payeeOf(entry) });
  await company.audited(olga, { type: 'approve', authorization_id: id, list_payees_of: id });
  await runJob();
  expect(await statusOf(entry)).toMatchObject({ result: 'match' });
});

test('the admin command prints the answer before it changes anything', async () => {
  const folder = await mkdtemp(join(tmpdir(), 'payees-'));
  onTestFinished(() => rm(folder, { recursive: true }));
  const [path, entry, options] = [join(folder, 'payees.csv'), newEntry(), { note: NOTE, yes: false }];
  bank.answers.set(entry.iban, { result: 'close_match', holder: 'Other\0\ud800\nLtd' });
  await writeFile(path, csvOf(entry));
  const task = await importPayees(core, [path], options, sandbox.settings);
  await expect(carryOut(core, task, options)).rejects.toThrow(
    /Name nearly matches: the bank has "Other.*Ltd"[^]*for 1 account/,
  );
});

test('no other name escapes a listed account’s mismatch, and only another spelling shares its match', async () => {
  const [bad, good] = [await listed(), await listed()];
  bank.answers.set(bad.iban, { result: 'no_match' });
  await runJob(2);
  const payer = await company.newAccount().payer();
  let amount = 10;
  async function reviewed({ iban }: Entry, name: string) {
    const { id } = await payer.request({ payee: { name, iban }, amount: String(amount++) });
    return review(core, await company.stored(id));
  }
  expect((await reviewed(bad, 'Somebody Else')).warnings).toContain('name_no_match');
  expect((await reviewed(good, good.name.toUpperCase())).nameStatus).toMatchObject({
    result: 'match',
    name: good.name,
  });
  expect((await reviewed(good, 'Somebody Else')).nameStatus).toEqual({ result: 'never_asked' });
});

test('nothing is asked or shown if no account names the rail', async () => {
  const entry = await listed();
  const page = async () => (await olga.open(`/console/payees/entry?id=${entry.id}`)).text;
  expect(await page()).toContain('Name not checked yet');
  company.setPolicy({ accounts: new Map([...core.policy.accounts].filter(([id]) => id === 'files')) });
  const unasked = newEntry();
  await preview(unasked);
  await runJob();
  expect([bank.asked, await statusOf(unasked)]).toEqual([[], { result: 'never_asked' }]);
  expect(await page()).not.toContain('name-check');
});

test('a server that starts later works off what another left, by its own jobs', async () => {
  const first = await startTestSandbox({ adjust: bank.adjust });
  onTestFinished(() => first.close());
  await first.stopJobs();
  const [one, two] = [newEntry(), newEntry()];
  await directoryOf(first.core).load(csvOf(one, two));
  await first.addReplica();
  await expect
    .poll(() => statusOf(two, first.core.db), { timeout: 40_000 })
    .toMatchObject({ result: 'match' });
  expect(askedNames()).toEqual([one.name, two.name]);
});

test('the embedded database keeps questions and answers too', async () => {
  const embedded = await startTestSandbox({ database: 'pglite', adjust: bank.adjust });
  onTestFinished(() => embedded.close());
  await embedded.stopJobs();
  const entry = newEntry();
  await directoryOf(embedded.core).load(csvOf(entry));
  await checkNextName(embedded.core);
  expect(await statusOf(entry, embedded.core.db)).toMatchObject({ result: 'match' });
});

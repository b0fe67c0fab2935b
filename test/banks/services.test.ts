// What the core does with a rail's optional parts, apart from any one bank.
import { eq } from 'drizzle-orm';
import { createTransport } from 'nodemailer';
import { afterAll, expect, onTestFinished, test, vi } from 'vitest';
import { listExceptions } from '../../src/books/exceptions/list.ts';
import { fetchTransactions, scheduleFetches } from '../../src/books/feed.ts';
import { bankEntries, bankImports } from '../../src/books/tables.ts';
import { HANDLERS } from '../../src/jobs/handlers.ts';
import { smtpOptions } from '../../src/jobs/mail/smtp.ts';
import type { JobQueue } from '../../src/jobs/queue.ts';
import { syncFromProvider } from '../../src/payments/sync.ts';
import type { BankTransaction, Rehearsal } from '../../src/providers/bank-services.ts';
import type { PaymentState, Rail } from '../../src/providers/contract.ts';
import { rehearse } from '../../src/providers/rehearsal.ts';
import { displayDay } from '../../src/values/calendar-date.ts';
import { DAY_SECONDS } from '../../src/values/clock.ts';
import { startOfDay } from '../../src/values/time-zone.ts';
import { openCompany } from '../accounts/company.ts';
import { newPayee } from '../support/requests.ts';
import { startSmtp } from '../support/smtp.ts';

const smtp = await startSmtp();
afterAll(() => smtp.close());
const mailer = createTransport(smtpOptions(new URL(smtp.url)), { from: 'payments@example.test' });
const company = await openCompany((settings) => ({ ...settings, mailer }));
const { core, olga, newAccount, stored, sent, advanceClock } = company;
const { boss } = core.jobs as JobQueue;
const relay = core.providers.find(({ id }) => id === 'relay') as Rail;

/** Until the test ends. */
function giveRelay(parts: Partial<Rail>) {
  const before = core.providers;
  core.providers = before.map((one) => (one === relay ? { ...relay, ...parts } : one));
  onTestFinished(() => void (core.providers = before));
}

async function paid(account = newAccount()) {
  const payer = await account.payer();
  const { id } = await payer.sign();
  await sent();
  return { id, account, payer };
}

async function mailTo({ account }: { account: string }, subject: string) {
  // An event's job leaves one for each recipient.
  for (let round = 0; round < 2; round++) {
    for (const job of await boss.findJobs<{ subjectId: string }>('mail', { queued: true })) {
      await boss.deleteJob('mail', job.id);
      await HANDLERS.mail(core, job.data.subjectId);
    }
  }
  return smtp.mailTo(`${account}@example.test`, subject);
}

const exceptionsOf = async (accountId: string) =>
  (await listExceptions(core, { accountId }, { limit: 50 })).map(({ kind }) => kind);

const CORRECTION = { reference: 'c1', kind: 'payee_correction', text: 'Use <b>12345</b>.' } as const;

test('a notice reaches operators once, as text, and changes neither the payment nor the payee', async () => {
  const { id, account, payer } = await paid();
  const before = [await stored(id), structuredClone([...core.policy.payees])];
  giveRelay({ notices: async () => [CORRECTION] });
  await Promise.all([syncFromProvider(core, id), syncFromProvider(core, id)]);

  expect([await stored(id), [...core.policy.payees]]).toEqual(before);
  expect(await exceptionsOf(account.id)).toEqual(['payee_correction']);
  for (const path of ['/console/exceptions', `/console/authorizations/${id}`])
    expect((await olga.open(path)).text).toContain('Use &lt;b&gt;12345&lt;/b&gt;.');
  const mails = await mailTo(olga, 'corrected');
  expect(mails).toHaveLength(1);
  expect(JSON.stringify(mails)).not.toContain('12345');
  expect(await mailTo(payer, 'corrected')).toEqual([]);
});

test('a long notice is kept, though its limit falls inside a character', async () => {
  const { id, account } = await paid();
  giveRelay({ notices: async () => [{ ...CORRECTION, text: `a${'𠮷'.repeat(600)}` }] });
  await syncFromProvider(core, id);
  expect(await exceptionsOf(account.id)).toEqual(['payee_correction']);
});

test('a notice whose webhook was lost is fetched five days after the payment', async () => {
  const { id, account } = await paid();
  giveRelay({ notices: async () => [CORRECTION] });
  await boss.deleteQueuedJobs('reconcile');
  await HANDLERS.reconcile(core, id);
  expect(await exceptionsOf(account.id)).toEqual([]);
  const [job] = await boss.findJobs('reconcile', { key: id, queued: true });
  expect((job!.startAfter.getTime() - Date.now()) / 1000 / DAY_SECONDS).toBeCloseTo(5);
  advanceClock(5 * DAY_SECONDS);
  await HANDLERS.reconcile(core, id);
  expect(await exceptionsOf(account.id)).toEqual(['payee_correction']);
});

test('a payment that waits at the bank is an exception until it ends, even if it was debited', async () => {
  let answer: PaymentState = { state: 'accepted', statement: { providerReference: 'w1' } };
  giveRelay({
    pay: async () => answer,
    lookUp: async () => answer,
    transactions: async (_account, { start: bookedAt }) => ({
      currency: 'EUR',
      transactions: [
        {
          id: 't1',
          bookedAt,
          isDebit: true,
          money: { minor: 1250n, currency: 'EUR' },
          authorizationId: id,
          text: '',
        },
      ],
    }),
    notices: async () => [{ reference: 'a1', kind: 'needs_attention', text: 'It waits for an approval.' }],
  });
  const { id, account } = await paid();
  await syncFromProvider(core, id);
  advanceClock(2 * DAY_SECONDS);
  await fetchTransactions(core, account.id);
  expect(await core.db.$count(bankEntries, eq(bankEntries.authorizationId, id))).toBe(1);
  expect([(await stored(id)).status, await exceptionsOf(account.id)]).toEqual([
    'processing',
    ['needs_attention'],
  ]);
  answer = { ...answer, state: 'settled' };
  await syncFromProvider(core, id);
  expect(await exceptionsOf(account.id)).toEqual([]);
});

test('a payee that was changed at the bank fails the payment, and is an exception', async () => {
  giveRelay({ pay: async () => ({ state: 'not_taken', cause: 'payee_changed_at_bank' }) });
  const { id, account } = await paid();
  expect([(await stored(id)).reason, await exceptionsOf(account.id)]).toEqual([
    'payee_changed_at_bank',
    ['changed_at_bank'],
  ]);
  expect(await mailTo(olga, 'A payee was changed at the bank')).toHaveLength(1);
});

test('operators and the payer hear of a company payment’s return', async () => {
  const { id, payer } = await paid();
  const back = { kind: 'return', reference: 'r1', amountMinor: 1250n, bookingDate: '2027-01-04' } as const;
  giveRelay({ adjustments: async () => [back] });
  await syncFromProvider(core, id);
  expect(await mailTo(olga, 'A payment was returned')).toHaveLength(1);
  expect(await mailTo(payer, 'Your payment was returned')).toHaveLength(1);
});

test('a single payment waits, and can be cancelled, while the provider has asked for a pause', async () => {
  giveRelay({ secondsToWait: () => 30 });
  const { id, payer } = await paid();
  expect([(await stored(id)).status, await company.payments(id)]).toEqual(['scheduled', []]);
  expect(await boss.findJobs('release', { key: 'after relay', queued: true })).toHaveLength(1);
  expect((await payer.agent.call('cancel_authorization', { id })).record.status).toBe('cancelled');
});

test('two replicas import a day once, by the account’s zone, and a pause does not start it again', async () => {
  const account = newAccount({ zone: 'Asia/Tokyo' });
  company.goTo(new Date(startOfDay(account.day(1), 'Asia/Tokyo').getTime() + 2 * 3_600_000));
  const start = startOfDay(account.day(-1), 'Asia/Tokyo').getTime();
  const debit = (id: string, afterMs: number): BankTransaction => ({
    id,
    bookedAt: new Date(start + afterMs),
    isDebit: true,
    money: { minor: 100n, currency: 'EUR' },
    text: 'Rent\0',
  });
  let [pausedUntil, firstPages] = [0, 0];
  giveRelay({
    secondsToWait: () => Math.max(pausedUntil - Date.now(), 0) / 1000,
    async transactions(_account, _span, cursor) {
      if (!cursor && ++firstPages)
        return { currency: 'EUR', transactions: [debit('a', -1), debit('b', 0)], next: '2' };
      if (pausedUntil)
        return { currency: 'EUR', transactions: [debit('b', 0), debit('c', 1), debit('d', 86_400_000)] };
      pausedUntil = Date.now() + 900;
      throw new Error('429');
    },
  });
  await scheduleFetches(core);
  expect(await boss.findJobs('fetch-transactions', { key: account.id, queued: true })).toHaveLength(1);
  await Promise.all([fetchTransactions(core, account.id), fetchTransactions(core, account.id)]);

  expect(firstPages).toBeLessThanOrEqual(2);
  expect(await exceptionsOf(account.id)).toEqual(['unauthorized', 'unauthorized']);
  const imports = (await core.db.select().from(bankImports)).filter(
    ({ accountId }) => accountId === account.id,
  );
  expect(imports.map(({ name }) => name)).toEqual([`Transaction list of ${account.day(-1)}`]);
  expect((await olga.open(`/console/accounts/${account.id}`)).text).toContain('Transaction list of');
});

test('a day that can’t be read holds back no later day, and stays an exception of its own', async () => {
  const account = newAccount();
  let badDay: Date | undefined;
  giveRelay({
    async transactions(_account, { start: bookedAt }) {
      if (bookedAt.getTime() === badDay?.getTime()) throw new Error('unreadable');
      const money = { minor: 100n, currency: 'EUR' };
      return {
        currency: 'EUR',
        transactions: [{ id: bookedAt.toISOString(), bookedAt, isDebit: true, money, text: '' }],
      };
    },
  });
  async function pass(days: number) {
    advanceClock(days * DAY_SECONDS);
    for (let job = 0; job < 4; job++) await HANDLERS['fetch-transactions'](core, account.id);
  }
  const debits = () => core.db.$count(bankEntries, eq(bankEntries.accountId, account.id));
  const behind = (isExplained = false) =>
    listExceptions(core, { accountId: account.id, kind: 'list_behind', isExplained }, { limit: 5 });
  const { time_zone: zone } = core.policy.accounts.get(account.id)!.source;
  company.goTo(new Date(startOfDay(account.day(1), zone).getTime() + 12 * 3_600_000));
  await pass(0);
  const day = account.day(0);
  badDay = startOfDay(day, zone);

  await pass(3);
  expect(await debits()).toBe(3);
  const [exception] = await behind();
  expect(await behind()).toMatchObject([{ day }]);
  expect((await olga.open(`/console/exceptions?account=${account.id}`)).text).toContain(
    `${displayDay(day)} is missing.`,
  );
  expect(await olga.take({ type: 'explain', exceptions: [exception!.id] })).toBe('done');
  await pass(1);
  expect([await debits(), await behind()]).toEqual([4, []]);

  advanceClock(2 * DAY_SECONDS);
  expect(await behind(), 'the explanation hides no other day').toMatchObject([{ day: account.day(-2) }]);
  badDay = undefined;
  await pass(0);
  expect([await debits(), await behind(), await behind(true)]).toEqual([7, [], []]);
});

test('half a character in a stranger’s text does not keep its day from being imported', async () => {
  const account = newAccount();
  giveRelay({
    async transactions(_account, { start: bookedAt }) {
      const credit = { id: 't', bookedAt, isDebit: false, money: { minor: 1n, currency: 'EUR' } };
      const texts = { text: `${'x'.repeat(499)}😀`, counterparty: { name: 'Cut short \ud83d' } };
      return { currency: 'EUR', transactions: [{ ...credit, ...texts }] };
    },
  });
  await fetchTransactions(core, account.id);
  expect(await core.db.$count(bankEntries, eq(bankEntries.accountId, account.id))).toBe(1);
});

test('an account’s page shows the bank’s id and the method, which payers sign', async () => {
  const { id, change } = newAccount();
  change({
    source: { ...core.policy.accounts.get(id)!.source, provider_account: 'account_1', method: 'rtp' },
  });
  expect((await olga.open(`/console/accounts/${id}`)).text).toMatch(
    /Bank’s id[^]+account_1[^]+Method[^]+rtp/,
  );
});

test('a rehearsal fails a bank that pays a repeated key again', async () => {
  let payments = 0;
  const rehearsal: Rehearsal = {
    payee: newPayee,
    outcomes: () => ['settled'],
    pay: async () => ({ state: 'accepted', statement: { providerReference: `p${++payments}` } }),
    bringAbout: async () => {},
  };
  const stage = { rail: relay, rehearsal, account: core.policy.accounts.get('instant')! };
  const verdicts = [];
  for await (const { verdict } of rehearse({ ...stage, deadline: () => AbortSignal.timeout(20_000) }))
    verdicts.push(verdict);
  expect(verdicts).toEqual(['passed', 'passed', 'passed', 'FAILED', ...Array(6).fill('skipped')]);
});

test('a rehearsal pays nothing from an account that fails its check', async () => {
  const pay = vi.fn<Rehearsal['pay']>();
  const rehearsal: Rehearsal = {
    payee: newPayee,
    outcomes: () => ['rejected'],
    pay,
    bringAbout: async () => {},
  };
  const rail = { ...relay, checkAccount: () => Promise.reject(new Error('it holds GBP')) };
  const stage = { rail, rehearsal, account: core.policy.accounts.get('instant')! };
  const verdicts = [];
  for await (const { verdict } of rehearse({ ...stage, deadline: () => AbortSignal.timeout(20_000) }))
    verdicts.push(verdict);
  expect([verdicts, pay.mock.calls]).toEqual([['FAILED', ...Array(9).fill('skipped')], []]);
});

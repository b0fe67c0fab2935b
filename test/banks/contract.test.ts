import { setTimeout as sleep } from 'node:timers/promises';
import { eq } from 'drizzle-orm';
import { describe, expect, test, vi } from 'vitest';
import { readAuthorizations } from '../../src/authorizations/store.ts';
import { authorizations } from '../../src/authorizations/tables.ts';
import { listExceptions } from '../../src/books/exceptions/list.ts';
import { fetchTransactions } from '../../src/books/feed.ts';
import { bankEntries } from '../../src/books/tables.ts';
import { reconcile } from '../../src/payments/reconcile.ts';
import { syncFromProvider } from '../../src/payments/sync.ts';
import type { Mandate } from '../../src/providers/contract.ts';
import { rehearse } from '../../src/providers/rehearsal.ts';
import { BANKS } from './banks.ts';
import { openBank, soon } from './site.ts';

const sites = [];
for (const [name, create] of Object.entries(BANKS)) sites.push({ name, site: await openBank(create) });

describe.each(sites)('$name', ({ site }) => {
  const { sandbox, core, standIn, server, rail, account, agent, person } = site;
  const { pay, stored, orderFor, deliver, passDays, exceptionsOf, runJobs } = site;
  const { currency } = standIn;
  const paid = (id: string) => standIn.paymentsOf(id).map(({ money }) => money);
  const ONCE = [`1250 ${currency}`];

  /** Late enough for a resend. */
  async function followUp(id: string) {
    sandbox.advanceClock(core.providerDeadlineSeconds + 1);
    await reconcile(core, id);
  }

  async function settled(more?: object) {
    const id = await pay(more);
    standIn.settle(id);
    await reconcile(core, id);
    expect((await stored(id)).reason).toBe('paid');
    return id;
  }

  test('the credentials and the account check out, and another account does not', async () => {
    await rail.check!(soon());
    await rail.checkAccount!(account.source, [currency], soon());
    await expect(rail.checkAccount!(account.source, ['JPY'], soon())).rejects.toThrow(/JPY|currenc/);
    const other = account.source.provider_account!.replace(/.$/, (last) => (last === '0' ? '1' : '0'));
    await expect(
      rail.checkAccount!({ ...account.source, provider_account: other }, [currency], soon()),
    ).rejects.toThrow(/account/);
  });

  // Before any test has moved the bank's clock.
  test('the rehearsal holds', async () => {
    const trials = [];
    for await (const trial of rehearse({ rail, rehearsal: rail.rehearsal!, account, deadline: soon }))
      trials.push(trial);
    expect(trials.length).toBeGreaterThanOrEqual(10);
    const canReturn = rail.rehearsal!.outcomes(account.source).includes('returned');
    const skipped = { verdict: 'skipped', claim: expect.stringContaining('return') };
    expect(trials.filter(({ verdict }) => verdict !== 'passed')).toMatchObject(
      canReturn ? [] : [skipped, skipped],
    );
  });

  test('a signed payment reaches the bank as it was signed, and is paid only once the bank says so', async () => {
    const payee = standIn.newPayee() as { name: string; iban?: string; account?: { number: string } };
    const id = await pay({ payee, amount: '1.15', reference: 'INV 1042' });
    expect(standIn.paymentsOf(id)).toEqual([
      {
        money: `115 ${currency}`,
        account: payee.iban ?? payee.account!.number,
        reference: expect.stringContaining('INV 1042'),
      },
    ]);
    expect((await agent.read(id)).status).toBe('processing');
    standIn.settle(id);
    await reconcile(core, id);
    expect((await agent.read(id)).status).toBe('completed');
  });

  test('a repeated `pay` makes no second payment, and a look-up by our key alone finds the first', async () => {
    const id = await pay();
    const order = { ...(await orderFor(id)), providerRef: undefined };
    const { providerReference } = (await stored(id)).statement!;
    const answers = await Promise.all([1, 2, 3].map(() => rail.pay(order, {} as Mandate, soon())));
    for (const answer of [...answers, await rail.lookUp(order, soon())])
      expect(answer).toMatchObject({ state: 'accepted', statement: { providerReference } });
    expect(paid(id)).toEqual(ONCE);
  });

  test.each([
    ['request is lost', false, 'drop'],
    ['answer is lost', true, 'drop'],
    ['answer is a 500, before the payment', false, 500],
    ['answer is a 500, after the payment', true, 500],
    ['answer is a proxy’s 400, after the payment', true, 400],
    ['answer is a proxy’s 404, after the payment', true, 404],
  ] as const)('when the %s, nothing fails and one payment is made', async (_name, arrives, answer) => {
    server.setFault(async (request, pass) => {
      if (!standIn.isPay(request)) return pass(request);
      server.setFault(undefined);
      if (arrives) await pass(request);
      if (answer === 'drop') return answer;
      const isTheBanks = answer === 500;
      return { status: answer, body: isTheBanks ? standIn.errorBody(500) : 'Bad', isOffSpec: !isTheBanks };
    });
    const id = await pay();
    expect([(await stored(id)).status, paid(id).length]).toEqual(['processing', Number(arrives)]);
    await followUp(id);
    standIn.settle(id);
    await followUp(id);
    expect([(await stored(id)).reason, paid(id)]).toEqual(['paid', ONCE]);
  });

  test('a look-up that fails is never taken for “not found”', async () => {
    const id = await pay();
    const order = { ...(await orderFor(id)), providerRef: undefined };
    for (const status of [404, 500]) {
      server.setFault(() => ({ status, body: 'Bad', isOffSpec: true }));
      await expect(rail.lookUp(order, soon())).rejects.toThrow(/^Could not [^/]+$/);
    }
  });

  test('nothing is sent after the deadline', async () => {
    const order = { ...(await orderFor(await pay())), authorizationId: `auth_${'a'.repeat(32)}` };
    const before = server.requests.length;
    await expect(rail.pay(order, {} as Mandate, AbortSignal.abort())).rejects.toThrow(/the deadline passed$/);
    expect(server.requests.length).toBe(before);
  });

  test('a payment that the bank rejects is not paid, and one with an unknown status stays open', async () => {
    const [rejected, strange] = [await pay(), await pay()];
    standIn.reject(rejected);
    standIn.garble(strange);
    for (const id of [rejected, strange]) await followUp(id);
    const { status, adjustedMinor } = await stored(rejected);
    expect([status, adjustedMinor]).toEqual(standIn.debitsAtOnce ? ['completed', 1250n] : ['failed', 0n]);
    expect(paid(rejected)).toEqual([]);
    expect([(await stored(strange)).status, (await stored(strange)).sends]).toEqual(['processing', 1]);
    standIn.settle(strange);
  });

  test('a webhook only has us ask, and a forged one not even that', async () => {
    const id = await pay();
    standIn.settle(id);
    expect([await deliver(id, true), (await stored(id)).status]).toEqual([400, 'processing']);

    const delivery = standIn.webhook(id);
    server.setFault(() => ({ status: 500, body: standIn.errorBody(500) }));
    await fetch(`${sandbox.origin}/webhooks/${rail.id}`, { method: 'POST', ...delivery });
    await expect(runJobs('look-up')).rejects.toThrow('did not answer');
    expect((await stored(id)).status).toBe('processing');

    server.setFault(undefined);
    expect([await deliver(id), (await stored(id)).status]).toEqual([204, 'completed']);
  });

  test('a short pause is waited out, and the same key is sent again', async () => {
    let askedAt = 0;
    server.setFault((request, pass) => {
      if (!standIn.isPay(request)) return pass(request);
      server.setFault(undefined);
      askedAt = Date.now();
      return { status: 429, headers: { 'retry-after': '1' }, body: standIn.errorBody(429) };
    });
    const id = await pay();
    expect(server.requests.filter(({ at }) => at > askedAt && at < askedAt + 990)).toEqual([]);
    expect([(await stored(id)).sends, paid(id)]).toEqual([1, ONCE]);
  });

  test('during a long pause a run’s other lines stay scheduled, and then each is paid once', async () => {
    const payments = Array.from({ length: 45 }, () => site.line());
    const { record: run } = await agent.call('request_payment_run', { from_account: 'main', payments });
    let [taken, pausedAt] = [0, 0];
    server.setFault((request, pass) => {
      if (!pausedAt && (!standIn.isPay(request) || ++taken <= 5)) return pass(request);
      pausedAt ||= Date.now();
      return { status: 429, headers: { 'retry-after': '8' }, body: standIn.errorBody(429) };
    });
    await person.confirm(run.confirm_url!);
    await site.sent();
    const ids = (await core.db.select().from(authorizations).where(eq(authorizations.runId, run.id))).map(
      ({ id }) => id,
    );
    const statuses = (await readAuthorizations(core.db, ids)).map(({ status }) => status);
    expect(statuses.filter((status) => status === 'scheduled').length).toBeGreaterThanOrEqual(15);
    expect(statuses).not.toContain('failed');

    const asked = server.requests.length;
    if (rail.secondsToWait!() > 6) for (const id of ids) await reconcile(core, id);
    expect(server.requests.length, 'nothing is sent during the pause').toBe(asked);

    server.setFault(undefined);
    await sleep(rail.secondsToWait!() * 1000 + 10);
    expect(await runJobs('release')).toBeGreaterThan(0);
    sandbox.advanceClock(core.providerDeadlineSeconds + 1);
    for (const id of ids) await reconcile(core, id);
    expect(ids.map(paid)).toEqual(ids.map(() => ONCE));
    for (const id of ids) standIn.settle(id);
  });

  test('a day’s transaction list completes payments, page by page, and shows a debit that nobody authorized', async () => {
    const ids = [];
    for (let count = 0; count <= 2 * standIn.pageSize; count++) ids.push(await pay());
    for (const id of ids) standIn.settle(id);
    for (const text of ['Rent', 'Rent']) standIn.addDebit({ minor: 77_700n, currency }, text);
    await passDays(2);

    for (const id of ids) expect([(await stored(id)).reason, await exceptionsOf(id)]).toEqual(['paid', []]);
    const exceptions = await listExceptions(core, { accountId: 'main' }, { limit: 100 });
    const strange = await core.db.select().from(bankEntries).where(eq(bankEntries.amountMinor, 77_700n));
    expect(strange.map(({ id }) => exceptions.find(({ entryId }) => entryId === id)?.kind)).toEqual([
      'unauthorized',
      'unauthorized',
    ]);
    expect(exceptions.filter(({ authorizationId, gap }) => authorizationId || gap)).toEqual([]);

    const rows = await core.db.$count(bankEntries);
    await fetchTransactions(core, 'main');
    expect(await core.db.$count(bankEntries), 'no day is imported twice').toBe(rows);
  });

  test('a list that breaks off imports nothing of its day', async () => {
    const id = await pay();
    standIn.settle(id);
    for (let count = 0; count < standIn.pageSize; count++)
      standIn.addDebit({ minor: 100n, currency }, 'Post');
    const real = rail.transactions!.bind(rail);
    const spy = vi
      .spyOn(rail, 'transactions')
      .mockImplementation((...args) => (args[2] ? Promise.reject(new Error('Gone')) : real(...args)));
    await expect(passDays(2)).rejects.toThrow('Gone');
    expect((await stored(id)).status).toBe('processing');
    spy.mockRestore();
    await passDays(0);
    expect((await stored(id)).status).toBe('completed');
  });

  test.each(['the webhook', 'the transaction list'])(
    'a return twenty days after settlement is recorded once, when %s is first',
    async (first) => {
      const invoice = { payee: standIn.newPayee(), external_id: `R-${first.length}001` };
      const id = await settled(invoice);
      await passDays(20);
      standIn.giveBack(id);
      const ways = [() => deliver(id), () => passDays(2)];
      for (const tell of first === 'the webhook' ? ways : ways.toReversed()) {
        await tell();
        expect((await stored(id)).adjustedMinor).toBe(1250n);
      }
      const adjusted = (await site.events('adjusted')).filter(
        ({ authorizationId }) => authorizationId === id,
      );
      expect([adjusted.length, await exceptionsOf(id)]).toEqual([1, []]);
      expect(sandbox.logs.join()).not.toContain('an adjustment needs an operator');
      expect(paid(await pay(invoice)), 'its invoice is free again').toEqual(ONCE);
    },
  );

  test('a payment that only the list has shown is still found by its key, and its return with it', async () => {
    server.setFault(async (request, pass) => {
      const answer = await pass(request);
      return standIn.isPay(request) ? 'drop' : answer;
    });
    const id = await pay();
    standIn.settle(id);
    await passDays(2);
    standIn.giveBack(id);
    await syncFromProvider(core, id);
    expect(await stored(id)).toMatchObject({ status: 'completed', adjustedMinor: 1250n });
  });

  test('a payment that came back before we saw it settle is never shown as simply paid', async () => {
    const id = await pay();
    standIn.settle(id);
    standIn.giveBack(id);
    await reconcile(core, id);
    expect(await stored(id)).toMatchObject({ status: 'completed', adjustedMinor: 1250n });
    await syncFromProvider(core, id);
    await passDays(2);
    expect([(await stored(id)).adjustedMinor, await exceptionsOf(id)]).toEqual([1250n, []]);
  });
});

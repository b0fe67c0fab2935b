import { afterAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { eventsOf } from '../../src/audit/events.ts';
import { readAuthorization } from '../../src/authorizations/store.ts';
import { JOB_NAMES, type JobName } from '../../src/db/jobs.ts';
import { HANDLERS, sweep } from '../../src/jobs/handlers.ts';
import { SWEEP, type JobQueue } from '../../src/jobs/queue.ts';
import { DAY_SECONDS, HOUR_SECONDS, MINUTE_SECONDS } from '../../src/values/clock.ts';
import { newUser } from '../support/requests.ts';
import { startTestSandbox } from '../support/sandbox.ts';

const DEADLINE_SECONDS = 3;

const sandbox = await startTestSandbox({
  adjust: (settings) => ({ ...settings, providerDeadlineSeconds: DEADLINE_SECONDS }),
});
afterAll(() => sandbox.close());
const { core } = sandbox;
const { boss } = core.jobs as JobQueue;
const bank = core.providers[0]!;

// Each test runs the jobs itself, so that it can look at the moments in between.
for (const name of [...JOB_NAMES, SWEEP]) await boss.offWork(name);

const queued = (name: JobName, id: string) => boss.findJobs(name, { key: id, queued: true });
const stored = async (id: string) => (await readAuthorization(core.db, id))!;
const payments = async (id: string) => (await sandbox.ledger(id)).payments;

function advanceClock(seconds: number) {
  sandbox.advanceClock(seconds);
  onTestFinished(() => sandbox.advanceClock(-seconds));
}

function spyOnBank<Call extends 'pay' | 'lookUp' | 'redeem' | 'revoke'>(call: Call) {
  const spy = vi.spyOn(bank, call);
  onTestFinished(() => spy.mockRestore());
  return spy;
}

/** Takes the record's job off the real queue, where it must be, and runs it `seconds` later. */
async function runJob(name: JobName, id: string, seconds = 0) {
  const jobs = await queued(name, id);
  expect(jobs).toHaveLength(1);
  await boss.deleteJob(name, jobs[0]!.id);
  advanceClock(seconds);
  await HANDLERS[name](core, id);
}

async function payThrough(fault: string) {
  const { agent, person } = await newUser(sandbox);
  const { id, url } = await agent.transfer();
  await sandbox.fault({ next_payment: fault });
  return { id, url, agent, person, page: await person.complete(url) };
}

describe('an unknown outcome', () => {
  test.each([
    { fault: 'error_before', paidAtFirst: 0, sends: 2 },
    { fault: 'error_after', paidAtFirst: 1, sends: 1 },
    { fault: 'hang_after', paidAtFirst: 1, sends: 1 },
  ])('after $fault, nobody is told that it failed, and it is paid once', async (expected) => {
    const { id, url, agent, person, page } = await payThrough(expected.fault);

    expect(await payments(id)).toHaveLength(expected.paidAtFirst);
    expect(page.text).toContain('money may already have moved');
    expect(page.text).toContain('Don’t start it again');
    expect(await agent.read(id)).toMatchObject({
      status: 'processing',
      next_step: expect.stringContaining('Do not start again'),
    });
    expect((await agent.call('cancel_authorization', { id })).code).toBe('not_cancellable');

    await runJob('reconcile', id, DEADLINE_SECONDS + 1);

    expect(await stored(id)).toMatchObject({ status: 'completed', sends: expected.sends });
    expect(await payments(id)).toHaveLength(1);
    expect((await person.open(url)).text).toContain('Payment sent');
    expect(await queued('reconcile', id)).toEqual([]);
  });

  test('a resend of a payment that the bank has, but could not find, pays nothing more', async () => {
    const { id } = await payThrough('error_after');
    spyOnBank('lookUp').mockResolvedValue({ state: 'not_found' });

    await runJob('reconcile', id, 21 * HOUR_SECONDS);

    expect(await stored(id)).toMatchObject({ status: 'completed', sends: 2 });
    expect(await payments(id)).toHaveLength(1);
  });

  test('nothing is resent while the last send may still be under way', async () => {
    const { id } = await payThrough('error_before');
    const { lastSentAt } = await stored(id);

    await HANDLERS.reconcile({ ...core, clock: () => lastSentAt! }, id);

    expect(await stored(id)).toMatchObject({ status: 'processing', sends: 1 });
  });

  test.each([23, 25])('nothing is resent after %i hours, as the bank forgets the key', async (hours) => {
    const { id } = await payThrough('error_after');
    spyOnBank('lookUp').mockResolvedValueOnce({ state: 'not_found' });

    await runJob('reconcile', id, hours * HOUR_SECONDS);
    expect(await stored(id)).toMatchObject({ status: 'processing', sends: 1, flaggedAt: expect.any(Date) });

    await runJob('reconcile', id);
    expect((await stored(id)).status).toBe('completed');
    expect(await payments(id)).toHaveLength(1);
  });

  test('a refused resend does not end it', async () => {
    const { id } = await payThrough('error_after');
    spyOnBank('lookUp').mockResolvedValue({ state: 'not_found' });
    await bank.revoke(id, AbortSignal.timeout(10_000));

    await runJob('reconcile', id, DEADLINE_SECONDS + 1);

    expect(await stored(id)).toMatchObject({ status: 'processing', sends: 2 });
  });

  test('while the bank is down it never expires, and is flagged for operators once', async () => {
    const { id, agent } = await payThrough('error_after');
    spyOnBank('lookUp').mockRejectedValue(new Error('The bank is down'));

    await runJob('reconcile', id, 14 * MINUTE_SECONDS);
    expect((await stored(id)).flaggedAt).toBeNull();
    await runJob('reconcile', id, 2 * MINUTE_SECONDS);
    await runJob('reconcile', id, 40 * DAY_SECONDS);
    await sweep(core);

    expect(await eventsOf(core.db, id, 'flagged')).toHaveLength(1);
    expect((await agent.read(id)).status).toBe('processing');
    expect((await stored(id)).sends).toBe(1);
  });

  test('it is flagged too if its provider was taken out of the settings', async () => {
    const { id } = await payThrough('error_after');
    advanceClock(16 * MINUTE_SECONDS);

    await HANDLERS.reconcile({ ...core, providers: [] }, id);

    expect(await stored(id)).toMatchObject({ status: 'processing', flaggedAt: expect.any(Date) });
  });
});

describe('the bank’s own answer', () => {
  test.each([
    { fault: 'settle_later', status: 'completed', reason: 'paid', paid: 1 },
    { fault: 'reject_later', status: 'failed', reason: 'payee_account_invalid', paid: 0 },
  ])('$fault is followed to $status', async ({ fault, status, reason, paid }) => {
    const { id, agent, page } = await payThrough(fault);
    expect(page.text).toContain('has not settled it yet');
    expect((await agent.read(id)).status).toBe('processing');

    await runJob('reconcile', id, MINUTE_SECONDS);

    expect(await agent.read(id)).toMatchObject({ status, reason });
    expect(await payments(id)).toHaveLength(paid);
  });

  test('a payment that it accepted and then cannot find is flagged, never resent', async () => {
    const { id } = await payThrough('settle_later');
    spyOnBank('lookUp').mockResolvedValue({ state: 'not_found' });

    await runJob('reconcile', id, HOUR_SECONDS);
    expect(await stored(id)).toMatchObject({ sends: 1, flaggedAt: null });
    await runJob('reconcile', id, 5 * DAY_SECONDS);
    expect(await stored(id)).toMatchObject({ status: 'processing', flaggedAt: expect.any(Date) });
  });

  test('a rejection is reported as one', async () => {
    const { id, agent, page } = await payThrough('reject');

    expect(page.text).toContain('No money moved');
    expect(await agent.read(id)).toMatchObject({ status: 'failed', reason: 'insufficient_funds' });
    expect(await payments(id)).toEqual([]);
  });
});

describe('revocation', () => {
  test('a grant whose token was never stored is revoked by record id', async () => {
    const { agent, person } = await newUser(sandbox);
    const { id, url } = await agent.cardLink();
    const redeem = bank.redeem.bind(bank);
    let wake: (() => void) | undefined;
    // As far as anyone else can tell, the process died with the token in its memory.
    spyOnBank('redeem').mockImplementation(async (...args) => {
      const redemption = await redeem(...args);
      await new Promise<void>((resolve) => (wake = resolve));
      return redemption;
    });
    const returning = person.complete(url);
    await vi.waitUntil(() => wake, { timeout: 20_000 });
    expect((await sandbox.ledger(id)).grants).toMatchObject([{ revoked: false }]);

    await runJob('close-return', id);
    expect((await agent.read(id)).status, 'a return that may still be under way').toBe('at_provider');
    await runJob('close-return', id, 2 * DEADLINE_SECONDS);
    await runJob('revoke', id);

    expect(await agent.read(id)).toMatchObject({ status: 'failed', reason: 'return_interrupted' });
    expect((await sandbox.ledger(id)).grants).toMatchObject([{ revoked: true }]);
    wake!();
    await returning;
    expect(await agent.cards()).toEqual([]);
  });
});

describe('a job', () => {
  test('is rolled back with its transaction', async () => {
    const failing = core.db.transaction(async (tx) => {
      await core.jobs.enqueue(tx, 'reconcile', 'rolled back', 60);
      throw new Error('The change failed');
    });
    await expect(failing).rejects.toThrow('The change failed');
    await core.db.transaction((tx) => core.jobs.enqueue(tx, 'reconcile', 'committed', 60));

    expect(await queued('reconcile', 'rolled back')).toEqual([]);
    expect(await queued('reconcile', 'committed')).toHaveLength(1);
  });

  test('that runs twice leaves one successor', async () => {
    const { id } = await payThrough('error_after');
    spyOnBank('lookUp').mockRejectedValue(new Error('The bank is down'));

    await runJob('reconcile', id);
    await HANDLERS.reconcile(core, id);

    expect(await queued('reconcile', id)).toHaveLength(1);
  });
});

describe('expiry', () => {
  test('holds without a sweep: a late return pays nothing', async () => {
    const { agent, person } = await newUser(sandbox);
    const { id, url } = await agent.transfer();
    const returnUrl = await person.passBank(url);
    advanceClock(11 * MINUTE_SECONDS);
    expect((await stored(id)).status).toBe('at_provider');

    await person.open(returnUrl);

    expect(await stored(id)).toMatchObject({ status: 'expired', reason: 'timed_out' });
    expect(await payments(id)).toEqual([]);
    expect(await queued('revoke', id)).toHaveLength(1);
  });

  test('holds without a sweep for the agent, and the sweep ends what nobody reads', async () => {
    const { agent } = await newUser(sandbox);
    const [read, unread] = [await agent.transfer(), await agent.transfer()];
    advanceClock(6 * MINUTE_SECONDS);
    const fresh = await agent.transfer();
    advanceClock(5 * MINUTE_SECONDS);

    expect((await agent.read(read.id)).status).toBe('expired');
    expect((await stored(unread.id)).status).toBe('pending');
    await sweep(core);

    expect((await stored(unread.id)).status).toBe('expired');
    expect((await stored(fresh.id)).status).toBe('pending');
  });
});

describe('with pg-boss running the jobs', () => {
  test('a payment is resent, and a failed revocation is retried', async () => {
    const { id, agent } = await payThrough('error_before');
    const user = await newUser(sandbox);
    const { linkId, cardId } = await user.linkCard();
    const down = new Error('The bank is down');
    const revoke = bank.revoke.bind(bank);
    let failuresLeft = 2;
    spyOnBank('revoke').mockImplementation((grantId, deadline) =>
      grantId === linkId && failuresLeft-- > 0 ? Promise.reject(down) : revoke(grantId, deadline),
    );
    await user.agent.call('unlink_card', { card_id: cardId });
    expect((await sandbox.ledger(linkId)).grants).toMatchObject([{ revoked: false }]);

    const replica = await sandbox.addReplica();
    onTestFinished(() => replica.close());

    expect((await agent.read(id, 30)).status).toBe('completed');
    expect(await payments(id)).toHaveLength(1);
    await expect
      .poll(async () => (await sandbox.ledger(linkId)).grants, { timeout: 25_000 })
      .toMatchObject([{ revoked: true }]);
  });
});

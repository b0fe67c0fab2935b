// The real workers run here. A hung call ends only when its test does, so whatever finishes did not wait for it.
import { randomUUID } from 'node:crypto';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { HANDLERS } from '../../src/jobs/handlers.ts';
import type { JobQueue } from '../../src/jobs/queue.ts';
import { startWorkers, stopWorkers } from '../../src/jobs/workers.ts';
import { scheduleOverlooked } from '../../src/payments/due.ts';
import { openCompany } from '../accounts/company.ts';
import { newUser } from '../support/requests.ts';

const company = await openCompany();
const { core, sandbox, stored, payments } = company;
const { boss } = core.jobs as JobQueue;
const PATIENTLY = { timeout: 30_000 };

let hang = Promise.withResolvers<void>();
afterEach(async () => {
  await stopWorkers(boss);
  hang.resolve();
  await sandbox.stopJobs();
  hang = Promise.withResolvers();
  await boss.deleteAllJobs();
});

test.for([
  { name: 'reconcile', limit: 50 },
  { name: 'look-up', limit: 50 },
  { name: 'revoke', limit: 50 },
  { name: 'release', limit: 1 },
  { name: 'fetch-transactions', limit: 10 },
] as const)('$name: a hung provider takes its $limit places, and no other’s', async ({ name, limit }) => {
  const started: (string | undefined)[] = [];
  const handler = vi.spyOn(HANDLERS, name).mockImplementation(async (_core, _subject, provider) => {
    started.push(provider);
    if (provider === 'hung') await hang.promise;
  });
  onTestFinished(() => handler.mockRestore());
  for (let jobs = 0; jobs < 2 * limit + 2; jobs++)
    await core.jobs.enqueue(core.db, name, randomUUID(), 0, 'hung');
  await core.jobs.enqueue(core.db, name, randomUUID(), 0, 'healthy');

  await startWorkers(boss, core);
  await expect.poll(() => started, PATIENTLY).toContain('healthy');
  expect(started).toEqual([...Array(limit).fill('hung'), 'healthy']);

  hang.resolve();
  await expect.poll(() => started.length, PATIENTLY).toBe(2 * limit + 3);
  await expect
    .poll(() => boss.getWipData().filter((worker) => worker.name === name), PATIENTLY)
    .toHaveLength(1);
});

test('a job that was fetched together with a hung one frees its place when it ends', async () => {
  const handler = vi.spyOn(HANDLERS, 'release').mockImplementation(async (_core, _subject, provider) => {
    if (provider === 'hung') await hang.promise;
  });
  onTestFinished(() => handler.mockRestore());
  for (const provider of ['hung', 'healthy', 'healthy'])
    await core.jobs.enqueue(core.db, 'release', randomUUID(), 0, provider);

  await startWorkers(boss, core);
  await expect.poll(() => handler.mock.calls.length, PATIENTLY).toBe(3);
});

test.for(['reconcile', 'look-up', 'revoke'] as const)(
  '%s: a job from before the upgrade gets its provider, and so counts towards the limit',
  async (name) => {
    const { id } = await (await newUser(sandbox)).agent.transfer();
    await core.jobs.enqueue(core.db, name, id, 0);
    const handler = vi.spyOn(HANDLERS, name).mockResolvedValue();
    onTestFinished(() => handler.mockRestore());
    await startWorkers(boss, core);
    await expect.poll(() => handler.mock.calls.length, PATIENTLY).toBe(1);
    expect(handler.mock.calls[0]!.slice(1)).toEqual([id, 'bank']);
  },
);

test('a replica that closes waits for the job of a worker that has retired', async () => {
  let isRunning = false;
  const handler = vi.spyOn(HANDLERS, 'revoke').mockImplementation(() => ((isRunning = true), hang.promise));
  onTestFinished(() => handler.mockRestore());
  const replica = await sandbox.addReplica();
  await core.jobs.enqueue(core.db, 'revoke', 'slow', 0, 'bank');
  await expect.poll(() => isRunning, PATIENTLY).toBe(true);

  const closed = replica.close();
  const workers = () => (replica.core.jobs as JobQueue).boss.getWipData().map(({ name }) => name);
  await expect.poll(workers, PATIENTLY).toEqual(['revoke']);
  hang.resolve();
  await closed;
  expect(await boss.findJobs('revoke', { key: 'slow' })).toMatchObject([{ state: 'completed' }]);
});

test('a payment is reconciled while forty look-ups at its own provider hang', async () => {
  const account = company.newAccount();
  const payer = await account.payer();
  const pay = company.spyOnRelay('pay').mockRejectedValue(new Error('No answer'));
  const hung = new Set<string>();
  for (let place = 1; place <= 40; place++) hung.add((await payer.sign({ amount: `${place}.07` })).id);
  await company.sent();
  pay.mockRestore();
  await sandbox.fault({ next_payment: 'error_after' });
  const { id } = await payer.sign();
  await company.sent();
  expect((await stored(id)).status).toBe('processing');

  const relay = core.providers.find((provider) => provider.id === 'relay')!;
  const lookUp = relay.lookUp.bind(relay);
  const asked = company.spyOnRelay('lookUp').mockImplementation(async (order, deadline) => {
    if (hung.has(order.authorizationId)) await hang.promise;
    return lookUp(order, deadline);
  });
  await startWorkers(boss, core);
  await expect.poll(async () => (await stored(id)).status, PATIENTLY).toBe('completed');
  expect(asked).toHaveBeenCalledTimes(41);
  expect(await payments(id)).toHaveLength(1);
}, 120_000);

test.for([
  { call: 'lookUp', by: 'job' },
  { call: 'pay', by: 'job' },
  { call: 'lookUp', by: 'a job that names no provider' },
] as const)('due payments go by $by, while another provider’s $call hangs', async ({ call, by }) => {
  const providers = core.providers;
  const relay = providers.find(({ id }) => id === 'relay')!;
  const hung = {
    ...relay,
    id: `hung-${randomUUID()}`,
    [call]: () => hang.promise.then(() => Promise.reject(new Error('Hung'))),
  };
  core.providers = [...providers, hung];
  onTestFinished(() => void (core.providers = providers));

  const [stuck, healthy] = [company.newAccount(), company.newAccount()];
  stuck.change({ provider: hung.id });
  const payer = await stuck.payer();
  // More than may be with a provider at once, and due sooner.
  for (let place = 1; place <= (call === 'pay' ? 21 : 1); place++)
    await payer.sign({ amount: `${place}.09`, execute_on: stuck.day(1) });
  const { id } = await (await healthy.payer()).sign({ execute_on: healthy.day(2) });

  company.goTo(new Date((await stored(id)).dueAt!.getTime() + 1000));
  await (by === 'job' ? scheduleOverlooked(core) : core.jobs.enqueue(core.db, 'release', 'overlooked', 0));
  await startWorkers(boss, core);
  await expect.poll(() => payments(id), PATIENTLY).toHaveLength(1);
});

test('each job that calls a provider names it, and so does its successor', async () => {
  const user = await newUser(sandbox);
  const { id } = await company.payThrough(user, 'error_before');
  const providersOf = async (name: string) => (await boss.findJobs(name)).map(({ groupId }) => groupId);
  expect(await providersOf('reconcile')).toEqual(['bank']);
  const declined = await user.agent.transfer();
  await user.person.open(await user.person.passBank(declined.url, 'deny'));
  expect(await providersOf('revoke')).toEqual(['bank']);
  const account = company.newAccount();
  await (await account.payer()).sign({ execute_on: account.day(30) });
  expect(await providersOf('release')).toEqual(['relay']);

  company.spyOnBank('lookUp').mockRejectedValue(new Error('No answer'));
  await startWorkers(boss, core);
  await expect
    .poll(
      async () => (await boss.findJobs('reconcile', { key: id })).slice(0, 2).map(({ groupId }) => groupId),
      PATIENTLY,
    )
    .toEqual(['bank', 'bank']);
});

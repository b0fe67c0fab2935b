/// <reference lib="es2024.promise" />
import { expect, onTestFinished, test, vi } from 'vitest';
import { readAuthorization } from '../../src/authorizations/store.ts';
import { newUser } from '../support/requests.ts';
import { startTestSandbox } from '../support/sandbox.ts';

test('a browser does not wait for a slow provider, and shutdown does', async () => {
  const sandbox = await startTestSandbox({ adjust: (settings) => ({ ...settings, patienceMs: undefined }) });
  onTestFinished(() => sandbox.close());
  const { agent, person } = await newUser(sandbox);
  const { id, url } = await agent.transfer();
  const [bank, slow] = [sandbox.core.providers[0]!, Promise.withResolvers<void>()];
  const pay = bank.pay.bind(bank);
  vi.spyOn(bank, 'pay').mockImplementation((...call) => slow.promise.then(() => pay(...call)));

  expect((await person.complete(url)).text).toContain('In progress');
  expect((await sandbox.ledger(id)).payments).toEqual([]);

  const closed = sandbox.server.close();
  setTimeout(slow.resolve, 500);
  await closed;
  expect((await readAuthorization(sandbox.core.db, id))?.status).toBe('completed');
  expect((await sandbox.ledger(id)).payments).toHaveLength(1);
});

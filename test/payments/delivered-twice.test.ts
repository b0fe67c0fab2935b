import { expect, onTestFinished, test } from 'vitest';
import { newUser } from '../support/requests.ts';
import { startTestSandbox } from '../support/sandbox.ts';

test('a refusal that hides a payment, as from a gateway that sent it twice, is not reported as a failure', async () => {
  const sandbox = await startTestSandbox({
    adjust: (settings) => ({
      ...settings,
      providers: settings.providers.map((provider) => ({
        ...provider,
        pay: (...call) => provider.pay(...call).then(() => ({ state: 'not_taken' })),
      })),
    }),
  });
  onTestFinished(() => sandbox.close());
  const { agent, person } = await newUser(sandbox);
  const { id, url } = await agent.transfer();
  await person.complete(url);

  expect((await sandbox.ledger(id)).payments).toHaveLength(1);
  expect((await agent.read(id)).status).toBe('completed');
});

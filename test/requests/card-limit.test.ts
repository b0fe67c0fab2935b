import { expect, onTestFinished, test } from 'vitest';
import { MAX_CARDS } from '../../src/cards/cards.ts';
import { newUser } from '../support/requests.ts';
import { startTestSandbox } from '../support/sandbox.ts';

test('links that are still open count toward the most cards', async () => {
  const sandbox = await startTestSandbox({
    adjust: (settings) => ({ ...settings, policy: { ...settings.policy, maxOpenRecords: 100 } }),
  });
  onTestFinished(() => sandbox.close());
  const { agent, linkCard } = await newUser(sandbox);
  await linkCard();
  for (let number = 2; number <= MAX_CARDS; number++) await agent.cardLink({ label: `Card ${number}` });
  expect((await agent.call('link_card', { label: 'One more' })).code).toBe('too_many_cards');
});

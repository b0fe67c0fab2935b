import { describe, expect, test } from 'vitest';
import { whenWaiting } from '../mcp/fixtures.ts';
import { connectAgent, DELIVERIES } from '../support/agent.ts';
import { newPayee, transferArguments } from '../support/requests.ts';
import { openCompany } from './company.ts';

// Longer than a test may take, so that a call which is not woken fails its test.
const holds = { retrySeconds: 600, pushedSeconds: 600, readSeconds: 600 };
const { sandbox, core, newAccount } = await openCompany((settings) => ({ ...settings, holds }));

describe.each(DELIVERIES)('a call that waits, with the delivery %s,', (delivery) => {
  test.each<[string, (day: string) => object]>([
    ['completed', () => ({})],
    ['scheduled', (day) => ({ execute_on: day })],
    ['awaiting_approval', () => ({ payee: newPayee() })],
  ])('ends as %s once the payer has signed', async (status, more) => {
    const account = newAccount();
    const payer = await account.payer();
    const traffic: string[] = [];
    const agent = await connectAgent({ mcpUrl: sandbox.mcpUrl, token: payer.agent.token, delivery, traffic });
    const args = { from_account: account.id, payee: account.payee, ...more(account.day(2)) };

    let call = agent.call('request_transfer', transferArguments(args));
    const link = delivery === 'link' ? (await call).record : undefined;
    if (link) call = agent.call('get_authorization', { id: link.id, wait_seconds: 30 });
    await whenWaiting(core, 1);
    await expect.poll(() => link?.confirm_url ?? agent.prompts[0]).toBeDefined();
    await payer.person.confirm(link?.confirm_url ?? agent.prompts[0]!);

    expect((await call).record.status).toBe(status);
    expect(traffic.join().includes('notifications/elicitation/complete')).toBe(delivery === 'pushed');
  });
});

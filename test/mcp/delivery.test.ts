import { describe, expect, test } from 'vitest';
import { eventsOf } from '../../src/audit/events.ts';
import { DELIVERIES, type Answer, type Fetch } from '../support/agent.ts';
import { post, recordsOf, toolCall, TRANSFER, useSandbox, whenWaiting } from './fixtures.ts';

// Longer than a test may take, so that a call which is not woken fails its test.
const holds = { retrySeconds: 600, pushedSeconds: 600, readSeconds: 600 };
const { sandbox, newUser } = await useSandbox({ adjust: (settings) => ({ ...settings, holds }) });
const replica = await sandbox.addReplica();
const hasty = await sandbox.addReplica((settings) => ({
  ...settings,
  holds: { retrySeconds: 0.02, pushedSeconds: 0.02, readSeconds: 0.02 },
}));

const PROMPTING = ['input_required', 'pushed'] as const;
const NOTHING = { payments: [], grants: [] };

/** Sends the answer to a prompt to the other replica, and all else to the first. */
const answerElsewhere: Fetch = (url, init) => {
  const isAnswer = typeof init?.body === 'string' && /"action"|"error"/.test(init.body);
  return fetch(isAnswer ? replica.mcpUrl : url, init);
};

describe.each(PROMPTING)('%s', (delivery) => {
  test('completes a transfer with one prompt and one payment', async () => {
    const { account, person, connect } = await newUser();
    const traffic: string[] = [];
    const agent = await connect({ delivery, traffic });

    const call = agent.call('request_transfer', TRANSFER);
    await whenWaiting(sandbox.core, 1);
    await expect.poll(() => agent.prompts).toHaveLength(1);
    await person.complete(agent.prompts[0]!);
    const { record, text } = await call;

    expect(record).toMatchObject({ ...TRANSFER, status: 'completed', reason: 'paid', existing: false });
    expect(record.confirm_url).toBeUndefined();
    expect(text).toContain(`${record.id} is completed`);
    expect(agent.prompts).toEqual([`${sandbox.origin}/confirm/${record.id}`]);
    expect((await sandbox.ledger(record.id)).payments).toMatchObject([
      { payer: account, amount: '12.50', currency: 'EUR' },
    ]);
    expect(traffic.join().includes('notifications/elicitation/complete')).toBe(delivery === 'pushed');
    expect(traffic.join()).not.toContain(sandbox.bankUrl);
  });

  describe.each([
    ['the same replica', undefined],
    ['another replica', answerElsewhere],
  ])('answered on %s', (_where, fetch) => {
    test('decline ends the record', async () => {
      const agent = await (await newUser()).connect({ delivery, fetch, onLink: () => 'decline' });
      const { record } = await agent.call('request_transfer', TRANSFER);

      expect(record).toMatchObject({ status: 'declined', reason: 'declined_in_client' });
      expect(record.next_step).toContain('No money moved');
      expect(await sandbox.ledger(record.id)).toEqual(NOTHING);
    });

    test('cancel leaves it pending and gives the link', async () => {
      const agent = await (await newUser()).connect({ delivery, fetch, onLink: () => 'cancel' });
      const { record, text } = await agent.call('request_transfer', TRANSFER);

      expect(record).toMatchObject({ status: 'pending', confirm_url: agent.prompts[0] });
      expect(text).toContain(record.confirm_url);
    });
  });

  test('accept without a visit moves nothing, and prompts no more', async () => {
    const agent = await (await newUser()).connect({ delivery, mcpUrl: hasty.mcpUrl });
    const { record } = await agent.call('request_transfer', TRANSFER);

    expect(record.status).toBe('pending');
    expect(agent.prompts).toEqual([record.confirm_url]);
    expect(await sandbox.ledger(record.id)).toEqual(NOTHING);
  });

  test('decline does not undo what the person has signed', async () => {
    const { person, connect } = await newUser();
    const onLink = (url: string) => person.confirm(url).then((): Answer => 'decline');
    const agent = await connect({ delivery, onLink });

    expect((await agent.call('request_transfer', TRANSFER)).record.status).toBe('at_provider');
  });

  test('does not prompt with wait: false, or once the record is signed, processing or final', async () => {
    const { person, connect } = await newUser();
    const agent = await connect({ delivery });
    const statusOf = async (args: object) =>
      (await agent.call('request_transfer', { ...args })).record.status;
    const [first, second] = ['1', '2'].map((key) => ({
      ...TRANSFER,
      external_id: `${delivery}-${key}`,
      idempotency_key: key,
    }));

    const { record } = await agent.call('request_transfer', { ...first, wait: false });
    const back = await person.passBank(record.confirm_url!);
    expect(await statusOf(first!)).toBe('at_provider');
    await person.open(back);
    expect(await statusOf(first!)).toBe('completed');

    const other = await agent.call('request_transfer', { ...second, wait: 'false' });
    await sandbox.fault({ next_payment: 'settle_later' });
    await person.complete(other.record.confirm_url!);
    const processing = (await agent.call('request_transfer', second)).record;
    expect(processing.status).toBe('processing');
    expect(processing.confirm_url).toBeUndefined();
    expect(processing.next_step).toMatch(/has not settled it yet.*Do not start again/);
    expect(agent.prompts).toEqual([]);
  });
});

test('a client that opens no links gets one, and waits for the outcome on any replica', async () => {
  const { account, person, connect } = await newUser();
  const agent = await connect({ mcpUrl: replica.mcpUrl });
  const { record } = await agent.call('request_transfer', TRANSFER);
  expect(record.status).toBe('pending');

  const waiting = agent.call('get_authorization', { id: record.id, wait_seconds: '600' });
  await whenWaiting(replica.core, 1);
  await person.complete(record.confirm_url!);

  expect((await waiting).record.status).toBe('completed');
  expect(agent.prompts).toEqual([]);
  expect((await sandbox.ledger(record.id)).payments).toMatchObject([{ payer: account, amount: '12.50' }]);
});

test('wait_seconds is cut to what the server holds', async () => {
  const agent = await (await newUser()).connect({ mcpUrl: hasty.mcpUrl });
  const { id } = (await agent.call('request_transfer', TRANSFER)).record;
  expect((await agent.call('get_authorization', { id, wait_seconds: 3600 })).record.status).toBe('pending');
});

test('a person who takes many holds gets one prompt', async () => {
  const { person, connect } = await newUser();
  let retries = 0;
  const slowPerson: Fetch = async (url, init) => {
    const isRetry = typeof init?.body === 'string' && init.body.includes('"requestState"');
    if (isRetry && ++retries === 6) await person.complete(agent.prompts[0]!);
    return fetch(url, init);
  };
  const agent = await connect({ delivery: 'input_required', mcpUrl: hasty.mcpUrl, fetch: slowPerson });

  expect((await agent.call('request_transfer', TRANSFER)).record.status).toBe('completed');
  expect({ retries, prompts: agent.prompts.length }).toEqual({ retries: 6, prompts: 1 });
});

describe('a pushed prompt', () => {
  test('that the client fails to show gives the link', async () => {
    const onLink = () => Promise.reject(new Error('No browser here'));
    const agent = await (await newUser()).connect({ delivery: 'pushed', fetch: answerElsewhere, onLink });
    const { record } = await agent.call('request_transfer', TRANSFER);
    expect(record).toMatchObject({ status: 'pending', confirm_url: agent.prompts[0] });
  });

  test('is not ended by the dismissal of an earlier one', async () => {
    const { person, connect } = await newUser();
    await (await connect({ delivery: 'pushed', onLink: () => 'cancel' })).call('request_transfer', TRANSFER);
    const onLink = (url: string) => person.complete(url).then((): Answer => 'accept');
    const { record } = await (
      await connect({ delivery: 'pushed', onLink })
    ).call('request_transfer', TRANSFER);
    expect(record).toMatchObject({ status: 'completed', existing: true });
  });

  test('is answered only under its own id and with the write scope, and dismissed at most once', async () => {
    const { account, token, connect } = await newUser();
    const traffic: string[] = [];
    const agent = await connect({ delivery: 'pushed', mcpUrl: hasty.mcpUrl, traffic });
    const { record } = await agent.call('request_transfer', TRANSFER);
    const { id } = JSON.parse(/^data: (.*"elicitation\/create".*)$/m.exec(traffic.join('\n'))![1]!);
    const answer = async (as: string, action: Answer, to = id) =>
      (await post(sandbox.mcpUrl, as, { jsonrpc: '2.0', id: to, result: { action } })).status;

    expect(await answer(await sandbox.token(account, { scope: 'payments:read' }), 'decline')).toBe(403);
    expect(await answer(token, 'decline', record.id)).toBe(400);
    expect([await answer(token, 'cancel'), await answer(token, 'cancel')]).toEqual([202, 202]);
    expect(await eventsOf(sandbox.core.db, record.id, 'prompt_dismissed')).toHaveLength(1);
    expect(await recordsOf(agent)).toMatchObject([{ status: 'pending' }]);

    expect(await answer(token, 'decline')).toBe(202);
    expect(await recordsOf(agent)).toMatchObject([{ status: 'declined' }]);
  });
});

describe('waiting', () => {
  test('stops at 25 calls for one user, and a client that leaves frees its places', async () => {
    const { token, connect } = await newUser();
    const agent = await connect({ delivery: 'pushed', onLink: () => 'cancel' });
    const { id } = (await agent.call('request_transfer', { ...TRANSFER, wait: false })).record;
    const leave = new AbortController();
    const wait = toolCall('get_authorization', { id, wait_seconds: 600 });
    const held = Array.from({ length: 25 }, () => post(sandbox.mcpUrl, token, wait, {}, leave.signal));
    await whenWaiting(sandbox.core, 25);

    expect((await agent.call('get_authorization', { id, wait_seconds: 600 })).record.status).toBe('pending');
    expect((await agent.call('request_transfer', TRANSFER)).record.status).toBe('pending');
    expect(agent.prompts).toEqual([]);

    leave.abort();
    await Promise.allSettled(held);
    await whenWaiting(sandbox.core, 0);
    await agent.call('request_transfer', TRANSFER);
    expect(agent.prompts).toHaveLength(1);
  });

  test.each(DELIVERIES)('ends as an ordinary pending result when the server drains: %s', async (delivery) => {
    const leaving = await sandbox.addReplica();
    const agent = await (await newUser()).connect({ delivery, mcpUrl: leaving.mcpUrl });
    const { id } = (await agent.call('request_transfer', { ...TRANSFER, wait: false })).record;
    const call =
      delivery === 'link'
        ? agent.call('get_authorization', { id, wait_seconds: 600 })
        : agent.call('request_transfer', TRANSFER);
    await whenWaiting(leaving.core, 1);
    await leaving.close();

    expect((await call).record).toMatchObject({ id, status: 'pending', confirm_url: expect.any(String) });
  });
});

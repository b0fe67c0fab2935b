import { describe, expect, test } from 'vitest';
import { connectAgent } from '../support/agent.ts';
import { newPayee, newUser } from '../support/requests.ts';
import { openRuns } from './runs.ts';

const { sandbox, core, newRunner, setPolicy, timesPaid, sent, advanceClock } = await openRuns();

const codesOf = ({ refused_lines: lines }: { refused_lines?: { index: number; code: string }[] }) =>
  lines?.map(({ index, code }) => [index, code]);

test('a run is one pending request, whose lines are transfers that name it', async () => {
  const { account, line, request, payer, read } = await newRunner();
  const run = await request(
    [line({ amount: '10.00' }), line({ amount: '1 200,50', execute_on: account.day(3) })],
    { label: 'Week 1' },
  );
  expect(run.record).toMatchObject({
    kind: 'run',
    status: 'pending',
    existing: false,
    label: 'Week 1',
    count: 2,
    totals: [{ amount: '1210.50', currency: 'EUR' }],
    by_status: { pending: 2 },
    refused_lines: [],
  });
  expect(await read(run.ids[1]!)).toMatchObject({
    kind: 'transfer',
    run_id: run.id,
    execute_on: account.day(3),
    confirm_url: run.url,
  });

  const listed = async (args: object) =>
    (
      await payer.agent.call<{ authorizations: { id: string }[] }>('list_authorizations', { ...args })
    ).record.authorizations
      .map(({ id }) => id)
      .toSorted();
  await payer.request();
  expect(await listed({ run_id: run.id })).toEqual(run.ids.toSorted());
  expect(await listed({ kind: 'run' })).toEqual([run.id]);
  expect(await listed({ kind: 'card_link' })).toEqual([]);
  const today = core.clock().toISOString().slice(0, 10);
  expect(await listed({ from: today, to: today })).toHaveLength(4);
  expect([await listed({ to: '2020-01-01' }), await listed({ from: '1 January 2099' })]).toEqual([[], []]);
});

test.each(['input_required', 'pushed'] as const)(
  'a run is prompted for once, and its call waits for the outcome: %s',
  async (delivery) => {
    const { account, payer, lines } = await newRunner();
    const agent = await connectAgent({
      mcpUrl: sandbox.mcpUrl,
      token: payer.agent.token,
      delivery,
      onLink: (url) => (void payer.person.confirm(url), 'accept'),
    });
    const { record } = await agent.call('request_payment_run', {
      from_account: account.id,
      payments: [...lines(3), {}],
    });
    expect(record).toMatchObject({
      status: 'closed',
      by_status: { completed: 3 },
      paid_totals: [{ amount: '34.50', currency: 'EUR' }],
    });
    expect([agent.prompts.length, codesOf(record)]).toEqual([1, [[3, 'invalid_arguments']]]);
  },
);

describe('each line is refused as a single transfer would be', () => {
  test('and the others make the run', async () => {
    const { account, line, ask, payer } = await newRunner();
    await payer.request({ external_id: 'TAKEN-1' });
    const { record, text } = await ask([
      line(),
      line({ external_id: 'taken 001' }),
      line({ amount: '-5' }),
      line({ payee: { name: 'Typo', iban: 'DE89370400440532013001' } }),
      line({ amount: '10000.01' }),
      line({ execute_on: account.day(-2) }),
      line({ extrenal_id: 'x' }),
      line({ reference: '4242 4242 4242 4242' }),
      line({ from_account: 'instant' }),
      `{"amount":${'['.repeat(15_000)}${']'.repeat(15_000)}}`,
      JSON.stringify(line({ amount: 7, from_account: account.id, reference: 'None' })),
    ]);
    expect(codesOf(record)).toEqual([
      [1, 'already_requested'],
      [2, 'invalid_amount'],
      [3, 'invalid_iban'],
      [4, 'over_transfer_cap'],
      [5, 'invalid_date'],
      [6, 'invalid_arguments'],
      [7, 'card_number_refused'],
      [8, 'invalid_arguments'],
      [9, 'invalid_arguments'],
    ]);
    expect(record.count).toBe(2);
    expect(text).toMatch(/\n1: already_requested: .*instalment: 2/);
    expect(text).not.toContain('4242');
  });

  test.each([
    ['the same line', { external_id: 'INV-7' }, { external_id: 'INV-7' }, 'already_requested'],
    [
      'another spelling',
      { external_id: 'INV-7' },
      { external_id: 'inv 007', amount: '99' },
      'already_requested',
    ],
    ['a number that may be it', { external_id: 'INV-742' }, { external_id: '742' }, 'possible_duplicate'],
    [
      'an equal amount with no number',
      { external_id: 'INV-7' },
      { external_id: undefined },
      'possible_duplicate',
    ],
    [
      'a number after an equal amount with none',
      { external_id: undefined },
      { external_id: 'INV-7' },
      'possible_duplicate',
    ],
    ['another invoice', { external_id: 'INV-7' }, { external_id: 'INV-8' }, undefined],
    ['a further instalment', { external_id: 'INV-7' }, { external_id: 'INV-7', instalment: 2 }, undefined],
  ])('against an earlier line: %s', async (_name, first, second, code) => {
    const { line, ask } = await newRunner();
    const { record } = await ask([line(first), line(second)]);
    expect(codesOf(record)).toEqual(code ? [[1, code]] : []);
    expect(record.refused_lines?.map(({ message }) => message.includes('index 0'))).toEqual(
      code ? [true] : [],
    );
  });

  test('one invoice to two accounts', async () => {
    const { account, line, ask } = await newRunner();
    const { record } = await ask([
      line({ external_id: 'F-1' }),
      line({ external_id: 'F-1', payee: newPayee(account.payee.name) }),
    ]);
    expect(record.refused_lines?.[0]?.message).toContain('invoice fraud');
  });

  test('lines add up towards the account’s budget, day by day', async () => {
    const { account, line, ask } = await newRunner({ perDay: 100 });
    const { record } = await ask([
      line({ amount: 60 }),
      line({ amount: 41 }),
      line({ amount: 40 }),
      line({ amount: 99, execute_on: account.day(2) }),
    ]);
    expect(codesOf(record)).toEqual([[1, 'over_budget']]);
  });

  test('and towards the payer’s own', async () => {
    const { line, ask } = await newRunner();
    setPolicy({
      currencies: new Map([['EUR', { ...core.policy.currencies.get('EUR')!, per24Hours: 10_000n }]]),
    });
    expect(codesOf((await ask([line({ amount: 60 }), line({ amount: 41 })])).record)).toEqual([
      [1, 'over_budget'],
    ]);
  });

  test('and towards the approval threshold', async () => {
    const { line, sign, read, request } = await newRunner();
    const split = await sign([line({ amount: 600 }), line({ amount: 401 })]);
    expect((await read(split.id)).status).toBe('awaiting_approval');
    expect((await request([line()])).record.next_step).toContain('second approver');
  });

  test('a call in which none passes is refused, and says why for each', async () => {
    const { line, ask, payer } = await newRunner();
    const { code, text } = await ask([line({ amount: 0 }), line({ currency: 'USD' })]);
    expect([code, text]).toEqual([
      'all_lines_refused',
      expect.stringMatching(/\n0: invalid_amount.*\n1: currency_not_allowed/),
    ]);
    expect((await payer.agent.call('list_authorizations')).text).toContain('No request matches');
  });

  test('a line holds its invoice against a single transfer and a colleague’s run', async () => {
    const { account, line, request, payer } = await newRunner();
    const one = line();
    await request([one]);
    const colleague = await account.payer();
    expect((await payer.ask(one)).code).toBe('already_requested');
    expect(
      (await colleague.agent.call('request_payment_run', { from_account: account.id, payments: [one] })).code,
    ).toBe('already_requested');
  });
});

test('only a payer of the account can ask', async () => {
  const { line } = await newRunner();
  const guest = await newUser(sandbox, 'guest');
  expect(
    (await guest.agent.call('request_payment_run', { from_account: 'instant', payments: [line()] })).code,
  ).toBe('unknown_account');
});

test('a run counts once towards the open and the hourly limit', async () => {
  const { lines, ask, payer } = await newRunner();
  setPolicy({ maxOpenRecords: 2, requestsPerHour: { principal: 3, client: 3 } });
  const first = await ask(lines(30));
  expect([first.record.count, (await ask(lines(2))).record.count, (await ask(lines(2))).code]).toEqual([
    30,
    2,
    'too_many_open',
  ]);
  await payer.agent.call('cancel_authorization', { id: first.record.id });
  const third = await ask(lines(2));
  await payer.agent.call('cancel_authorization', { id: third.record.id });
  expect((await ask(lines(2))).code).toBe('rate_limited');
});

describe('a repeated call', () => {
  test('finds its run with a new key, label or order, and has the refusals at its own indexes', async () => {
    const { lines, line, ask } = await newRunner();
    const all = [line({ amount: 'x' }), ...lines(3)];
    const first = await ask(all, { idempotency_key: 'a' });
    const again = await ask(all.toReversed(), { idempotency_key: 'b', label: 'Reworded' });
    expect([again.record.id, again.record.existing, codesOf(again.record)]).toEqual([
      first.record.id,
      true,
      [[3, 'invalid_amount']],
    ]);
    expect((await ask(lines(1), { idempotency_key: 'b' })).code).toBe('idempotency_conflict');
  });

  test('finds it after it was paid, and does not bring back a dropped line', async () => {
    const { lines, ask, request, drop, payer } = await newRunner();
    const all = lines(3);
    const run = await request(all);
    await drop(run.ids[0]!);
    await payer.person.confirm(run.url);
    await sent();
    expect((await ask(all)).record).toMatchObject({ id: run.id, status: 'closed', existing: true });
    expect(await timesPaid(run.ids)).toEqual([0, 1, 1]);
  });

  test('makes a new run once the first was cancelled, or a week after one with no invoice numbers', async () => {
    const { lines, ask, sign, payer } = await newRunner();
    const all = lines(2, { external_id: undefined, reference: 'Flat 12' });
    const cancelled = (await ask(all)).record.id;
    await payer.agent.call('cancel_authorization', { id: cancelled });
    const paid = await sign(all);
    advanceClock(7 * 86_400);
    expect(new Set([cancelled, paid.id, (await ask(all)).record.id]).size).toBe(3);
  });

  test('is refused just after a decline, and a corrected one is not', async () => {
    const { lines, line, ask, request, payer } = await newRunner();
    const all = lines(3);
    await payer.person.arrive();
    await payer.person.decline((await request(all)).url);
    expect((await ask(all)).code).toBe('recently_declined');
    expect((await ask([...all.slice(1), line({ amount: 99 })])).record.count).toBe(3);
  });

  test('sent many times at once makes one run', async () => {
    const { lines, ask } = await newRunner();
    const all = lines(60);
    const results = await Promise.all(
      [1, 2, 3, 4].map((key) => ask(key % 2 ? all : all.toReversed(), { idempotency_key: key })),
    );
    expect(new Set(results.map(({ record }) => record.id)).size).toBe(1);
  });
});

describe('size', () => {
  /** Under 2,000 tokens even at two characters each. */
  const MAX_CHARACTERS = 4000;

  test('500 lines make a run with a short result, and so do 500 of which every other is refused', async () => {
    const { lines, ask } = await newRunner({ perDay: 1_000_000 });
    const all = lines(500, { reference: 'ü'.repeat(140) });
    const full = await ask(all);
    const half = await ask(lines(500).map((one, place) => (place % 2 ? all[place] : one)));
    expect([full.record.count, half.record.count]).toEqual([500, 250]);
    for (const { text, record } of [full, half])
      expect(Math.max(text.length, JSON.stringify(record).length)).toBeLessThan(MAX_CHARACTERS);
    const indexes = [
      ...half.record.refused_lines!.map(({ index }) => index),
      ...half.record.more_refused_lines![0]!.indexes.split(',').map(Number),
    ];
    expect(indexes).toEqual(Array.from({ length: 250 }, (_, place) => place * 2 + 1));
  });

  test.each([501, 3000, 0])('%i lines are refused', async (count) => {
    const { lines, ask } = await newRunner();
    expect((await ask(lines(count))).text).toMatch(
      count ? /^invalid_arguments: payments may hold at most 500/ : /must not be empty/,
    );
  });

  test('no other tool gets the room, even if it names this one', async () => {
    const { payer } = await newRunner();
    const args = { query: 'request_payment_run', cursor: 'x'.repeat(70_000) };
    await expect(payer.agent.call('list_payees', args)).rejects.toThrow('too large');
  });
});

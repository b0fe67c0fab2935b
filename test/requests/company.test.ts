import { randomUUID } from 'node:crypto';
import { sql } from 'drizzle-orm';
import { describe, expect, test } from 'vitest';
import { readAuthorization } from '../../src/authorizations/store.ts';
import { review } from '../../src/consent/warnings.ts';
import { actAsHost } from '../../src/operations/act.ts';
import { DAY_SECONDS } from '../../src/values/clock.ts';
import { openOffice } from '../operations/office.ts';
import { agentFor, newPayee, newUser } from '../support/requests.ts';
import { newAccount } from '../support/sandbox.ts';

const { sandbox, core, olga, idOf, advanceClock, payments } = await openOffice();

/** Two colleagues, and a payee that nobody else pays. */
async function colleagues() {
  const [alice, bob, payee] = [await newUser(sandbox), await newUser(sandbox, 'bob'), newPayee()];
  const call = (more: object = {}) => ({
    amount: '120.00',
    currency: 'EUR',
    payee,
    external_id: undefined,
    ...more,
  });
  const as = (user: typeof alice) => ({
    ...user,
    ask: (more?: object) => user.agent.call('request_transfer', call(more)),
    async pay(more?: object) {
      const request = await user.agent.transfer(call(more));
      await user.person.complete(request.url);
      expect(await payments(request.id)).toHaveLength(1);
      return request;
    },
    async page(more?: object) {
      return (await user.person.open((await user.agent.transfer(call(more))).url)).text;
    },
  });
  return { alice: as(alice), bob: as(bob), payee, call };
}

const number = (external_id: string | number, more: object = {}) => ({ external_id, ...more });

test.each<[object, object, string | undefined]>([
  [number('INV-42'), number('INV-42'), 'already_requested'],
  [number('INV-0042'), number('INV-42'), 'already_requested'],
  [number('000731'), number(731), 'already_requested'],
  [number('INV-42'), number('INV-٤٢', { amount: '5' }), 'already_requested'],
  [number('INV-42'), number('#42'), 'possible_duplicate'],
  [number('INV-42'), number('INV-42.pdf'), 'possible_duplicate'],
  [number('2027-001'), number('2027001'), 'possible_duplicate'],
  [{ reference: 'RE-77812' }, { reference: 'RE-77812' }, 'possible_duplicate'],
  [{ reference: 'Invoice RE-77812' }, number('RE-77812'), 'possible_duplicate'],
  [number('INV-42'), number('INV-43'), undefined],
  [number('A-42'), number('B-42'), undefined],
  [number('1-23'), number('12-3', { amount: '5' }), undefined],
  [number('TBD'), number('TBD'), undefined],
  [number('INV-42'), number('INV-42', { instalment: '2' }), undefined],
  [number('INV-42'), number('INV-42', { instalment: 1 }), 'already_requested'],
  [number('INV-42'), number('TBD', { instalment: 2 }), 'invalid_instalment'],
])('long after %j was paid, a colleague’s %j gets %s', async (first, second, code) => {
  const { alice, bob } = await colleagues();
  await alice.pay(first);
  advanceClock(400 * DAY_SECONDS);
  expect((await bob.ask(second)).code).toBe(code);
});

test('a refusal names the earlier record to its owner alone, and keeps the invoice number', async () => {
  const { alice, bob } = await colleagues();
  const { id } = await alice.pay(number('INV-42'));

  const [own, colleague] = [await alice.ask(number('INV-042')), await bob.ask(number('INV-42'))];

  expect(own.text).toContain(id);
  for (const secret of [id, 'auth_', alice.account, 'completed', '120'])
    expect(colleague.text).not.toContain(secret);
  for (const { text } of [own, colleague]) expect(text).toContain('external_id and add instalment: 2');
});

test('the same invoice to another account is refused as a likely fraud, until the first is withdrawn', async () => {
  const { alice, bob, payee } = await colleagues();
  const { record } = await alice.ask(number('INV-42'));
  const forged = number('INV-42', { payee: newPayee(payee.name.toUpperCase()) });

  expect(await bob.ask(forged)).toMatchObject({
    code: 'already_requested',
    text: expect.stringContaining('account differs'),
  });
  const further = await bob.page({ ...forged, instalment: 2, amount: '1' });
  expect(further).toContain('is to a different account');
  expect(further).not.toContain('120.00');
  await alice.agent.call('cancel_authorization', { id: record.id });
  expect((await bob.ask(forged)).record.existing).toBe(false);
});

test('a colleague’s request that is overdue holds no invoice, though no sweep has run', async () => {
  const { alice, bob } = await colleagues();
  const { record } = await alice.ask(number('INV-42'));
  advanceClock(3600);

  expect((await bob.ask(number('INV-42'))).record.existing).toBe(false);
  advanceClock(-3600);
  expect((await alice.agent.read(record.id)).status).toBe('expired');
});

test('a payer and an approver see what was paid on an invoice so far', async () => {
  const { alice, bob, call } = await colleagues();
  const deposit = await alice.pay(number('INV-42', { amount: '300' }));
  const balance = await bob.agent.transfer(call(number('INV-42', { amount: '1700', instalment: 2 })));

  const page = (await bob.person.open(balance.url)).text;
  await bob.person.confirm(balance.url);
  const review = (await olga.open(`/console/authorizations/${balance.id}`)).text;

  for (const text of [page, review]) expect(text).toContain('Paid on it so far: 300.00 EUR');
  expect([page, review].map((text) => text.includes(deposit.id))).toEqual([false, true]);
  expect(await bob.agent.read(balance.id)).toMatchObject({ instalment: 2 });
  expect((await alice.ask(number('INV-42', { instalment: 2 }))).text).toMatch(
    /^already_requested.*instalment: 3/,
  );
});

test('rent is paid under one number month after month, each shown as a repeat', async () => {
  const { alice, bob } = await colleagues();
  const january = await alice.pay(number('RENT-7'));
  const february = await alice.pay(number('RENT-7', { repeat_of: january.id }));

  expect(await alice.page(number('RENT-7', { repeat_of: february.id }))).toContain('This repeats a payment');
  expect((await bob.ask(number('RENT-7'))).code).toBe('already_requested');
});

test('warnings draw on colleagues’ payments, and only the approver sees whose they are', async () => {
  const { alice, bob, payee, call } = await colleagues();
  const first = await alice.pay({ amount: '900', reference: 'Secret project' });

  const similar = await bob.page({ amount: '900' });
  const moved = await bob.page({ payee: newPayee(payee.name) });
  expect(similar).toContain('Another request for this amount');
  expect(moved).toContain('but with a different account');
  for (const secret of [first.id, alice.account, 'Secret project', payee.iban])
    expect(moved).not.toContain(secret);
  for (const secret of [first.id, alice.account, 'Secret project']) expect(similar).not.toContain(secret);

  const large = await alice.agent.transfer(call(number('A-1', { amount: '9000' })));
  const { id, url } = await bob.agent.transfer(call(number('A-2', { amount: '9000' })));
  await bob.person.confirm(url);
  const related = /id="related"[^]*?<\/section>/.exec(
    (await olga.open(`/console/authorizations/${id}`)).text,
  )?.[0];
  for (const shown of [large.id, alice.account, 'A-1', payee.iban.slice(-6, -2)])
    expect(related).toContain(shown);
});

test('currencies add up towards the threshold', async () => {
  const { alice } = await colleagues();
  const needsApproval = async (amount: string, currency: string) =>
    (await alice.ask({ amount, currency })).text.includes('second approval');

  expect([
    await needsApproval('500', 'EUR'),
    await needsApproval('75000', 'JPY'),
    await needsApproval('0.01', 'USD'),
  ]).toEqual([false, false, true]);
});

test('linked identities share one set of budgets', async () => {
  const { alice, call } = await colleagues();
  const other = newAccount('agent');
  const agent = await agentFor(sandbox, other);
  await alice.person.arrive();
  const link = {
    type: 'link',
    principal_id: idOf(alice.account),
    agent_issuer: sandbox.identityUrl,
    agent_subject: other,
  } as const;
  await actAsHost(core, 'test', { action: link, note: 'One person.' });
  await alice.person.post('/account/link/sign', await alice.person.answer('/account/link'));

  const amounts = ['9001', '9002', '9003', '9004'];
  const answers = await Promise.all(
    amounts.map((amount, index) =>
      (index % 2 ? agent : alice.agent).call('request_transfer', call({ amount, currency: 'USD' })),
    ),
  );

  expect(answers.filter(({ code }) => code === 'over_budget')).toHaveLength(2);
  for (const one of [agent, alice.agent])
    expect((await one.call('get_limits', { currency: 'EUR' })).text).toContain('2 of at most 20');
});

describe('with two replicas', async () => {
  const replica = await sandbox.addReplica();

  test.each([
    ['one invoice', () => number('INV-42')],
    ['one invoice at many amounts', (index: number) => number('INV-42', { amount: String(index + 1) })],
    ['one invoice to many accounts', () => number('INV-43', { payee: newPayee('Raced GmbH') })],
    ['numbers that may be one', (index: number) => number(`${'Invoice '.repeat(index)}42`)],
  ])('colleagues who ask for %s at once make one record', async (_name, argumentsOf) => {
    const { call } = await colleagues();
    const sites = [sandbox, { ...sandbox, mcpUrl: replica.mcpUrl }];
    const agents = await Promise.all(
      Array.from({ length: 10 }, (_, index) => agentFor(sites[index % 2]!, newAccount('racer'))),
    );

    const answers = await Promise.all(
      agents.map((agent, index) => agent.call('request_transfer', call(argumentsOf(index)))),
    );

    const refused = answers.filter(
      ({ code }) => code === 'already_requested' || code === 'possible_duplicate',
    );
    expect([answers.filter(({ isError }) => !isError).length, refused.length]).toEqual([1, 9]);
  });
});

test.each(['an invoice', 'a repeat'])('the database itself refuses a second claim on %s', async (kind) => {
  const { alice } = await colleagues();
  const { record } = await alice.ask(
    kind === 'a repeat' ? { repeat_of: (await alice.pay()).id } : number('INV-42'),
  );

  const second = core.db.execute(sql`
    insert into invoice_claims
    select ${randomUUID()}, 'bob', invoice_key, payee_account, payee_name_key, instalment, repeat_of, unique_within
    from invoice_claims where authorization_id = ${record.id}`);

  await expect(second).rejects.toMatchObject({ cause: { constraint_name: 'invoice_claims_once' } });
});

test('with shared_checks off, strangers learn nothing of each other, and each is still checked', async () => {
  const apart = await sandbox.addReplica((settings) => ({
    ...settings,
    policy: { ...settings.policy, sharedChecks: false },
  }));
  const { alice, bob, payee, call } = await colleagues();
  await alice.pay(number('INV-42'));
  const ask = async ({ account }: typeof bob, more: object) =>
    (await agentFor({ ...sandbox, mcpUrl: apart.mcpUrl }, account)).call('request_transfer', call(more));
  const warningsOn = async (id: string) =>
    (await review(apart.core, (await readAuthorization(core.db, id))!)).warnings;

  const [same, moved] = [await ask(bob, number('INV-42')), await ask(bob, { payee: newPayee(payee.name) })];

  expect([same.isError, moved.isError]).toEqual([false, false]);
  expect([await warningsOn(same.record.id), await warningsOn(moved.record.id)]).toEqual([[], []]);
  expect((await ask(bob, number('INV-0042', { amount: '1' }))).code).toBe('already_requested');
  expect((await ask(alice, number('INV-42'))).code).toBe('already_requested');
  // Where checks are shared again, the release stops it.
  expect((await bob.person.complete(same.record.confirm_url!)).text).toContain('already paid');
  expect(await payments(same.record.id)).toEqual([]);
});

import { expect, test } from 'vitest';
import { review } from '../../src/consent/warnings.ts';
import { actAsHost } from '../../src/operations/act.ts';
import { HOUR_SECONDS, MINUTE_SECONDS } from '../../src/values/clock.ts';
import { newOperator, NOTE } from '../support/operator.ts';
import { agentFor, newUser } from '../support/requests.ts';
import { openOffice } from './office.ts';

const office = await openOffice();
const { sandbox, core, olga, omar, audited, awaitingApproval, advanceClock, stored, payments } = office;

const approve = (id: string) => ({ type: 'approve', authorization_id: id }) as const;
const reject = (id: string) => ({ type: 'reject', authorization_id: id }) as const;

test('the person signs, an approver signs, and only the person’s second signature reaches the bank', async () => {
  const { agent, person } = await newUser(sandbox);
  const begin = office.spyOnBank('begin');
  const { id, url } = await agent.transfer({ amount: '1000.01' });
  expect((await agent.read(id)).next_step).toContain('needs a second approval');

  expect(await person.confirm(url)).toBe(url);
  const waiting = await agent.read(id);
  expect(waiting).toMatchObject({ status: 'awaiting_approval', next_step: expect.stringContaining('days') });
  expect(waiting.confirm_url).toBeUndefined();
  expect((await person.open(url)).text).toContain('no money has moved');
  expect((await person.post(`${url}/challenge`)).json.code).toBe('moved_on');

  await audited(olga, approve(id));
  expect(await agent.read(id)).toMatchObject({
    status: 'pending',
    confirm_url: url,
    next_step: expect.stringContaining('must now sign again'),
  });
  expect((await person.open(url)).text).toContain('The second approver has signed');
  expect(begin).not.toHaveBeenCalled();

  expect((await person.complete(url)).text).toContain('Payment sent');
  expect(await payments(id)).toMatchObject([{ amount: '1000.01', payer: person.account }]);
});

test('a challenge from before the approval does not count as the second signature', async () => {
  const { agent, person } = await newUser(sandbox);
  const { id, url } = await agent.transfer({ amount: '1500' });
  await person.arrive(url);
  const spare = await person.answer(url);
  await person.confirm(url);
  await audited(olga, approve(id));

  expect((await person.post(`${url}/sign`, spare)).json.code).toBe('stale_challenge');
  expect((await stored(id)).status).toBe('pending');
});

test('an approver gets no challenge before the person has signed, or where none is needed', async () => {
  const { agent, person } = await newUser(sandbox);
  const small = await agent.transfer();
  await person.confirm(small.url);
  const unsigned = await agent.transfer({ amount: '1500' });

  for (const action of [approve(unsigned.id), reject(unsigned.id), approve(small.id), reject(small.id)]) {
    expect((await olga.challenge(action)).code).toBe('state_changed');
  }
});

test('splitting, also over clients, does not avoid it; the total is by payee and for 24 hours', async () => {
  const { account, agent, person } = await newUser(sandbox);
  const other = await agentFor(sandbox, account, { clientId: 'another-agent' });
  const needsApproval = async ({ id }: { id: string }) => (await stored(id)).needsApproval;
  await person.complete((await agent.transfer({ amount: '600' })).url);

  expect(await needsApproval(await agent.transfer({ amount: '400' }))).toBe(false);
  expect(await needsApproval(await other.transfer({ amount: '0.01' }))).toBe(true);
  expect(await needsApproval(await agent.transfer({ payee: undefined, payee_id: 'muster' }))).toBe(false);
  advanceClock(25 * HOUR_SECONDS);
  expect(await needsApproval(await agent.transfer({ amount: '1000' }))).toBe(false);
});

test('of parts requested at once, only those within the threshold go without it', async () => {
  const { agent } = await newUser(sandbox);
  const parts = await Promise.all([1, 2, 3, 4].map(() => agent.transfer({ amount: '500' })));

  const records = await Promise.all(parts.map(({ id }) => stored(id)));
  expect(records.filter(({ needsApproval }) => !needsApproval)).toHaveLength(2);
});

test('a card is charged by the signature after the approval, and by nothing before it', async () => {
  const user = await newUser(sandbox);
  const { cardId } = await user.linkCard();
  const { id, url } = await awaitingApproval(user, { card_id: cardId });
  await audited(olga, approve(id));
  expect(await payments(id)).toEqual([]);

  await user.person.confirm(url);

  expect(await payments(id)).toHaveLength(1);
});

test('the approver has 96 hours, and then the person has 96 more', async () => {
  const user = await newUser(sandbox);
  const request = () => awaitingApproval(user);
  const [ignored, forgotten, paid] = [await request(), await request(), await request()];

  advanceClock(96 * HOUR_SECONDS - 2 * MINUTE_SECONDS);
  for (const { id } of [forgotten, paid]) await audited(olga, approve(id));
  advanceClock(3 * MINUTE_SECONDS);
  expect(await olga.take(approve(ignored.id))).toBe('state_changed');
  expect((await user.agent.read(ignored.id)).status).toBe('expired');

  advanceClock(95 * HOUR_SECONDS);
  await user.person.complete(paid.url);
  expect(await payments(paid.id)).toHaveLength(1);
  advanceClock(HOUR_SECONDS);
  expect((await user.agent.read(forgotten.id)).status).toBe('expired');
});

test('a visit to the bank still lasts ten minutes, and the approval outlives it', async () => {
  const user = await newUser(sandbox);
  const { id, url } = await awaitingApproval(user);
  await audited(olga, approve(id));
  const returnUrl = await user.person.passBank(url);
  advanceClock(10.5 * MINUTE_SECONDS);

  await user.person.open(returnUrl);
  expect(await payments(id)).toEqual([]);
  expect(await user.agent.read(id)).toMatchObject({
    confirm_url: url,
    next_step: expect.stringContaining('show them confirm_url again'),
  });

  await user.person.complete(url);
  expect(await payments(id)).toHaveLength(1);
});

test('a rejection needs a reason, which the person reads as text and the agent does not get', async () => {
  const user = await newUser(sandbox);
  const { id, url } = await awaitingApproval(user);
  expect(await olga.take(reject(id), ' \n ')).toBe('note_required');

  await audited(olga, reject(id), 'No <b>order</b> matches');

  expect((await user.person.open(url)).text).toContain('No &lt;b&gt;order&lt;/b&gt; matches');
  const result = await user.agent.call('get_authorization', { id });
  expect(result.record).toMatchObject({ status: 'rejected', reason: 'rejected_by_approver' });
  expect(JSON.stringify(result)).not.toContain('matches');
});

test.each([
  ['approves', approve],
  ['rejects', reject],
])('when one approver approves while another %s, one wins', async (_, rival) => {
  const { id } = await awaitingApproval(await newUser(sandbox));
  const signed = [await olga.sign(approve(id), ''), await omar.sign(rival(id))];

  const outcomes = await Promise.all(signed.map(({ send }) => send()));

  expect(outcomes.toSorted()).toEqual(['done', 'state_changed']);
  const logged = (await office.events('operator_action')).filter((one) => one.authorizationId === id);
  expect(logged).toMatchObject([{ actor: { principalId: outcomes[0] === 'done' ? olga.id : omar.id } }]);
});

test('the person can withdraw while the approver is signing', async () => {
  const user = await newUser(sandbox);
  const { id, url } = await awaitingApproval(user);
  const { send } = await olga.sign(approve(id));

  await user.person.decline(url);

  expect(await send()).toBe('state_changed');
  expect((await stored(id)).status).toBe('declined');
});

test('nobody approves or rejects their own request, and the host approves nothing', async () => {
  const person = await newOperator(sandbox);
  const { id } = await awaitingApproval({ agent: await agentFor(sandbox, person.account), person });

  expect(await person.take(approve(id))).toBe('own_business');
  expect(await person.take(reject(id))).toBe('own_business');
  await expect(actAsHost(core, 'root', { action: approve(id), note: NOTE })).rejects.toThrow('passkey');
  expect((await stored(id)).status).toBe('awaiting_approval');
});

test('the approver gets a warning that the person had, even when its cause has gone', async () => {
  const user = await newUser(sandbox);
  const other = await user.agent.transfer({ amount: '1501.23' });
  const { id } = await awaitingApproval(user, { amount: '1501.23' });
  await user.agent.call('cancel_authorization', { id: other.id });

  expect((await review(core, await stored(id))).warnings).toEqual([]);
  expect((await olga.open(`/console/authorizations/${id}`)).text).toContain(
    'Another request for this amount',
  );
});

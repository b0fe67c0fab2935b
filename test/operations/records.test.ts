import { describe, expect, test } from 'vitest';
import { eventsOf } from '../../src/audit/events.ts';
import { adjustmentsOf } from '../../src/payments/adjustments.ts';
import { revokeIfOwed } from '../../src/authorizations/revoke.ts';
import { actAsHost } from '../../src/operations/act.ts';
import type { Action, ActionOf } from '../../src/operations/actions.ts';
import { DAY_SECONDS, HOUR_SECONDS, MINUTE_SECONDS } from '../../src/values/clock.ts';
import { newOperator, NOTE } from '../support/operator.ts';
import { newUser } from '../support/requests.ts';
import { openOffice } from './office.ts';

// Long, so that a busy machine cannot outlast a send that is meant to be under way.
const DEADLINE_SECONDS = 50;

const office = await openOffice((settings) => ({ ...settings, providerDeadlineSeconds: DEADLINE_SECONDS }));
const { sandbox, core, olga, omar, audited, propose, events, stored, payments, advanceClock } = office;

const settle = (id: string, outcome: 'paid' | 'not_paid') =>
  ({ type: 'settle', authorization_id: id, outcome }) as const;

async function unknownOutcome(fault = 'error_before') {
  const user = await newUser(sandbox);
  return { ...user, ...(await office.payThrough(user, fault)) };
}

const dayFromNow = (days: number) => new Date(+core.clock() + days * 86_400_000).toISOString().slice(0, 10);
const ask = (id: string) => olga.take({ type: 'look_up', authorization_id: id });
const answersOn = async (id: string) =>
  (await eventsOf(core.db, id, 'provider_answered')).map(({ data }) => data.answer);
const warningFor = async (action: Action, operator = olga): Promise<string | undefined> =>
  (await operator.post('/console/actions/warning', { action, note: NOTE })).json.warning;

describe('revoking a card', () => {
  test('revokes it at the bank and cancels what would have used it', async () => {
    const user = await newUser(sandbox);
    const { linkId, cardId } = await user.linkCard();
    const [byCard, byBank] = [await user.agent.transfer({ card_id: cardId }), await user.agent.transfer()];
    const action = { type: 'revoke_card', principal_id: office.idOf(user.account), card_id: cardId } as const;
    expect(await olga.take({ ...action, principal_id: omar.id })).toBe('not_found');

    await audited(olga, action);

    expect((await sandbox.ledger(linkId)).grants).toMatchObject([{ revoked: true }]);
    expect(await user.agent.cards()).toEqual([]);
    expect((await stored(byCard.id)).reason).toBe('card_unlinked');
    expect((await stored(byBank.id)).status).toBe('pending');
  });

  test('stops a resend, even while the bank has not heard of it', async () => {
    const user = await newUser(sandbox);
    const { cardId } = await user.linkCard();
    const { id } = await office.payThrough(user, 'error_before', { card_id: cardId });
    office.spyOnBank('revoke').mockRejectedValue(new Error('The bank is down'));

    await audited(olga, { type: 'revoke_card', principal_id: office.idOf(user.account), card_id: cardId });
    await office.reconcileLater(id);

    expect(await payments(id)).toEqual([]);
  });
});

describe('an adjustment', () => {
  async function paid() {
    const { agent, person } = await newUser(sandbox);
    const { id, url } = await agent.transfer({ amount: '100' });
    await person.complete(url);
    const adjust = (fields: Partial<ActionOf<'adjust'>>): ActionOf<'adjust'> => ({
      type: 'adjust',
      authorization_id: id,
      kind: 'refund',
      amount: '60',
      ...fields,
    });
    return { id, agent, adjust };
  }

  test('is appended as typed, and the record stays completed', async () => {
    const { id, adjust } = await paid();

    const today = core.clock().toLocaleDateString('en-GB', { dateStyle: 'long', timeZone: 'UTC' });
    await audited(olga, adjust({ amount: '12,50', booking_date: today, reference: 'RF-1' }));

    const facts = { kind: 'refund', reference: 'RF-1' };
    expect(await adjustmentsOf(core.db, [id])).toMatchObject([
      { ...facts, amountMinor: 1250n, bookingDate: dayFromNow(0) },
    ]);
    expect((await events('adjusted')).at(-1)).toMatchObject({
      authorizationId: id,
      data: { ...facts, amount: '12.50' },
    });
    expect((await stored(id)).status).toBe('completed');
    expect(await omar.take(adjust({ reference: 'RF-1' }))).toBe('already_recorded');
    expect(await omar.take(adjust({ booking_date: '3/4/2027' }))).toBe('ambiguous_date');
  });

  test('never adds up to more than was paid, even from two operators at once', async () => {
    const { adjust } = await paid();
    const signed = [await olga.sign(adjust({})), await omar.sign(adjust({}))];

    expect((await Promise.all(signed.map(({ send }) => send()))).toSorted()).toEqual(['done', 'over_amount']);
    expect(await olga.take(adjust({ amount: '40' }))).toBe('done');
    expect(await olga.take(adjust({ kind: 'chargeback', amount: '0.01' }))).toBe('over_amount');
  });

  test('is booked neither before the payment nor in the future', async () => {
    const { id, adjust } = await paid();
    expect(await olga.take(adjust({ booking_date: dayFromNow(-2) }))).toBe('invalid_date');
    expect(await olga.take(adjust({ booking_date: dayFromNow(2) }))).toBe('invalid_date');
    expect(await adjustmentsOf(core.db, [id])).toEqual([]);
  });

  test('sent twice is recorded once, unless a reference tells the second apart', async () => {
    const { id, adjust } = await paid();
    const form = adjust({ amount: '10' });
    const signed = [await olga.sign(form), await olga.sign(form)];

    const answers = await Promise.all(signed.map(({ send }) => send()));

    expect(answers.toSorted()).toEqual(['already_recorded', 'done']);
    expect(await adjustmentsOf(core.db, [id])).toHaveLength(1);
    expect(await olga.take({ ...form, reference: 'RF-2' })).toBe('done');
  });

  test('sent again after another one is still a repeat, but not after its reversal', async () => {
    const { adjust } = await paid();
    const form = adjust({ amount: '10' });
    for (const one of [form, adjust({ amount: '5' }), adjust({ kind: 'chargeback', amount: '1' })])
      expect(await olga.take(one)).toBe('done');

    expect(await olga.take(form)).toBe('already_recorded');
    expect(await olga.take({ ...form, kind: 'reversed_refund' })).toBe('done');
    expect(await olga.take(form)).toBe('done');
  });

  test('with a sign is refused in words for an operator', async () => {
    const { adjust } = await paid();
    expect((await olga.challenge(adjust({ amount: '-60' }))).remedy).toContain('without a sign');
  });

  test('is reversed only as far as it stands', async () => {
    const { adjust } = await paid();
    await olga.take(adjust({}));
    expect(await olga.take(adjust({ kind: 'reversed_chargeback' }))).toBe('over_amount');
    expect(await olga.take(adjust({ kind: 'reversed_refund', amount: '61' }))).toBe('over_amount');
    expect(await olga.take(adjust({ kind: 'reversed_refund' }))).toBe('done');
    expect(await olga.take(adjust({ amount: '100' }))).toBe('done');
  });

  test('needs a completed transfer', async () => {
    const { agent, adjust } = await paid();
    expect(await olga.take(adjust({ authorization_id: (await agent.transfer()).id }))).toBe('not_paid');
    expect(await olga.take(adjust({ authorization_id: (await agent.cardLink()).id }))).toBe('state_changed');
    expect(await olga.take(adjust({ authorization_id: 'auth_0' }))).toBe('not_found');
  });
});

describe('asking the provider again', () => {
  test('records its answer, and says so when it gives none', async () => {
    const { id } = await unknownOutcome('error_after');
    const action = { type: 'look_up', authorization_id: id } as const;
    office.spyOnBank('lookUp').mockRejectedValueOnce(new Error('The bank is down'));
    expect(await olga.take(action)).toBe('provider_unavailable');

    await audited(olga, action);

    expect((await stored(id)).reason).toBe('paid');
    expect(await answersOn(id)).toEqual(['unanswered', 'settled']);
    expect(await olga.take(action)).toBe('state_changed');
  });

  test('neither resends nor ends what it cannot find', async () => {
    const { id } = await unknownOutcome();
    advanceClock(MINUTE_SECONDS);

    await audited(olga, { type: 'look_up', authorization_id: id });

    expect(await stored(id)).toMatchObject({ status: 'processing', sends: 1 });
    expect(await answersOn(id)).toEqual(['not_found']);
    expect(await payments(id)).toEqual([]);
  });
});

describe('settling by hand', () => {
  test('as paid takes two operators, and the second signs what the first proposed', async () => {
    const { id, url, agent, person } = await unknownOutcome('error_after');
    const action = { ...settle(id, 'paid'), reference: 'STMT-7' };
    const second = await propose(action);
    expect(await olga.take(second)).toBe('own_business');
    await propose(action);
    expect((await stored(id)).status).toBe('processing');

    const event = await audited(omar, second, 'On the statement.');

    expect(event.data.signed_terms).toMatchObject({ action, note: NOTE, second_note: 'On the statement.' });
    expect(await agent.read(id)).toMatchObject({ status: 'completed', reason: 'settled_as_paid' });
    expect((await person.open(url)).text).toContain('STMT-7');
    expect(await payments(id)).toHaveLength(1);
    expect(await omar.take(second)).toBe('state_changed');
  });

  test('as not paid stops resends from the first signature, and revokes the grant', async () => {
    const { id, agent, person, url } = await unknownOutcome();
    const second = await propose(settle(id, 'not_paid'));
    expect(await omar.take(second)).toBe('in_flight');
    await office.reconcileLater(id);

    await audited(omar, second);

    expect(await agent.read(id)).toMatchObject({ status: 'failed', reason: 'settled_as_not_paid' });
    expect((await olga.open(`/console/authorizations/${id}`)).text).not.toContain('No money moved');
    for (const told of [(await agent.read(id)).next_step, (await person.open(url)).text])
      expect(told).toContain('As far as the finance team knows, no money moved.');
    expect(await payments(id)).toEqual([]);
    const revoke = office.spyOnBank('revoke');
    await revokeIfOwed(core, id);
    expect(revoke.mock.calls.map(([revoked]) => revoked)).toContain(id);
  });

  test('as not paid gives way to a bank that says it paid', async () => {
    const { id } = await unknownOutcome('error_after');
    const second = await propose(settle(id, 'not_paid'));
    advanceClock(MINUTE_SECONDS);

    expect(await omar.take(second)).toBe('state_changed');

    expect((await stored(id)).reason).toBe('paid');
    expect(await office.proposalIds()).not.toContain(second.proposal_id);
  });

  test('as not paid is refused for a payment that the bank accepted, until it is overdue', async () => {
    const { id } = await unknownOutcome('settle_later');
    office.spyOnBank('lookUp').mockRejectedValue(new Error('The bank is down'));
    advanceClock(3 * DAY_SECONDS);
    const second = await propose(settle(id, 'not_paid'));
    expect(await omar.take(second)).toBe('in_flight');

    advanceClock(3 * DAY_SECONDS);
    await office.reconcileLater(id);

    expect(await omar.take(second)).toBe('done');
  });

  test('against the provider’s answer warns both operators, and the log keeps that', async () => {
    const { id } = await unknownOutcome();
    expect(await warningFor(settle(id, 'paid'))).toBeUndefined();
    await ask(id);
    office.spyOnBank('lookUp').mockRejectedValueOnce(new Error('The bank is down'));
    expect(await ask(id)).toBe('provider_unavailable');

    const warning = await warningFor(settle(id, 'paid'));
    expect(warning).toContain('no such payment');
    expect(await warningFor(settle(id, 'not_paid'))).toBeUndefined();
    const second = await propose(settle(id, 'paid'));
    expect(await warningFor(second, omar)).toBe(warning);
    await audited(omar, second);

    const logged = (await eventsOf(core.db, id, 'operator_action')).slice(-2);
    expect(logged.map(({ data }) => data.warning)).toEqual([warning, warning]);
  });

  test('warns of a payment that was accepted, or sent again since the answer', async () => {
    const accepted = await unknownOutcome('settle_later');
    expect(await warningFor(settle(accepted.id, 'not_paid'))).toContain('could be paid twice');
    expect(await warningFor(settle(accepted.id, 'paid'))).toContain('may still reject');

    const { id } = await unknownOutcome();
    await ask(id);
    await sandbox.fault({ next_payment: 'error_after' });
    await office.reconcileLater(id);
    expect(await warningFor(settle(id, 'not_paid'))).toContain('sent again after');
  });

  test('as paid takes a booking date, which the search and the receipt have', async () => {
    const { id, person } = await unknownOutcome();
    advanceClock(3 * DAY_SECONDS);
    const on = (days: number) => ({ ...settle(id, 'paid'), booking_date: dayFromNow(days) });
    for (const action of [on(-5), on(2), { ...on(-1), outcome: 'not_paid' } as const])
      expect(await olga.take(action)).toBe('invalid_date');

    await office.together(on(-1));

    expect((await stored(id)).statement).toEqual({ bookingDate: dayFromNow(-1) });
    expect((await olga.open(`/console/authorizations?q=${dayFromNow(-1)}`)).text).toContain(id);
    expect((await person.open(`/receipts/${id}/view`)).text).toContain(dayFromNow(-1));
  });

  test('as paid adds its date to what the provider said, and keeps the provider’s reference', async () => {
    const { id } = await unknownOutcome('settle_later');
    const { statement } = await stored(id);
    await office.together({ ...settle(id, 'paid'), reference: 'STMT-8', booking_date: dayFromNow(0) });
    expect((await stored(id)).statement).toEqual({ ...statement, bookingDate: dayFromNow(0) });
  });

  test('needs no dismissal once the provider has ended the record', async () => {
    const { id } = await unknownOutcome('error_after');
    const second = await propose(settle(id, 'paid'));

    await office.reconcileLater(id);

    expect(await office.proposalIds()).not.toContain(second.proposal_id);
    expect((await omar.open('/console')).text).not.toContain(second.proposal_id);
  });

  test('both ways at once has one winner, and leaves no proposal', async () => {
    const { id } = await unknownOutcome();
    advanceClock(MINUTE_SECONDS);
    const seconds = [
      await propose(settle(id, 'paid'), olga),
      await propose(settle(id, 'not_paid'), omar),
    ] as const;
    const signed = [await omar.sign(seconds[0]), await olga.sign(seconds[1])];

    expect((await Promise.all(signed.map(({ send }) => send()))).toSorted()).toEqual([
      'done',
      'state_changed',
    ]);
    for (const { proposal_id: proposal } of seconds)
      expect(await office.proposalIds()).not.toContain(proposal);
  });

  test('is open to the host alone, and only for a payment under way', async () => {
    const { id, agent } = await unknownOutcome('error_after');
    expect(await olga.take(settle((await agent.transfer()).id, 'paid'))).toBe('state_changed');

    await actAsHost(core, 'root', { action: settle(id, 'paid'), note: NOTE });

    expect((await events('concluded')).at(-1)).toMatchObject({
      authorizationId: id,
      actor: { kind: 'host', user: 'root' },
      data: { reason: 'settled_as_paid', note: NOTE },
    });
  });
});

test.each<[string, (proposal: string, proposer: string) => unknown]>([
  ['it was dismissed', (id) => audited(olga, { type: 'dismiss', proposal_id: id })],
  ['96 hours', () => advanceClock(96 * HOUR_SECONDS)],
  ['its proposer was frozen', (_, id) => audited(olga, { type: 'freeze_person', principal_id: id })],
  ['its proposer was recovered', (_, id) => office.together({ type: 'recover', principal_id: id })],
])('a proposal cannot be seconded after %s', async (_, spoil) => {
  const { id } = await unknownOutcome();
  const proposer = await newOperator(sandbox);
  const second = await propose(settle(id, 'paid'), proposer);

  await spoil(second.proposal_id, proposer.id);

  expect(await omar.take(second)).toBe('state_changed');
  expect((await stored(id)).status).toBe('processing');
});

import { expect, test, vi } from 'vitest';
import { isLate, roomIn, spenderOf } from '../../src/payments/room.ts';
import type { Budgets } from '../../src/requests/budgets.ts';
import type { Measured } from '../../src/requests/usage.ts';
import { policyWith } from '../policy/policy-with.ts';
import { accountWith, factsOf, NOW } from './facts.ts';

const caps = { perTransfer: 5000n, per24Hours: 5000n, per30Days: 50_000n, secondApprovalAbove: undefined };
const policy = policyWith({ currencies: new Map([['EUR', caps]]) });
const account = accountWith({ currencies: new Map([['EUR', { per24Hours: 9000n, per30Days: 90_000n }]]) });
const spent = (minor: bigint) =>
  ({ last24Hours: minor, last30Days: minor, clientLast24Hours: minor, clientLast30Days: minor }) as Measured;

/** What went today from the account, from the company in this person's name, and from the person's own bank. */
function tryToTake(dueOn: string, { ofAccount = 0n, ofPerson = 0n, own = 0n }) {
  const add = vi.fn<Budgets['add']>();
  const budgets = {
    ofAccount: () => ({ onDay: ofAccount, in30Days: ofAccount }),
    ofPerson: () => spent(ofPerson),
    add,
  };
  const fits = roomIn(policy, budgets, () => spent(own), NOW)(factsOf({ execute_on: dueOn }), account);
  return { fits, claims: add.mock.calls.map(([claim]) => claim) };
}

test.each([
  ['fills the account’s budget', true, '2027-03-10', { ofAccount: 8000n }],
  ['passes the account’s budget', false, '2027-03-10', { ofAccount: 8001n }],
  ['fills the person’s budget', true, '2027-03-10', { ofPerson: 4000n }],
  ['passes the person’s budget', false, '2027-03-10', { ofPerson: 4001n }],
  ['is on time, whatever the person paid since', true, '2027-03-10', { own: 5000n }],
  ['is late, and fills what the person left', true, '2027-03-09', { ofPerson: 2000n, own: 2000n }],
  ['is late, and passes what the person left', false, '2027-03-09', { ofPerson: 2000n, own: 2001n }],
])('a payment that %s has room: %s', (_case, hasRoom, dueOn, used) => {
  const { fits, claims } = tryToTake(dueOn, used);
  expect([fits, claims.length]).toEqual([hasRoom, hasRoom ? 1 : 0]);
});

test.each([
  ['2027-03-09', '2027-03-10', true],
  ['2027-03-10', '2027-03-10', false],
  ['2027-03-15', '2027-03-15', false],
])('a payment that is due on %s counts on %s', (dueOn, day, late) => {
  const facts = factsOf({ execute_on: dueOn });
  expect(tryToTake(dueOn, {}).claims).toMatchObject([{ day, amountMinor: 1000n, isReleased: true }]);
  expect(isLate(facts.record, NOW)).toBe(late);
  expect(spenderOf(facts, NOW)).toEqual({
    identities: ['alice'],
    clientId: 'bot',
    accountId: 'main',
    currency: 'EUR',
    day,
  });
});

test('a person’s own payment is never late, and spends from no account', () => {
  const facts = factsOf({ from_account: undefined });
  expect(isLate(facts.record, NOW)).toBe(false);
  expect(spenderOf(facts, NOW)).toMatchObject({ accountId: undefined, day: '' });
});

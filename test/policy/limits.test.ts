import { expect, test } from 'vitest';
import {
  checkAccountBudget,
  checkRateLimits,
  checkTransferLimits,
  headroomOf,
  needsSecondApproval,
  type Usage,
} from '../../src/policy/limits.ts';
import type { AccountPolicy } from '../../src/policy/policy.ts';
import { refusalOf } from '../values/refusal-of.ts';
import { policyWith } from './policy-with.ts';

const caps = { perTransfer: 1000n, per24Hours: 2000n, per30Days: 5000n };
const client = (EUR: object) => ({ name: undefined, currencies: new Map([['EUR', EUR]]) });
const policy = policyWith({
  currencies: new Map([
    ['EUR', { ...caps, secondApprovalAbove: 500n }],
    ['USD', { ...caps, secondApprovalAbove: undefined }],
    ['CHF', { ...caps, secondApprovalAbove: 300n }],
    ['JPY', { ...caps, secondApprovalAbove: 0n }],
  ]),
  clients: new Map([
    ['tight', client({ perTransfer: 100n, per24Hours: 200n, per30Days: 300n })],
    ['daily', client({ per24Hours: 1500n })],
    ['barred', client({ perTransfer: 0n })],
  ]),
  maxOpenRecords: 3,
  requestsPerHour: { principal: 10, client: 5 },
});

const UNUSED: Usage = {
  openRecords: 0,
  requestsLastHour: 0,
  clientRequestsLastHour: 0,
  recentDeclines: 0,
  last24Hours: 0n,
  last30Days: 0n,
  clientLast24Hours: 0n,
  clientLast30Days: 0n,
  payeeLast24Hours: [],
};
type Used = Partial<Usage>;

test.each<[string, string, Used, bigint[]]>([
  ['unlisted', 'EUR', {}, [1000n, 2000n, 5000n]],
  ['unlisted', 'EUR', { last24Hours: 1n, last30Days: 2n }, [1000n, 1999n, 4998n]],
  ['unlisted', 'EUR', { last24Hours: 2001n, last30Days: 5001n }, [1000n, 0n, 0n]],
  ['tight', 'EUR', { clientLast24Hours: 1n, clientLast30Days: 2n }, [100n, 199n, 298n]],
  ['tight', 'EUR', { last24Hours: 1801n, last30Days: 4701n }, [100n, 199n, 299n]],
  ['tight', 'USD', {}, [1000n, 2000n, 5000n]],
  ['daily', 'EUR', {}, [1000n, 1500n, 5000n]],
  ['barred', 'EUR', {}, [0n, 2000n, 5000n]],
])('the headroom of client %s in %s after %o', (clientId, currency, used, room) => {
  const { perTransfer, left24Hours, left30Days } = headroomOf(policy, clientId, currency, {
    ...UNUSED,
    ...used,
  });
  expect([perTransfer, left24Hours, left30Days]).toEqual(room);
});

test('a currency outside the policy is refused, with those that are allowed', () => {
  expect(refusalOf(() => headroomOf(policy, 'tight', 'GBP', UNUSED))).toMatchObject({
    code: 'currency_not_allowed',
    remedy: expect.stringContaining('EUR, USD, CHF, JPY'),
  });
});

test.each<[string, Used, bigint, string, RegExp]>([
  ['unlisted', {}, 1000n, 'over_transfer_cap', / 10\.00 EUR/],
  ['unlisted', { last24Hours: 1999n }, 1n, 'over_budget', /24-hour.* 0\.01 EUR/],
  ['unlisted', { last30Days: 4998n }, 2n, 'over_budget', /30-day.* 0\.02 EUR/],
  ['tight', {}, 100n, 'over_transfer_cap', / 1\.00 EUR/],
  ['tight', { clientLast24Hours: 150n }, 50n, 'over_budget', /24-hour.* 0\.50 EUR/],
  ['tight', { clientLast30Days: 260n }, 40n, 'over_budget', /30-day.* 0\.40 EUR/],
])('client %s after %o may ask for %s cents and not one more', (clientId, used, most, code, figure) => {
  const ask = (minor: bigint) => () =>
    checkTransferLimits(policy, clientId, { minor, currency: 'EUR' }, { ...UNUSED, ...used });
  expect(ask(most)).not.toThrow();
  expect(refusalOf(ask(most + 1n))).toMatchObject({ code, message: expect.stringMatching(figure) });
});

test.each([
  ['EUR', 1999n, 0n, 'over_budget', /for 2027-03-10 has 0\.01 EUR/],
  ['EUR', 0n, 5001n, 'over_budget', /30 days around 2027-03-10 has 0\.00 EUR/],
  ['USD', 0n, 0n, 'currency_not_allowed', /USD.*Use one of: EUR, CHF;/],
])(
  'an account refuses two cents in %s, after %s that day and %s in 30',
  (currency, onDay, in30Days, code, words) => {
    const account = {
      currencies: new Map([
        ['EUR', caps],
        ['CHF', caps],
      ]),
    } as unknown as AccountPolicy;
    const refusal = refusalOf(() =>
      checkAccountBudget(account, { minor: 2n, currency }, '2027-03-10', { onDay, in30Days }),
    );
    expect([refusal.code, `${refusal.message} ${refusal.remedy}`]).toEqual([
      code,
      expect.stringMatching(words),
    ]);
  },
);

test.each<[keyof Usage, number, string]>([
  ['recentDeclines', 1, 'recently_declined'],
  ['openRecords', 3, 'too_many_open'],
  ['requestsLastHour', 10, 'rate_limited'],
  ['clientRequestsLastHour', 5, 'rate_limited'],
])('%s stops requests from %i on, as %s', (counter, limit, code) => {
  const askAt = (count: number) => () => checkRateLimits(policy, { ...UNUSED, [counter]: count });
  expect(askAt(limit - 1)).not.toThrow();
  expect([limit, limit + 1].map((count) => refusalOf(askAt(count)).code)).toEqual([code, code]);
});

test('the cool-down is stated in minutes, rounded up', () => {
  const brief = policyWith({ lifetimes: { ...policy.lifetimes, declineCoolDownSeconds: 61 } });
  expect(refusalOf(() => checkRateLimits(brief, { ...UNUSED, recentDeclines: 1 })).remedy).toContain(
    ' 2 min',
  );
});

test.each<[bigint, string, bigint, boolean]>([
  [500n, 'EUR', 0n, false],
  [501n, 'EUR', 0n, true],
  [1n, 'EUR', 499n, false],
  [1n, 'EUR', 500n, true],
  [1n, 'JPY', 0n, true],
  [1000n, 'USD', 1000n, false],
  [1000n, 'GBP', 1000n, false],
])('%s minor units of %s, after %s to that payee, need approval: %s', (minor, currency, earlier, needed) => {
  expect(
    needsSecondApproval(
      policy,
      { minor, currency },
      { ...UNUSED, payeeLast24Hours: [{ minor: earlier, currency }] },
    ),
  ).toBe(needed);
});

test.each<[string, string[], boolean]>([
  ['250 EUR', ['150 CHF'], false],
  ['251 EUR', ['150 CHF'], true],
  ['100 CHF', ['100 CHF', '166 EUR'], false],
  ['100 CHF', ['100 CHF', '167 EUR'], true],
  ['500 EUR', ['1000 USD'], false],
  ['1000 USD', ['1000 EUR'], false],
  ['1 EUR', ['1 JPY'], true],
])('%s in minor units, after %j to that payee, needs approval: %s', (asked, earlier, needed) => {
  const moneyOf = (text: string) => ({ minor: BigInt(text.slice(0, -4)), currency: text.slice(-3) });
  const usage = { ...UNUSED, payeeLast24Hours: earlier.map(moneyOf) };
  expect(needsSecondApproval(policy, moneyOf(asked), usage)).toBe(needed);
});

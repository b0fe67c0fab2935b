import { describe, expect, test, vi } from 'vitest';
import type { Transfer, TransferTerms } from '../../src/authorizations/terms.ts';
import type { ReleaseFacts } from '../../src/payments/release-facts.ts';
import { verdictsOn, type Consent } from '../../src/payments/verdict.ts';
import type { AccountPolicy, Policy } from '../../src/policy/policy.ts';
import type { Adapter, Mandate } from '../../src/providers/contract.ts';
import { policyWith } from '../policy/policy-with.ts';
import { newPasskey, ORIGIN } from '../relay/passkey.ts';
import { accountWith, factsOf, MAIN, NOW, UNLISTED } from './facts.ts';

const passkey = newPasskey();
const GRANT = { source: 'grant', token: 'of the grant' } as const;
const CARD = { source: 'card', token: 'of the card' } as const;
const BY_CARD = { source: 'card' } as Consent;

interface Case {
  terms?: Partial<TransferTerms>;
  state?: Partial<Transfer>;
  facts?: Partial<ReleaseFacts>;
  account?: Partial<AccountPolicy>;
  policy?: Partial<Policy>;
  providers?: string[];
  consent?: Consent;
  takeRoom?: () => boolean;
}

function mandateOver(terms: TransferTerms, signed: object = terms) {
  const confirmation = passkey.sign('authorize', signed);
  return { origin: ORIGIN, terms, confirmation, approval: null } as Mandate;
}

function paymentOf({ terms, state, facts }: Case = {}): ReleaseFacts {
  const plain = factsOf(terms, state);
  return { ...plain, mandate: mandateOver(plain.record.terms), ...facts };
}

function verdicts(payments: ReleaseFacts[], given: Case = {}) {
  const { providers = ['relay', 'other'], consent = { source: 'account' }, takeRoom = () => true } = given;
  const setting = {
    policy: policyWith({ accounts: new Map([['main', accountWith(given.account)]]), ...given.policy }),
    providers: providers.map((id) => ({ id }) as Adapter),
    clock: () => NOW,
  };
  return [...verdictsOn(setting, payments, consent, takeRoom)].map(([, verdict]) => verdict);
}

const GO = { kind: 'go', authority: expect.anything() };
const stop = (reason: string) => ({ kind: 'stop', reason });
const hold = (why: string) => ({ kind: 'hold', hold: why });
const paidBefore = { relation: 'same_invoice', record: factsOf({}, { processingAt: NOW }).record } as const;
const unlisted = { facts: { listing: UNLISTED } };

const OF_EVERY_PAYMENT: [string, object, Case][] = [
  ['nothing has changed', GO, {}],
  ['its person is frozen', stop('frozen'), { facts: { isFrozen: true } }],
  ['its passkey is gone', stop('passkey_removed'), { facts: { hasLostASignature: true } }],
  ['its invoice is paid', stop('invoice_already_paid'), { facts: { related: [paidBefore] } }],
  [
    'its payee has moved',
    stop('payee_account_changed'),
    { facts: { listing: { ...UNLISTED, movedAwayAt: NOW } } },
  ],
  [
    'only listed payees are paid now',
    stop('payee_not_allowed'),
    { ...unlisted, state: { approvedAt: NOW }, policy: { onlyListedPayees: true } },
  ],
];

describe('a company payment', () => {
  test('goes on its mandate', () => {
    const payment = paymentOf();
    expect(verdicts([payment])).toEqual([{ kind: 'go', authority: payment.mandate }]);
  });

  const changed = (source: object): Case => ({ account: { source: { ...MAIN, ...source } } });
  test.each<[string, object, Case]>([
    ...OF_EVERY_PAYMENT,
    ['its payer was removed', stop('payer_removed'), { facts: { isSignedByPayer: false } }],
    ['its account is gone', hold('account_changed'), { policy: { accounts: new Map() } }],
    ['its account has another provider', hold('account_changed'), { account: { provider: 'other' } }],
    ['its provider is gone', hold('account_changed'), { providers: [] }],
    ['its account has another IBAN', hold('account_changed'), changed({ iban: 'NL91ABNA0417164300' })],
    ['its account has another number', hold('account_changed'), changed({ account: { number: '1' } })],
    ['its account is another at the provider', hold('account_changed'), changed({ provider_account: 'b' })],
    ['its account pays another way', hold('account_changed'), changed({ method: 'wire' })],
    ['its account has a new name and zone', GO, changed({ name: 'Old', time_zone: 'UTC' })],
    ['its payee is no longer listed', stop('payee_not_allowed'), unlisted],
    ['its unlisted payee was approved', GO, { ...unlisted, state: { approvedAt: NOW } }],
    ['the account allows its unlisted payee', GO, { ...unlisted, account: { unlistedPayees: 'allow' } }],
    [
      'the account refuses its approved payee',
      stop('payee_not_allowed'),
      { ...unlisted, state: { approvedAt: NOW }, account: { unlistedPayees: 'refuse' } },
    ],
    ['its approver is frozen', hold('approver_frozen'), { facts: { isApproverFrozen: true } }],
    ['a voided file may pay it', hold('in_voided_file'), { facts: { isInVoidedFile: true } }],
    ['a statement shows it', hold('booked_at_bank'), { facts: { isOnStatement: true } }],
    ['it is overdue', hold('overdue'), { state: { expiresAt: NOW } }],
    ['nobody signed it', { kind: 'unsigned' }, { facts: { mandate: undefined } }],
    ['no budget has room', hold('over_limit'), { takeRoom: () => false }],
  ])('where %s gets %j', (_case, verdict, given) => {
    expect(verdicts([paymentOf(given)], given)).toEqual([verdict]);
  });

  test('that was signed for another amount is not sent, and takes no room', () => {
    const payment = paymentOf();
    const { terms } = payment.record;
    const takeRoom = vi.fn(() => true);
    const mandate = mandateOver(terms, { ...terms, amount: '1.00' });
    expect(verdicts([{ ...payment, mandate }], { takeRoom })).toEqual([{ kind: 'unsigned' }]);
    expect(takeRoom).not.toHaveBeenCalled();
  });

  test('of two payments of one invoice, only the first that can go does', () => {
    const [first, second] = [paymentOf(), paymentOf()];
    first.related = [{ relation: 'same_invoice', record: second.record }];
    second.related = [{ relation: 'same_invoice', record: first.record }];
    expect(verdicts([first, second])).toEqual([GO, stop('invoice_already_paid')]);
    expect(verdicts([{ ...first, isFrozen: true }, second])).toEqual([stop('frozen'), GO]);
  });
});

describe('a person’s own payment', () => {
  const card = { id: 'card_1' } as TransferTerms['card'];
  const withCard = { terms: { card }, facts: { fromCard: CARD } };
  test.each<[string, object, Case]>([
    ...OF_EVERY_PAYMENT,
    ['the bank granted it', { kind: 'go', authority: GRANT }, {}],
    ['its payee is unlisted', GO, unlisted],
    ['its card can be charged', { kind: 'go', authority: CARD }, { ...withCard, consent: BY_CARD }],
    ['its card needed the bank’s page', { kind: 'go', authority: GRANT }, withCard],
    ['its card is gone', stop('card_unusable'), { terms: { card }, consent: BY_CARD }],
    ['its card went during the bank’s page', stop('card_unusable'), { terms: { card } }],
    ['it has neither card nor grant', stop('card_unusable'), { consent: BY_CARD }],
  ])('where %s gets %j', (_case, verdict, given) => {
    const payment = paymentOf({ ...given, terms: { from_account: undefined, ...given.terms } });
    expect(verdicts([payment], { consent: GRANT, ...given })).toEqual([verdict]);
  });
});

import { calculateJwkThumbprint } from 'jose';
import { describe, expect, test } from 'vitest';
import { coveringLines } from '../../src/authorizations/run-terms.ts';
import { verifyOrder, type Trusted } from '../../src/index.ts';
import { newId } from '../../src/values/ids.ts';
import { KEY_TYPES, newPasskey, ORIGIN, type Algorithm } from './passkey.ts';

const NOW = new Date('2027-03-10T12:00:00Z');

const [alice, alicesSpare, olga, stranger] = [newPasskey(), newPasskey(), newPasskey(), newPasskey()];
const TRUSTED: Trusted = {
  origin: ORIGIN,
  payers: { alice: [alice.fingerprint, alicesSpare.fingerprint] },
  approvers: { olga: [olga.fingerprint] },
};
const ANYONE: Trusted = { origin: ORIGIN, payers: 'any', approvers: 'any' };

const TERMS = {
  id: newId('auth'),
  kind: 'transfer',
  principal: { issuer: 'https://login.example', subject: 'alice' },
  client: 'agent',
  provider: 'relay',
  amount: '12.50',
  currency: 'EUR',
  payee: { name: 'Acme', iban: 'DE89370400440532013000' },
  reference: null,
  external_id: 'INV-1',
  from_account: { id: 'main', name: 'Main', time_zone: 'Europe/Berlin' },
  execute_on: '2027-03-10',
  second_approval: false,
};
const TO_APPROVE = { ...TERMS, second_approval: true };

function orderOf(terms: object = TERMS, more: object = {}) {
  return {
    type: 'payment.order',
    id: TERMS.id,
    end_to_end_id: TERMS.id.slice(5).toUpperCase(),
    pay_on: '2027-03-10',
    origin: ORIGIN,
    terms,
    confirmation: alice.sign('authorize', terms),
    approval: null,
    ...more,
  };
}

function failedCheck(order: unknown, trusted = TRUSTED, now = NOW): string | undefined {
  const verdict = verifyOrder(order, trusted, now);
  return verdict.valid ? undefined : verdict.check;
}

test.each(Object.keys(KEY_TYPES) as Algorithm[])(
  'an %s passkey is pinned by its RFC 7638 thumbprint',
  async (alg) => {
    const passkey = newPasskey(alg);
    const thumbprint = await calculateJwkThumbprint(passkey.jwk);
    const order = orderOf(TERMS, { confirmation: passkey.sign('authorize', TERMS) });
    expect(passkey.fingerprint).toBe(thumbprint);
    expect(verifyOrder(order, { ...TRUSTED, payers: { pat: [thumbprint] } }, NOW)).toMatchObject({
      valid: true,
      payer: 'pat',
      approver: null,
      order: { terms: TERMS },
    });
  },
);

test.each<[string, object]>([
  ['amount', { amount: '125.00' }],
  ['currency', { currency: 'CHF' }],
  ['payee’s account', { payee: { ...TERMS.payee, iban: 'GB29NWBK60161331926819' } }],
  ['payee’s name', { payee: { ...TERMS.payee, name: 'Other' } }],
  ['paying account', { from_account: { ...TERMS.from_account, id: 'other' } }],
  ['day', { execute_on: '2027-03-09' }],
  ['reference', { reference: 'Other' }],
  ['member that this version does not know', { later: 1 }],
])('terms with another %s than was signed are refused', (_what, change) => {
  expect(failedCheck({ ...orderOf(), terms: { ...TERMS, ...change } })).toBe('challenge');
});

test('a later version may add members, to the order and to the signed terms', () => {
  const terms = { ...TERMS, later: 1, payee: { ...TERMS.payee, later: 1 } };
  const confirmation = { ...alice.sign('authorize', terms), later: 1 };
  expect(failedCheck(orderOf(terms, { later: 1, confirmation }))).toBeUndefined();
});

describe('what no passkey signed', () => {
  const id = newId('auth');
  test.each<[string, object]>([
    ['a new id, to be paid again', orderOf(TERMS, { id, end_to_end_id: id.slice(5).toUpperCase() })],
    ['another end-to-end id', orderOf(TERMS, { end_to_end_id: id.slice(5).toUpperCase() })],
    ['terms for another provider', orderOf({ ...TERMS, provider: 'treasury' })],
    ['a day before the signed one', orderOf({ ...TERMS, execute_on: '2027-03-11' })],
    ['a day that has not come', orderOf({ ...TERMS, execute_on: '2027-03-11' }, { pay_on: '2027-03-11' })],
  ])('%s is refused', (_what, order) => expect(failedCheck(order)).toBe('instruction'));

  test('the day begins in the account’s zone, give or take five minutes', () => {
    const at = (time: string) => failedCheck(orderOf(), TRUSTED, new Date(`2027-03-09T${time}:00Z`));
    expect([at('22:54'), at('22:56')]).toEqual(['instruction', undefined]);
  });
});

describe('the payer', () => {
  test('must be pinned as a payer, whoever the order says signed', () => {
    const { signer } = orderOf().confirmation;
    for (const passkey of [stranger, olga]) {
      const order = orderOf(TERMS, { confirmation: { ...passkey.sign('authorize', TERMS), signer } });
      expect([failedCheck(order), failedCheck(order, ANYONE)]).toEqual(['signer', undefined]);
    }
  });

  test('must hold the pinned key, and not only show it', () => {
    for (const key of [alice.jwk, { ...stranger.privateJwk, ...alice.jwk }]) {
      const confirmation = { ...stranger.sign('authorize', TERMS), public_key: key };
      expect(failedCheck(orderOf(TERMS, { confirmation }))).toBe('passkey_signature');
    }
  });

  test('must have signed at our origin, whichever the order names', () => {
    const origin = 'https://pay.example.net';
    const order = orderOf(TERMS, { origin, confirmation: alice.sign('authorize', TERMS, origin) });
    expect([failedCheck(order), failedCheck(order, { ...TRUSTED, origin: `${origin}/` })]).toEqual([
      'origin',
      undefined,
    ]);
  });
});

describe('an approval', () => {
  const approvedBy = (passkey: typeof olga, purpose = 'approve', terms: object = TO_APPROVE) =>
    orderOf(TO_APPROVE, { approval: passkey.sign(purpose, terms) });

  test('by a pinned approver passes', () => {
    expect(verifyOrder(approvedBy(olga), TRUSTED, NOW)).toMatchObject({ payer: 'alice', approver: 'olga' });
  });

  test.each<[string, object, string]>([
    ['that is missing', orderOf(TO_APPROVE), 'approval'],
    ['that is struck from the terms', { ...orderOf(TO_APPROVE), terms: TERMS }, 'challenge'],
    ['by an unknown passkey', approvedBy(stranger), 'approval'],
    ['of other terms', approvedBy(olga, 'approve', { ...TO_APPROVE, amount: '1.00' }), 'challenge'],
    ['made for another purpose', approvedBy(olga, 'authorize'), 'purpose'],
  ])('%s is refused', (_what, order, check) => expect(failedCheck(order)).toBe(check));

  test.each<[string, typeof olga, Partial<Trusted>]>([
    ['the same passkey', alice, ANYONE],
    [
      'a passkey that is theirs as a payer',
      alicesSpare,
      { approvers: { finance: [alicesSpare.fingerprint] } },
    ],
    ['a passkey that is theirs as an approver', stranger, { approvers: { alice: [stranger.fingerprint] } }],
  ])('by the payer, with %s, is refused', (_what, passkey, trusted) => {
    expect(verifyOrder(approvedBy(passkey), { ...TRUSTED, ...trusted }, NOW)).toMatchObject({
      valid: false,
      message: 'One person both signed and approved.',
    });
  });
});

describe('a line of a run', () => {
  const { principal, client, provider, from_account } = TERMS;
  const RUN = { id: newId('auth'), kind: 'run', principal, client, provider, from_account, label: null };
  const LINE = { ...TERMS, run_id: RUN.id };
  const another = (more: object = {}) => ({ ...LINE, id: newId('auth'), amount: '100.00', ...more });
  const [small, large] = [another(), another({ second_approval: true })];

  /** A signature over these lines, with the proof for `LINE`, or for the first if that is not among them. */
  function over(passkey: typeof olga, lines: (typeof LINE)[], change: object = {}) {
    const { covering, proofs } = coveringLines(lines);
    const terms = { ...RUN, ...covering, ...change };
    const proof = proofs.get(LINE.id) ?? proofs.get(lines[0]!.id)!;
    return { ...passkey.sign(passkey === olga ? 'approve' : 'authorize', terms), run: { terms, ...proof } };
  }
  const order = (confirmation: object, approval: object | null = null, terms: object = LINE) =>
    orderOf(terms, { confirmation, approval });
  const [signed, signedWithLarge] = [over(alice, [LINE, small]), over(alice, [LINE, small, large])];
  const withRun = (change: object) => order({ ...signed, run: { ...signed.run, ...change } });
  const euros = (amount: string) => ({ totals: [{ amount, currency: 'EUR' }] });

  test('passes alone in its run, among others, and approved with fewer of them', () => {
    const orders = [order(over(alice, [LINE])), order(signed), order(signedWithLarge, over(olga, [LINE]))];
    expect(orders.map((one) => verifyOrder(one, TRUSTED, NOW))).toMatchObject([
      { payer: 'alice', approver: null },
      { payer: 'alice', approver: null, order: { confirmation: { run: signed.run } } },
      { payer: 'alice', approver: 'olga' },
    ]);
  });

  test('passes with members that a later version adds', () => {
    const confirmation = over(alice, [LINE], { later: 1 });
    expect(failedCheck(order({ ...confirmation, run: { ...confirmation.run, later: 1 } }))).toBeUndefined();
  });

  const needy = { ...LINE, second_approval: true };
  test.each<[string, string, object]>([
    ['that was dropped', 'run', order(over(alice, [small, large]))],
    ['that was changed', 'run', order(signed, null, { ...LINE, reference: 'Other' })],
    ['that hides its run', 'run', order(signed, null, TERMS)],
    ['that was signed alone', 'run', orderOf(LINE)],
    ['that was signed in another run', 'run', order(over(alice, [LINE], { id: newId('auth') }))],
    [
      'that was signed for another principal',
      'run',
      order(over(alice, [LINE], { principal: { ...principal, subject: 'bob' } })),
    ],
    ['that was signed for another agent', 'run', order(over(alice, [LINE], { client: 'other' }))],
    ['that was signed for another provider', 'run', order(over(alice, [LINE], { provider: 'other' }))],
    [
      'that was signed for another account',
      'run',
      order(over(alice, [LINE], { from_account: { ...from_account, id: 'other' } })),
    ],
    ['that is larger than the signed total', 'run', order(over(alice, [LINE], euros('12.49')))],
    ['in a currency with no signed total', 'run', order(over(alice, [LINE], { totals: [] }))],
    ['with no proof', 'run', withRun({ index: undefined, path: undefined })],
    ['at another index', 'run', withRun({ index: 1 - signed.run.index })],
    ['at an index past the count', 'run', withRun({ index: signed.run.index + 2 })],
    ['in a tree larger than the signed count', 'run', order(over(alice, [LINE, small], { count: 1 }))],
    ['under a root that was not signed', 'challenge', order({ ...over(alice, [small]), run: signed.run })],
    ['that the approver rejected', 'run', order(signedWithLarge, over(olga, [small, large]))],
    ['that the approver rejected, sent with no approval', 'approval', order(signedWithLarge)],
    [
      'that needs an approval which its run denies',
      'approval',
      order(over(alice, [needy], { second_approval: false }), null, needy),
    ],
    [
      'that was approved, but dropped by the payer',
      'run',
      order(over(alice, [small, large]), over(olga, [LINE])),
    ],
    [
      'that was approved among more lines than were signed',
      'run',
      order(signed, over(olga, [LINE, small, large], euros('112.50'))),
    ],
    [
      'that was approved in a larger total than was signed',
      'run',
      order(signed, over(olga, [LINE, another({ amount: '100.01' })])),
    ],
    ['that was approved under another label', 'run', order(signed, over(olga, [LINE], { label: 'Other' }))],
    ['whose amount is no decimal', 'format', order(signed, null, { ...LINE, amount: '-1' })],
  ])('%s fails the check “%s”', (_what, check, refused) => expect(failedCheck(refused)).toBe(check));

  test('is not signed in a browser’s payment dialog', () => {
    const total = { value: LINE.amount, currency: 'EUR' };
    const shown = {
      type: 'payment.get',
      payment: { rpId: 'pay.example', topOrigin: ORIGIN, payeeName: 'Acme', total },
    };
    const inDialog = (terms: object) => ({
      ...alice.sign('authorize', terms, ORIGIN, shown),
      kind: 'secure_payment_confirmation',
    });
    expect(failedCheck(orderOf(TERMS, { confirmation: inDialog(TERMS) }))).toBeUndefined();
    expect(failedCheck(order({ ...inDialog(signed.run.terms), run: signed.run }))).toBe('kind');
  });
});

test.each([
  null,
  'order',
  {},
  { ...orderOf(), type: 'payment.lookup' },
  orderOf({ ...TERMS, from_account: undefined }),
])('what is no order (%#) is refused without an exception', (message) =>
  expect(failedCheck(message)).toBe('format'),
);

test.each([{ origin: 'pay.example' }, { payers: [alice.fingerprint] }, { approvers: { olga: ['cut off'] } }])(
  'a mistake in what is trusted (%j) throws, so that no order is rejected for it',
  (mistake) => {
    expect(() => verifyOrder(orderOf(), { ...TRUSTED, ...mistake } as Trusted)).toThrow(
      Object.keys(mistake)[0],
    );
  },
);

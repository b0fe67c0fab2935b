import * as fc from 'fast-check';
import { DAY_SECONDS, HOUR_SECONDS, MINUTE_SECONDS } from '../../src/values/clock.ts';
import { SPELLING_NAMES } from './invoices.ts';
import { WAYS_BACK } from './money-back.ts';
import { EDITIONS, type AccountProvider } from './policy.ts';
import { PAY_FAULTS } from './provider.ts';
import type { Boundary, Stop } from './scheduler.ts';

const MAX_MOVES = 38;
const MAX_ROUNDS = 6;
const MAX_ROUNDS_OF_FILES = 3;

/** The first is what a failing schedule shrinks towards. Repeats make a value likelier. */
const oneOf = fc.constantFrom;
const rarely = oneOf(false, false, false, false, true);
const sometimes = <Value>(value: fc.Arbitrary<Value>) => fc.option(value, { nil: undefined, freq: 2 });

/** Counts back from the newest of whatever the move acts on, so that moves meet on the same record. */
const pick = oneOf(0, 0, 0, 1, 1, 2, 3);
export const among = <Item>(items: Item[], index: number) => items[index % items.length];

const user = oneOf('ann', 'ann', 'ann', 'bob', 'bob', 'cat');
const browser = oneOf('bob', 'bob', 'ann');
const spelling = oneOf(...SPELLING_NAMES);
const instalment = oneOf(undefined, undefined, undefined, 2);

/** Around the provider's deadline, expiry, flagging, the resend window, the bank's keys and both budgets. */
const seconds = fc.oneof(
  { weight: 6, arbitrary: oneOf(0, 4, 11, 11, 21, 60) },
  { weight: 1, arbitrary: oneOf(11, 16).map((minutes) => minutes * MINUTE_SECONDS) },
  { weight: 2, arbitrary: oneOf(21, 23, 25, 25).map((hours) => hours * HOUR_SECONDS) },
  { weight: 1, arbitrary: oneOf(6, 31).map((days) => days * DAY_SECONDS) },
);

const weather = fc.record({
  pay: oneOf(undefined, undefined, undefined, undefined, 'error_after', 'turned_away', ...PAY_FAULTS),
  blind: fc.boolean(),
  widerGrant: oneOf(...Array<boolean>(15).fill(false), true),
});

/** A stop at one of an operation's first `transactions`, or on either side of one of its `calls`. */
function stopAmong(transactions: number, ...calls: string[]) {
  const fate = oneOf('wait', 'wait', 'wait', 'crash', 'crash', 'error');
  const inTransaction = fc.record({
    at: oneOf<Boundary>('before commit', 'before commit', 'before transaction', 'after commit'),
    skip: fc.nat(transactions - 1),
    fate,
  });
  if (calls.length === 0) return sometimes(inTransaction);
  const sides = calls.flatMap((call) => [`before ${call}`, `after ${call}`] as Boundary[]);
  return sometimes(fc.oneof(inTransaction, fc.record({ at: oneOf(...sides), skip: oneOf(0), fate })));
}

function move<const Kind extends string, Fields>(
  weight: number,
  kind: Kind,
  fields: { [Name in keyof Fields]: fc.Arbitrary<Fields[Name]> },
) {
  const arbitrary = fc.record(fields, { noNullPrototype: true }).map((values) => ({ kind, ...values }));
  return { weight, arbitrary };
}

const transfer = {
  user,
  client: oneOf('assistant', 'assistant', 'capped'),
  amount: oneOf(10, 20, 25, 30, 35, 40, 45, 50, 50, 55, 60, 61),
  currency: oneOf('EUR', 'EUR', 'EUR', 'USD'),
  payee: oneOf('acme', 'muster'),
  invoice: sometimes(fc.record({ number: oneOf(42, 43, 44, 45), spelling, instalment })),
  key: sometimes(fc.nat(9)),
  byCard: fc.boolean(),
};
const decision = {
  type: oneOf('approve', 'approve', 'reject'),
  by: oneOf('olga', 'olga', 'ann', 'bob', 'cat'),
};
const via = oneOf('operator', 'provider');
const crossing = oneOf('stranger', 'nobody', 'other browser', 'other sign-in');
const wholeWay = stopAmong(7, 'begin', 'redeem', 'pay', 'pay');

const generalMove = fc.oneof(
  move(3, 'request', { ...transfer, stop: stopAmong(1) }),
  move(6, 'request and sign', { ...transfer, weather }),
  move(10, 'request and pay', { ...transfer, weather, stop: wholeWay }),
  move(2, 'retry', { pick, key: oneOf('same', 'new', 'none'), stop: stopAmong(1) }),
  move(4, 'repeat and pay', { pick, keepsInvoice: oneOf(true, true, false), weather, stop: wholeWay }),
  move(4, 'pay invoice again', { pick, user, spelling, instalment, weather, stop: wholeWay }),
  move(2, 'link card and pay', { ...transfer, byCard: oneOf(true), weather, stop: wholeWay }),
  move(1, 'link card', { user, weather, stop: stopAmong(5, 'begin', 'redeem') }),
  move(1, 'unlink card', { pick, stop: stopAmong(2, 'revoke') }),
  move(3, 'sign', {
    pick,
    by: oneOf('initiator', 'initiator', 'initiator', 'partner', 'stranger', 'other key', 'other terms'),
    weather,
    stop: stopAmong(2, 'begin', 'pay'),
  }),
  move(5, 'return', { pick, denied: rarely, weather, stop: stopAmong(3, 'redeem', 'pay', 'revoke') }),
  move(4, 'cross', { pick, as: crossing, stop: stopAmong(1) }),
  move(3, 'stop', { pick, how: oneOf('cancel', 'decline in client', 'decline'), stop: stopAmong(1) }),
  move(2, 'request and decide', { ...transfer, amount: oneOf(55, 60), ...decision, stop: stopAmong(3) }),
  move(1, 'decide', { pick, ...decision, stop: stopAmong(1) }),
  move(2, 'freeze', { what: oneOf('all', 'ann', 'bob', 'cat', 'assistant', 'capped'), stop: stopAmong(2) }),
  move(6, 'unfreeze', { pick, stop: stopAmong(1) }),
  move(1, 'link identities and both pay', { browser, amount: oneOf(30, 50, 55, 60), stop: wholeWay }),
  move(2, 'link identities', { browser, onlyOffered: rarely, stop: stopAmong(2) }),
  move(1, 'accept link', { browser, stop: stopAmong(1) }),
  move(2, 'revoke link', { stop: stopAmong(1) }),
  move(3, 'money back', { pick, way: oneOf(...WAYS_BACK), via, stop: stopAmong(1, 'adjustments') }),
  // Separate moves would seldom meet on one invoice in this order.
  move(3, 'money back and pay again', {
    pick,
    way: oneOf('return', 'return', 'return', 'part return', 'refund'),
    via,
    reversed: oneOf('never', 'never', 'before asking', 'before signing', 'after paying'),
    user,
    spelling,
    stop: wholeWay,
  }),
  move(8, 'run job', { seconds, pick, weather, stop: stopAmong(3, 'look-up', 'pay', 'revoke') }),
  move(1, 'sweep', { stop: stopAmong(2) }),
  move(1, 'pass time', { seconds }),
  move(1, 'land late request', {}),
  move(8, 'resume', { pick, fate: oneOf('go', 'go', 'go', 'crash', 'error'), stop: stopAmong(2, 'pay') }),
);

const payer = oneOf('ann', 'ann', 'ann', 'ann', 'bob', 'bob', 'bob', 'cat');
const signer = oneOf('ann', 'bob', 'olga');
const invoice = fc.option(fc.record({ number: fc.integer({ min: 42, max: 59 }), spelling, instalment }), {
  nil: undefined,
});

const payFromAccount = move(1, 'pay from account', {
  user: payer,
  client: transfer.client,
  amount: oneOf(10, 15, 15, 20, 20, 25, 30, 35, 55),
  payee: oneOf('acme', 'acme', 'muster', 'muster', 'unlisted'),
  invoice,
  inDays: oneOf(undefined, undefined, 0, 1, 1, 1, 1, 1, 1, 2, 2, 3, -1),
  upTo: oneOf('end', 'end', 'end', 'end', 'end', 'end', 'signature', 'request'),
  weather,
  stop: sometimes(stopAmong(4, 'pay')),
}).arbitrary;

const release = move(1, 'release', {
  // The midnights that pass first, and the seconds after the last of them. More than one is an outage.
  midnights: oneOf(1, 1, 1, 1, 1, 1, 0, 2, 2, 3, 4, 31),
  offset: oneOf(0, 0, 0, 0, -0.001, 60, 23 * HOUR_SECONDS),
  twice: fc.boolean(),
  weather,
  stop: stopAmong(3, 'pay'),
}).arbitrary;

const decideOnScheduled = move(1, 'decide on scheduled', {
  pick,
  type: oneOf('resume', 'resume', 'resume', 'cancel'),
  weather,
  stop: sometimes(stopAmong(2, 'pay')),
}).arbitrary;

const change = fc.oneof(
  move(1, 'add payer', { user: oneOf('ann', 'bob', 'cat', 'cat'), stop: stopAmong(1) }),
  move(2, 'remove payer', { user: payer, addedAgain: fc.boolean(), stop: stopAmong(1) }),
  move(1, 'recover', { user: signer, addedAgain: fc.boolean(), stop: stopAmong(2) }),
  move(2, 'replace passkey', { user: signer, stop: stopAmong(2) }),
  move(5, 'change account', {
    to: oneOf('usual', 'usual', 'lower daily budget', 'lower 30-day budget', ...EDITIONS),
  }),
);

/** Small enough that a few fit the budgets, and with the invoice numbers that single transfers have too. */
const line = fc.record(
  {
    amount: oneOf(1, 2, 3, 4, 5, 6, 7, 8, 10, 20, 55),
    payee: oneOf('acme', 'acme', 'acme', 'muster', 'muster', 'unlisted'),
    invoice,
    inDays: oneOf(undefined, undefined, undefined, undefined, 0, 1, 1, 1, 2, -1),
  },
  { noNullPrototype: true },
);

type RunStep = 'drop line' | 'cancel line' | 'sign' | 'approve' | 'reject' | 'cancel';
const toTheEnd: RunStep[] = ['sign', 'approve'];
const ofRun = { line: pick, rejections: fc.array(pick, { maxLength: 2 }), weather };
const newRun = {
  ...ofRun,
  user: payer,
  client: transfer.client,
  lines: fc.array(line, { minLength: 1, maxLength: 6, size: 'max' }),
  askedBefore: rarely,
};

const requestRun = move(1, 'request run', {
  ...newRun,
  steps: oneOf<RunStep[]>(
    toTheEnd,
    toTheEnd,
    ['drop line', ...toTheEnd],
    ['sign', 'cancel line', 'approve'],
    ['sign'],
    [],
  ),
  stop: sometimes(stopAmong(8, 'pay')),
}).arbitrary;

const goOnWithRun = move(1, 'go on with run', {
  ...ofRun,
  pick,
  steps: oneOf<RunStep[]>(toTheEnd, ['approve'], ['drop line'], ['cancel line'], ['reject'], ['cancel']),
  stop: sometimes(stopAmong(4, 'pay')),
}).arbitrary;

const runUntilHalfway = (fate: Stop['fate']) =>
  move(1, 'request run', {
    ...newRun,
    steps: oneOf(toTheEnd),
    stop: fc.record({
      at: oneOf<Boundary>('after pay', 'before pay'),
      skip: oneOf(0, 0, 1),
      fate: oneOf(fate),
    }),
  }).arbitrary;

const makeFile = move(1, 'make file', { daysAhead: oneOf(3, 3, 0), stop: sometimes(stopAmong(2)) }).arbitrary;
const uploadFile = move(1, 'upload file', {
  pick,
  rejects: sometimes(pick),
  asBatch: fc.boolean(),
}).arbitrary;
const voidFile = move(1, 'void file', { pick, stop: sometimes(stopAmong(1)) }).arbitrary;
const askAgain = move(1, 'ask again', { pick, stop: sometimes(stopAmong(2)) }).arbitrary;
/** Any of the bank's last files, so that they come late, twice and out of order. */
const importFile = move(1, 'import', { pick: oneOf(0, 0, 1, 1, 2, 3, 4, 6), stop: stopAmong(2) }).arbitrary;
const atTheBank = fc.oneof(
  move(1, 'bank returns', { pick }),
  move(2, 'bank gives statement', { message: oneOf('camt.053', 'camt.053', 'camt.052') }),
);
const meanwhile = fc.oneof(
  move(4, 'resume', { pick, fate: oneOf('go', 'go', 'go', 'crash', 'error'), stop: oneOf(undefined) }),
  move(1, 'pass time', { seconds: oneOf(60, DAY_SECONDS) }),
  move(1, 'stop', { pick, how: oneOf('cancel'), stop: stopAmong(1) }),
);

type ValueOf<Arbitrary> = Arbitrary extends fc.Arbitrary<infer Value> ? Value : never;
export type CompanyMove = ValueOf<
  typeof payFromAccount | typeof release | typeof decideOnScheduled | typeof change
>;
export type CompanyPayment = Pick<ValueOf<typeof payFromAccount>, 'amount' | 'payee' | 'invoice' | 'inDays'>;
export type RunMove = ValueOf<typeof requestRun | typeof goOnWithRun | ReturnType<typeof runUntilHalfway>>;
export type FileMove = ValueOf<
  | typeof makeFile
  | typeof uploadFile
  | typeof voidFile
  | typeof askAgain
  | typeof importFile
  | typeof atTheBank
>;
export type Move = ValueOf<typeof generalMove> | CompanyMove | RunMove | FileMove;
export type MoveOf<Kind extends Move['kind']> = Extract<Move, { kind: Kind }>;

const upTo = (maxLength: number, ...moves: fc.Arbitrary<Move>[]) =>
  fc.array(fc.oneof(...moves), { maxLength, size: 'max' });

const seldom = (moves: fc.Arbitrary<Move[]>) =>
  fc.oneof({ weight: 5, arbitrary: fc.constant<Move[]>([]) }, { weight: 1, arbitrary: moves });

/** Its payer is frozen or removed, and a payment's way out comes before that work is done. Then they can pay again. */
const stoppedBefore = (payment: fc.Arbitrary<MoveOf<'pay from account'>>, wayOut: fc.Arbitrary<Move>) =>
  fc
    .tuple(
      payment,
      oneOf(false, false, true),
      oneOf<Boundary>('after commit', 'before commit'),
      oneOf<Stop['fate']>('wait', 'crash'),
      wayOut,
    )
    .map(([paying, isRemoved, at, fate, leaving]): Move[] => {
      const stop = { at, skip: 0, fate };
      return [
        { ...paying, inDays: 1, stop: undefined },
        isRemoved
          ? { kind: 'remove payer', user: paying.user, addedAgain: true, stop }
          : { kind: 'freeze', what: paying.user, stop },
        leaving,
        { kind: 'resume', pick: 0, fate: 'go', stop: undefined },
        { kind: 'unfreeze', pick: 0, stop: undefined },
      ];
    });

/** Payments are signed, things change, a day comes, and operators decide. Loose moves would seldom meet so. */
const round = fc.tuple(
  seldom(stoppedBefore(payFromAccount, release)),
  upTo(5, payFromAccount),
  upTo(4, change, change, generalMove, generalMove, decideOnScheduled),
  upTo(2, release),
  upTo(4, decideOnScheduled, decideOnScheduled, change, generalMove),
);

const frozenHalfway = runUntilHalfway('wait').map((run): Move[] => [
  run,
  { kind: 'freeze', what: run.user, stop: undefined },
  { kind: 'resume', pick: 0, fate: 'go', stop: undefined },
  { kind: 'unfreeze', pick: 0, stop: undefined },
]);

const roundOfRuns = fc.tuple(
  upTo(3, requestRun, requestRun, requestRun, payFromAccount, runUntilHalfway('crash')),
  fc.oneof(upTo(1, requestRun), upTo(1, requestRun), frozenHalfway),
  upTo(5, goOnWithRun, goOnWithRun, generalMove, generalMove, change, decideOnScheduled),
  upTo(2, release),
  upTo(3, goOnWithRun, decideOnScheduled, generalMove),
);

/** Small and signed, to a payee that needs no address, so that most of them get into a file. */
const payByFile = fc
  .tuple(payFromAccount, oneOf(1, 2, 3, 4), oneOf('ann', 'ann', 'bob'))
  .map(
    ([payment, amount, name]) =>
      ({ ...payment, amount, user: name, payee: 'acme', upTo: 'end' }) as typeof payment,
  );

/** Its invoices are asked for again, and somebody still has a copy. */
const voidedAndReplaced = fc
  .tuple(voidFile, askAgain, makeFile, uploadFile, uploadFile)
  .map(([voiding, asking, making, first, second]): Move[] => [
    { ...voiding, pick: 0 },
    asking,
    making,
    { ...first, pick: 0 },
    { ...second, pick: 1 },
  ]);

const roundOfFiles = fc.tuple(
  fc.array(fc.oneof(payByFile, payByFile, payByFile, requestRun), {
    minLength: 1,
    maxLength: 4,
    size: 'max',
  }),
  seldom(stoppedBefore(payByFile, makeFile)),
  fc.array(makeFile, { minLength: 1, maxLength: 2 }),
  fc.oneof(fc.tuple(uploadFile), fc.tuple(uploadFile, uploadFile), voidedAndReplaced),
  upTo(8, importFile, importFile, importFile, atTheBank, atTheBank, meanwhile, voidFile, askAgain),
);

export interface Schedule {
  /** Of the company's account. */
  provider: AccountProvider;
  moves: Move[];
}

const inRounds = (one: fc.Arbitrary<Move[][]>, minLength: number, maxLength: number) =>
  fc.array(one, { minLength, maxLength, size: 'max' }).map((rounds) => rounds.flat(2));

const kind = (weight: number, provider: fc.Arbitrary<AccountProvider>, moves: fc.Arbitrary<Move[]>) => ({
  weight,
  arbitrary: fc.record({ provider, moves }, { noNullPrototype: true }),
});

const byApi = oneOf<AccountProvider>('relay', 'relay', 'rail');

/** People's own payments, the company's single payments, its runs and its files. */
export const schedule: fc.Arbitrary<Schedule> = fc.noBias(
  fc.oneof(
    kind(9, oneOf('rail'), upTo(MAX_MOVES, generalMove)),
    kind(6, byApi, inRounds(round, 0, MAX_ROUNDS)),
    kind(3, byApi, inRounds(roundOfRuns, 0, MAX_ROUNDS)),
    kind(2, oneOf('bank-file'), inRounds(roundOfFiles, 1, MAX_ROUNDS_OF_FILES)),
  ),
);

// Tries in a bank's sandbox each thing that Countersign relies on. It makes no record.

import { setTimeout as sleep } from 'node:timers/promises';
import type { AccountPolicy } from '../policy/policy.ts';
import { MINUTE_SECONDS, addSeconds } from '../values/clock.ts';
import { idForBank, newId } from '../values/ids.ts';
import { displayMoney, parseMoney } from '../values/money.ts';
import { dayIn } from '../values/time-zone.ts';
import type { Outcome, Rehearsal } from './bank-services.ts';
import type { NotTaken, PaymentState, Rail, TransferOrder } from './contract.ts';
import { readTransactions } from './transaction-list.ts';

const POLL_MS = 2000;
/** How long the sandbox may take to show a change. */
const WAIT_SECONDS = 60;

export interface Setup {
  rail: Rail;
  rehearsal: Rehearsal;
  account: AccountPolicy;
  deadline: () => AbortSignal;
}

export interface Trial {
  verdict: 'passed' | 'FAILED' | 'skipped';
  claim: string;
  why?: string;
}

type Step = [claim: string, outcome: Outcome | undefined, work: () => Promise<void>];

export async function* rehearse(setup: Setup): AsyncGenerator<Trial> {
  const { rail, rehearsal, account, deadline } = setup;
  const known = await attempt('The bank knows the account and its currency.', async () =>
    rail.checkAccount?.(account.source, [...account.currencies.keys()], deadline()),
  );
  yield known;
  const outcomes = rehearsal.outcomes(account.source);
  const payments = [
    paying(setup),
    endingUnpaid(setup, 'rejected', 'A payment that the bank rejects is seen as unpaid.'),
    outcomes.includes('reverted')
      ? endingUnpaid(setup, 'reverted', 'A payment that comes back before it settles is seen as unpaid.')
      : [],
  ];
  for (const steps of payments) {
    let hasFailed = known.verdict === 'FAILED';
    for (const [claim, outcome, work] of steps) {
      if (hasFailed) yield { verdict: 'skipped', claim, why: 'an earlier step failed' };
      else if (outcome && !outcomes.includes(outcome))
        yield { verdict: 'skipped', claim, why: 'the sandbox can’t do this for this account' };
      else {
        const trial = await attempt(claim, work);
        hasFailed = trial.verdict === 'FAILED';
        yield trial;
      }
    }
  }
}

function attempt(claim: string, work: () => Promise<void>): Promise<Trial> {
  return work().then(
    () => ({ verdict: 'passed', claim }),
    (error: Error) => ({ verdict: 'FAILED', claim, why: error.message }),
  );
}

function paying(setup: Setup): Step[] {
  const { rail, rehearsal, account, deadline } = setup;
  const order = newOrder(setup);
  const start = new Date();
  let reference = '';
  const known = (): TransferOrder => ({ ...order, providerRef: reference });
  const insistOnSame = (answer: PaymentState | NotTaken | { state: 'not_found' }): void =>
    insist(referenceIn(answer) === reference, 'the bank named another payment');

  async function isListed(isDebit: boolean): Promise<boolean> {
    const span = { start: addSeconds(start, -MINUTE_SECONDS), end: addSeconds(new Date(), MINUTE_SECONDS) };
    const { transactions } = await readTransactions(span, (cursor) =>
      rail.transactions?.(account.source, span, cursor, deadline()),
    );
    const own = transactions.filter(
      (one) =>
        one.authorizationId === order.authorizationId && one.isDebit === isDebit && one.category !== 'fee',
    );
    insist(own.length <= 1, `the list has it ${own.length} times`);
    return own.length === 1;
  }

  return [
    [
      'A key that was never used is not found.',
      undefined,
      async () => insist((await rail.lookUp(order, deadline())).state === 'not_found', 'it was found'),
    ],
    [
      `A payment of ${displayMoney(order.money)} is taken.`,
      undefined,
      async () => void (reference = referenceIn(await rehearsal.pay(order, 'returned', deadline()))),
    ],
    [
      'Repeating its key gives the same payment.',
      undefined,
      async () => insistOnSame(await rehearsal.pay(order, 'returned', deadline())),
    ],
    [
      'A look-up by its key finds it.',
      undefined,
      async () => insistOnSame(await rail.lookUp(order, deadline())),
    ],
    [
      'It settles.',
      'settled',
      async () => {
        const isSettled = async (): Promise<boolean> =>
          (await rail.lookUp(known(), deadline())).state === 'settled';
        if (!(await isSettled())) await rehearsal.bringAbout('settled', known(), deadline());
        await until(isSettled);
      },
    ],
    ['The transaction list has one debit for it.', 'settled', () => until(() => isListed(true))],
    [
      'Its return after settlement is seen, for the whole amount.',
      'returned',
      async () => {
        await rehearsal.bringAbout('returned', known(), deadline());
        await until(async () => {
          const [back] = (await rail.adjustments?.(known(), deadline())) ?? [];
          return back?.kind === 'return' && back.amountMinor === order.money.minor;
        });
      },
    ],
    ['The transaction list has that return.', 'returned', () => until(() => isListed(false))],
  ];
}

function endingUnpaid(setup: Setup, outcome: Outcome, claim: string): Step[] {
  const { rail, rehearsal, deadline } = setup;
  async function work(): Promise<void> {
    const order = newOrder(setup);
    const answer = await rehearsal.pay(order, outcome, deadline());
    const known = { ...order, providerRef: referenceIn(answer) };
    if (answer.state !== 'rejected') await rehearsal.bringAbout(outcome, known, deadline());
    await until(async () => {
      const found = await rail.lookUp(order, deadline());
      const [back] = (found.state === 'settled' && found.adjustments) || [];
      return found.state === 'rejected' || back?.amountMinor === order.money.minor;
    });
  }
  return [[claim, outcome, work]];
}

function newOrder({ rail, rehearsal, account }: Setup): TransferOrder {
  const { source: from, currencies } = account;
  const [currency = ''] = currencies.keys();
  const [authorizationId, now, money] = [newId('auth'), new Date(), parseMoney('1', currency)];
  const draft = {
    money,
    payee: rehearsal.payee(from, currency),
    reference: 'Rehearsal',
    creditorReference: undefined,
    invoiceNumber: null,
  };
  const { payee, reference } = rail.prepare?.(draft, from) ?? draft;
  return {
    kind: 'transfer',
    authorizationId,
    endToEndId: idForBank(authorizationId),
    money,
    payee,
    reference: reference ?? undefined,
    person: { issuer: 'countersign', subject: 'rehearsal' },
    client: 'rehearsal',
    from,
    executeOn: dayIn(from.time_zone, now),
    releasedAt: now,
  };
}

function referenceIn(answer: PaymentState | NotTaken | { state: 'not_found' }): string {
  if ('statement' in answer) return answer.statement.providerReference;
  if (answer.state === 'not_found') throw new Error('the bank does not find it');
  throw new Error(`the bank turned it away${answer.cause ? `: ${answer.cause.replaceAll('_', ' ')}` : ''}`);
}

function insist(holds: boolean, otherwise: string): void {
  if (!holds) throw new Error(otherwise);
}

async function until(holds: () => Promise<boolean>): Promise<void> {
  const endsAt = Date.now() + WAIT_SECONDS * 1000;
  while (!(await holds())) {
    insist(Date.now() < endsAt, `not within ${WAIT_SECONDS} seconds`);
    await sleep(POLL_MS);
  }
}

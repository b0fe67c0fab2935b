import type { Provider, Rail, TransferOrder } from '../../src/providers/contract.ts';
import { readReturn } from '../../src/providers/oauth-bank/consent.ts';
import { CARD_GRANT, instructionFor } from '../../src/providers/oauth-bank/details.ts';
import { readPayment } from '../../src/providers/oauth-bank/payment-state.ts';
import { PAYMENT_FAULTS } from '../../src/sandbox/bank/ledger.ts';
import { KEY_LIFETIME_SECONDS } from '../../src/sandbox/bank/ledger.ts';
import type { Clock } from '../../src/values/clock.ts';
import { relayTo } from './backend.ts';
import type { Bank, Grant } from './bank.ts';
import { LIMITS } from './policy.ts';
import type { Call, Gate } from './scheduler.ts';

export const BANK_ISSUER = 'https://bank.example';
const CARD = { brand: 'visa', last4: '4242', expiryMonth: 12, expiryYear: 2099 };

/** `late`: the caller gives up, and the request reaches the bank afterwards. */
export const PAY_FAULTS = [...PAYMENT_FAULTS, 'turned_away', 'late'] as const;

/** How the bank treats one operation. */
export interface Weather {
  pay?: (typeof PAY_FAULTS)[number] | undefined;
  /** Look-ups say "not found" even of a payment that was made. */
  blind?: boolean;
  widerGrant?: boolean;
}

/** The real relay, and both kinds of adapter without their HTTP and OAuth. Each call has a gate on both sides. */
export function gatedProviders(
  bank: Bank,
  clock: Clock,
  gate: Gate,
  weather: Weather,
): [Provider, Rail, Rail] {
  function call<Result>(name: Call, authorizationId: string, work: () => Promise<Result>) {
    return gate.inTurn(async () => {
      await gate.pass(`before ${name}`);
      if (!bank.firstContacts.has(authorizationId)) bank.firstContacts.set(authorizationId, clock());
      const result = await work();
      await gate.pass(`after ${name}`);
      return result;
    });
  }

  function pay(order: TransferOrder, grant: Grant, deadline: AbortSignal): ReturnType<Rail['pay']> {
    return call('pay', order.authorizationId, async () => {
      if (deadline.aborted || weather.pay === 'turned_away') return { state: 'not_taken' };
      const { authorizationId: grantedFor, account: payer } = grant;
      const instruction = instructionFor(order);
      const key = `${order.authorizationId}:pay`;
      const request = { key, grantedFor, payer, payerLast4: CARD.last4, instruction };
      const result = await bank.pay(request, weather.pay);
      if (result.answer === 'payment') return readPayment(result.payment, instruction);
      if (result.answer === 'error' || result.answer === 'hang') throw new Error('No usable answer');
      return { state: 'not_taken' };
    });
  }

  const common: Omit<Rail, 'id' | 'pay'> = {
    name: 'Model Bank',
    accepts: { accounts: ['iban'], currencies: Object.keys(LIMITS), maxReferenceLength: 140 },
    resendWindowSeconds: KEY_LIFETIME_SECONDS,

    lookUp: (order) =>
      call('look-up', order.authorizationId, async () => {
        const payment = weather.blind ? undefined : await bank.ledger.lookUp(order.authorizationId);
        return payment ? readPayment(payment, instructionFor(order)) : { state: 'not_found' };
      }),

    adjustments: ({ authorizationId }) =>
      call('adjustments', authorizationId, async () => bank.moneyBack.listedByProvider(authorizationId)),
  };

  const withConsent: Provider = {
    ...common,
    id: 'bank',
    cardGrant: CARD_GRANT,
    readReturn: (query) => readReturn(BANK_ISSUER, query),

    begin: ({ authorizationId }, { state }) =>
      call('begin', authorizationId, async () => ({ url: `${BANK_ISSUER}/?state=${state}`, secrets: state })),

    redeem: ({ authorizationId, kind }, { query }, deadline) =>
      call('redeem', authorizationId, async () => {
        deadline.throwIfAborted();
        if (weather.widerGrant) return { grant: 'different' };
        return { grant: 'as_signed', token: query.get('code')!, ...(kind === 'card_link' && { card: CARD }) };
      }),

    pay: (order, { token }, deadline) => pay(order, bank.grants.get(token)!, deadline),
    revoke: (authorizationId) => call('revoke', authorizationId, () => bank.ledger.revoke(authorizationId)),
  };

  // It pays whatever it is told to, so that a wrong order shows in the books.
  const rail: Rail = {
    ...common,
    id: 'rail',
    pay(order, mandate, deadline) {
      bank.orders.push({ order, mandate });
      return pay(order, { authorizationId: order.authorizationId, account: order.from!.iban! }, deadline);
    },
  };

  const real = relayTo(weather);
  const relay: Rail = {
    ...real,
    pay(order, mandate, deadline) {
      bank.orders.push({ order, mandate });
      return call('pay', order.authorizationId, () => real.pay(order, mandate, deadline));
    },
    lookUp: (order, deadline) => call('look-up', order.authorizationId, () => real.lookUp(order, deadline)),
    adjustments: (order, deadline) =>
      call('adjustments', order.authorizationId, () => real.adjustments!(order, deadline)),
  };

  return [withConsent, rail, relay];
}

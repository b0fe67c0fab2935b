import type Stripe from 'stripe';
import { DAY_SECONDS } from '../../values/clock.ts';
import type { Provider } from '../contract.ts';
import { adjustments } from './adjustments.ts';
import { CURRENCIES, objectToAmount } from './amounts.ts';
import { begin, ensureCustomer } from './begin.ts';
import { atStripe } from './client.ts';
import { capture, lookUp } from './payment.ts';
import { readReturn, redeem } from './redeem.ts';
import { release } from './release.ts';
import { checkSettings, type StripeSettings } from './settings.ts';
import { CARD_GRANT, objectToPayee } from './terms.ts';
import { readWebhook } from './webhook.ts';

export type { StripeSettings };

const ONE = { limit: 1 };

/** A restricted key can lack any one of these. */
const READS: Record<string, (stripe: Stripe) => Promise<unknown>> = {
  Customers: (stripe) => stripe.customers.list(ONE),
  PaymentIntents: (stripe) => stripe.paymentIntents.list(ONE),
  SetupIntents: (stripe) => stripe.setupIntents.list(ONE),
  Refunds: (stripe) => stripe.refunds.list(ONE),
  Disputes: (stripe) => stripe.disputes.list(ONE),
  BalanceTransactions: (stripe) => stripe.balanceTransactions.list(ONE),
};

/** Card payments to the platform's own account or a connected one. Stripe is first contacted on first use. */
export function createStripe(settings: StripeSettings): Provider {
  checkSettings(settings);

  return {
    id: 'stripe',
    name: 'Stripe',
    accepts: { accounts: ['destination'], currencies: CURRENCIES, maxReferenceLength: 140 },
    cardGrant: CARD_GRANT,
    cardChargesNeedVisit: true,
    resendWindowSeconds: DAY_SECONDS,

    objectTo: ({ money, payee }) => objectToPayee(payee) ?? objectToAmount(money),

    ensurePayer: (principalId, known, deadline) =>
      atStripe(settings, 'find the customer', deadline, (stripe) =>
        ensureCustomer(stripe, principalId, known),
      ),

    begin: (order, start, deadline) =>
      atStripe(settings, 'make the intent', deadline, (stripe) =>
        begin(stripe, settings.publishableKey, order, start),
      ),

    readReturn,

    redeem: (order, callback, deadline) =>
      atStripe(settings, 'confirm the intent', deadline, (stripe) => redeem(stripe, order, callback)),

    pay: (order, { token }, deadline) =>
      atStripe(settings, 'learn the capture’s outcome', deadline, (stripe) => capture(stripe, order, token)),

    lookUp: (order, deadline) =>
      atStripe(settings, 'look the payment up', deadline, (stripe) => lookUp(stripe, order)),

    async revoke(_authorizationId, deadline, intentId) {
      if (intentId)
        await atStripe(settings, 'release the intent', deadline, (stripe) => release(stripe, intentId));
    },

    readWebhook: (body, headers) => readWebhook(settings.webhookSecret, body, headers),

    adjustments: (order, deadline) =>
      atStripe(settings, 'list refunds and disputes', deadline, (stripe) => adjustments(stripe, order)),

    async check(deadline) {
      for (const [name, read] of Object.entries(READS))
        await atStripe(settings, `read ${name}`, deadline, read);
    },
  };
}

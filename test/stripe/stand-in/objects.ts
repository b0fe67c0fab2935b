import { randomBytes } from 'node:crypto';
import type Stripe from 'stripe';

// The fields of Stripe's objects that the stand-in keeps, under the SDK's own types.
type Customer = Pick<Stripe.Customer, 'id' | 'object' | 'metadata'>;
export type Method = Pick<Stripe.PaymentMethod, 'id' | 'object' | 'customer'> & {
  card: Pick<Stripe.PaymentMethod.Card, 'brand' | 'last4' | 'exp_month' | 'exp_year'>;
};
type Shared = 'id' | 'object' | 'status' | 'client_secret' | 'metadata' | 'next_action';
type Links = { customer: string; payment_method: string | null };
type SetupIntent = Pick<Stripe.SetupIntent, Shared | 'usage' | 'last_setup_error'> & Links;
export type PaymentIntent = Links &
  Pick<
    Stripe.PaymentIntent,
    | Shared
    | 'amount'
    | 'amount_capturable'
    | 'amount_received'
    | 'application_fee_amount'
    | 'capture_method'
    | 'currency'
    | 'last_payment_error'
    | 'setup_future_usage'
    | 'transfer_data'
  > & { latest_charge: string | null };
export type Intent = PaymentIntent | SetupIntent;
export type Booking = Pick<
  Stripe.BalanceTransaction,
  'id' | 'object' | 'amount' | 'fee' | 'currency' | 'created'
>;
type Charge = Pick<Stripe.Charge, 'id' | 'object' | 'refunded' | 'balance_transaction' | 'payment_intent'> & {
  payment_method_details: { card: Pick<Stripe.Charge.PaymentMethodDetails.Card, 'last4'> };
};
type Reversal = 'id' | 'object' | 'amount' | 'currency' | 'created' | 'status' | 'payment_intent';
export type Refund = Pick<Stripe.Refund, Reversal | 'failure_balance_transaction'>;
export type Dispute = Pick<Stripe.Dispute, Reversal> & { balance_transactions: Booking[] };
type Token = Pick<Stripe.ConfirmationToken, 'id' | 'object'> & { method: string; used: boolean };

export type Thing = Customer | Method | Intent | Booking | Charge | Refund | Dispute | Token;
export type Of<Kind extends Thing['object']> = Extract<Thing, { object: Kind }>;

export class ApiError extends Error {
  readonly status: number;
  readonly body: Stripe.StripeRawError;

  constructor(status: number, body: Stripe.StripeRawError) {
    super(body.message);
    this.status = status;
    this.body = body;
  }
}

export function invalid(code: string, message: string, param?: string): ApiError {
  return new ApiError(code === 'resource_missing' && !param ? 404 : 400, {
    type: 'invalid_request_error',
    code,
    message,
    param,
  });
}

export const newId = (prefix: string) => `${prefix}_${randomBytes(12).toString('hex')}`;

export function createStore() {
  const things = new Map<string, Thing>();

  /** Swaps the id at each dotted path for its object. */
  function expanded(thing: object, paths: string[] = []): object {
    const copy: Record<string, unknown> = { ...thing };
    for (const [field = '', ...rest] of paths.map((path) => path.split('.'))) {
      const inner = things.get(String(copy[field]));
      if (inner) copy[field] = expanded(inner, rest.length > 0 ? [rest.join('.')] : []);
    }
    return copy;
  }

  return {
    things,
    expanded,
    add<T extends Thing>(thing: T): T {
      things.set(thing.id, thing);
      return thing;
    },
    get<Kind extends Thing['object']>(kind: Kind, id: string | null | undefined, param?: string): Of<Kind> {
      const thing = things.get(id ?? '');
      // Like Stripe's, the message repeats what was sent.
      if (thing?.object !== kind) throw invalid('resource_missing', `No such ${kind}: '${id}'`, param);
      return thing as Of<Kind>;
    },
    /** Newest first. */
    all<Kind extends Thing['object']>(kind: Kind): Of<Kind>[] {
      return [...things.values()].filter((thing): thing is Of<Kind> => thing.object === kind).toReversed();
    },
  };
}

export type Store = ReturnType<typeof createStore>;

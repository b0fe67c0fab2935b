import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { addSeconds, type Clock, DAY_SECONDS, secondsBetween } from '../../values/clock.ts';
import type { SandboxStore } from '../store.ts';
import { takeTurns } from '../turns.ts';
import { type Booking, type Order, type Payment, paymentAt, SETTLEMENT_SECONDS } from './booking.ts';

export const KEY_LIFETIME_SECONDS = DAY_SECONDS;

export const PAYMENT_FAULTS = [
  'reject',
  'reject_later',
  'settle_later',
  'error_before',
  'error_after',
  'hang_after',
] as const;

export type PaymentFault = (typeof PAYMENT_FAULTS)[number];

/** Each strikes once. A replay is not a new payment, so it leaves `next_payment` waiting. */
export interface Faults {
  next_payment?: PaymentFault;
  next_grant?: 'wider';
}

export interface PaymentRequest extends Order {
  key: string;
  /** The record that the token was granted for: the transfer itself, or a card link. */
  grantedFor: string;
}

export type PayResult =
  | { answer: 'payment'; payment: Payment }
  /** No money moved. */
  | { answer: 'revoked' | 'key_reused' }
  /** The caller is not told whether money moved. */
  | { answer: 'error' | 'hang' };

export interface Books {
  /** Only money that has moved. */
  payments: { authorization_id: string; payer: string; amount: string; currency: string }[];
  grants: { authorization_id: string; account: string; revoked: boolean }[];
}

export interface Ledger {
  /**
   * Only the key stops a second payment, and only for a day. Recognising the record id would hide the
   * very double payments that these books are kept to show.
   */
  pay(request: PaymentRequest): Promise<PayResult>;
  /** Of several payments for one record, tells of the one that got furthest. */
  lookUp(authorizationId: string): Promise<Payment | undefined>;
  addCardGrant(authorizationId: string, account: string): Promise<void>;
  /** Holds for grants that are made later, too. */
  revoke(authorizationId: string): Promise<void>;
  isRevoked(authorizationId: string): Promise<boolean>;
  setFaults(faults: Faults): void;
  takeFault<Kind extends keyof Faults>(kind: Kind): Faults[Kind];
  list(): Promise<Books>;
}

/** Open one ledger on a store: it is the process, not the store, that makes payments take turns. */
export function openLedger(store: SandboxStore, clock: Clock): Ledger {
  const faults: Faults = {};
  const inTurn = takeTurns();

  async function bookedUnder(key: string): Promise<Booking | undefined> {
    const paymentId = await store.get<string>('payment-key', key);
    const booking = paymentId === undefined ? undefined : await store.get<Booking>('booking', paymentId);
    if (!booking) return undefined;
    return secondsBetween(new Date(booking.takenAt), clock()) < KEY_LIFETIME_SECONDS ? booking : undefined;
  }

  async function book(request: PaymentRequest, fault: Faults['next_payment']): Promise<Booking> {
    const { key, grantedFor: _grantedFor, ...order } = request;
    const booking = newBooking(order, clock(), fault);
    // The key goes first. A crash in between leaves a key that names nothing, never an unkeyed payment.
    await store.put('payment-key', key, booking.paymentId);
    await store.put('booking', booking.paymentId, booking, { tag: request.instruction.identifier });
    return booking;
  }

  async function pay(request: PaymentRequest): Promise<PayResult> {
    if (await ledger.isRevoked(request.grantedFor)) return { answer: 'revoked' };

    const first = await bookedUnder(request.key);
    if (first) {
      const same = first.payer === request.payer && isDeepStrictEqual(first.instruction, request.instruction);
      return same ? firstAnswer(first) : { answer: 'key_reused' };
    }

    const fault = ledger.takeFault('next_payment');
    if (fault === 'error_before') return { answer: 'error' };
    const booking = await book(request, fault);
    if (fault === 'error_after') return { answer: 'error' };
    if (fault === 'hang_after') return { answer: 'hang' };
    return firstAnswer(booking);
  }

  const ledger: Ledger = {
    pay: (request) => inTurn(() => pay(request)),

    async lookUp(authorizationId) {
      const bookings = await store.list<Booking>('booking', authorizationId);
      const payments = bookings.map((booking) => paymentAt(booking, clock()));
      return (
        payments.find((payment) => payment.transactionStatus === 'ACSC') ??
        payments.find((payment) => payment.transactionStatus === 'ACSP') ??
        payments.at(-1)
      );
    },

    addCardGrant: (authorizationId, account) =>
      store.put('card-grant', randomUUID(), { authorization_id: authorizationId, account }),

    revoke: (authorizationId) => inTurn(() => store.put('revoked', authorizationId, authorizationId)),

    isRevoked: async (authorizationId) => (await store.get('revoked', authorizationId)) !== undefined,

    setFaults(next) {
      Object.assign(faults, next);
    },

    takeFault(kind) {
      const fault = faults[kind];
      faults[kind] = undefined;
      return fault;
    },

    async list() {
      const bookings = await store.list<Booking>('booking');
      const grants = await store.list<{ authorization_id: string; account: string }>('card-grant');
      const revoked = new Set(await store.list<string>('revoked'));
      return {
        payments: bookings
          .filter((booking) => paymentAt(booking, clock()).transactionStatus === 'ACSC')
          .map(({ payer, instruction: { identifier, instructedAmount } }) => ({
            authorization_id: identifier,
            payer,
            amount: instructedAmount.amount,
            currency: instructedAmount.currency,
          })),
        grants: grants.map((grant) => ({ ...grant, revoked: revoked.has(grant.authorization_id) })),
      };
    },
  };
  return ledger;
}

export function newBooking(order: Order, now: Date, fault?: PaymentFault): Booking {
  const delayed = fault === 'settle_later' || fault === 'reject_later';
  return {
    paymentId: `pay_${randomUUID()}`,
    ...order,
    takenAt: now.toISOString(),
    decidedAt: addSeconds(now, delayed ? SETTLEMENT_SECONDS : 0).toISOString(),
    // ISO 20022: insufficient funds, and a closed account.
    rejection: fault === 'reject' ? 'AM04' : fault === 'reject_later' ? 'AC04' : undefined,
  };
}

/** A replay repeats this even when the payment has moved on, so only a look-up tells its end. */
function firstAnswer(booking: Booking): PayResult {
  return { answer: 'payment', payment: paymentAt(booking, new Date(booking.takenAt)) };
}

import type { Money } from '../../src/values/money.ts';
import type { Handler } from './server.ts';

/** A payment as the stand-in's own books have it, read without the adapter. */
interface Booked {
  /** Such as `1250 EUR`, in minor units. */
  money: string;
  /** The IBAN, or else the account number. */
  account: string;
  reference: string | undefined;
}

/** A bank's API with its own books, for one company account. The shared suite asks no more of it than this. */
export interface StandIn {
  /** The name of its specification in `check:banks`. */
  bank: 'revolut' | 'increase';
  handle: Handler;
  /** The settings that turn the adapter on, given the stand-in's origin. */
  environment(origin: string): Record<string, string>;
  /** Answers a question of `countersign bank connect`, given all that the command has said so far. */
  answer?(question: string, said: string): string;
  /** The account's entry in the policy, without `name`, `time_zone` and `currencies`. */
  account: Record<string, unknown>;
  currency: string;
  /** It debits a payment as it takes it, so one that it then rejects has been booked and has come back. */
  debitsAtOnce?: boolean;
  /** A tool's `payee` argument that no earlier call gave. */
  newPayee(): { name: string } & Record<string, unknown>;
  /** The request that moves the money. */
  isPay(request: { method: string; path: string }): boolean;
  /** The body of an error answer with this status, as the specification has it. */
  errorBody(status: 429 | 500): unknown;
  /** Small, so that lists need several pages. */
  pageSize: number;

  /** Every payment that was taken under this record's key, and was not rejected. */
  paymentsOf(authorizationId: string): Booked[];
  /** A payment waits at the bank until one of these is called. Only a settled one can be given back. */
  settle(authorizationId: string): void;
  reject(authorizationId: string): void;
  giveBack(authorizationId: string): void;
  /** Gives the payment a status that the specification does not have. */
  garble(authorizationId: string): void;
  /** Books a debit that Countersign did not order. */
  addDebit(money: Money, text: string): void;
  /** The signed delivery for the last change to this payment. `forged` signs it with another secret. */
  webhook(authorizationId: string, forged?: boolean): { headers: Record<string, string>; body: string };
}

/** Every date in its books comes from `clock`. */
export type CreateStandIn = (clock: () => Date) => StandIn;

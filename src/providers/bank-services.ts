import type { AccountId } from '../iso20022/documents.ts';
import type { NameResult } from '../payees/name-checks.ts';
import type { BankPayee } from '../payees/payee.ts';
import type { SourceAccount } from '../policy/policy.ts';
import type { Money } from '../values/money.ts';
import type { NotTaken, PaymentState, ProviderState, TransferOrder } from './contract.ts';

/** What a bank's API can do for a company account, besides paying. Each part is optional. */
export interface BankServices {
  /** For `countersign bank connect`, which calls it in place of `open`. It stores what the adapter will need. */
  connect?(state: ProviderState, guide: Guide): Promise<void>;
  /** Proves that the account is there and can pay in these currencies. Throws an error that says what is wrong. */
  checkAccount?(account: SourceAccount, currencies: readonly string[], deadline: AbortSignal): Promise<void>;
  /** Whether the name fits the account. Throws if the bank gave no answer, and is then asked again. */
  checkName?(payee: BankPayee, from: SourceAccount, deadline: AbortSignal): Promise<NameCheck>;
  /**
   * One page of all that was booked on the account in a span of about a day. Asked again, a span that has ended
   * gives the same bookings: what undoes one is a booking of its own. Countersign drops repeats across pages.
   */
  transactions?(
    account: SourceAccount,
    span: Span,
    cursor: string | undefined,
    deadline: AbortSignal,
  ): Promise<TransactionPage>;
  /** The booked balance just before that time, negative if the account is overdrawn. */
  balance?(account: SourceAccount, at: Date, deadline: AbortSignal): Promise<Money>;
  /** Present only while the adapter is set to the bank's sandbox. */
  rehearsal?: Rehearsal | undefined;
}

/** The terminal of the person who connects. */
export interface Guide {
  /** Countersign's public origin. */
  origin: string;
  say(text: string): void;
  ask(question: string): Promise<string>;
  /** For one call to the bank. */
  deadline(): AbortSignal;
}

export interface NameCheck {
  /** `not_checked` also stands for any answer that the adapter does not know. */
  result: NameResult;
  /** The holder's name, where the bank gives it. */
  holder?: string | undefined;
}

/** From `start`, and up to but without `end`. */
export interface Span {
  start: Date;
  end: Date;
}

export interface TransactionPage {
  /** The account's, so that a day without bookings is covered too. */
  currency: string;
  /** It may be empty though more follow. */
  transactions: BankTransaction[];
  /** The cursor of the next page. */
  next?: string | undefined;
}

/** One booked movement of the account. */
export interface BankTransaction {
  /** Unique among the account's movements. */
  id: string;
  bookedAt: Date;
  isDebit: boolean;
  /** Positive, and what the balance changed by. */
  money: Money;
  /** The order that this pays or gives back, if it carries our key. */
  authorizationId?: string | undefined;
  /** What was ordered, if that was in another currency. */
  instructed?: Money | undefined;
  /** Charges that `money` includes or lacks. */
  charges?: Money | undefined;
  /** As the bank has them, and never taken from our order. */
  counterparty?: { name?: string | undefined; account?: AccountId | undefined } | undefined;
  text: string;
  /** It undoes an earlier booking. */
  isReturn?: boolean | undefined;
  category?: 'fee' | 'direct_debit' | 'payroll' | undefined;
}

/** `reverted` is a return before settlement, for a sandbox that can't return a settled payment. */
export type Outcome = 'settled' | 'rejected' | 'returned' | 'reverted';

/** How `countersign bank rehearse` makes things happen in a bank's sandbox. */
export interface Rehearsal {
  /** An account that the sandbox pays to in this currency. Throws if it knows none. */
  payee(from: SourceAccount, currency: string): BankPayee;
  /** The outcomes that the sandbox can bring about for this account. */
  outcomes(from: SourceAccount): Outcome[];
  /** The adapter's own `pay`, with whatever lets the payment end as planned. */
  pay(order: TransferOrder, plan: Outcome, deadline: AbortSignal): Promise<PaymentState | NotTaken>;
  /** For an order that has its `providerRef`. Only a settled one is returned. */
  bringAbout(outcome: Outcome, order: TransferOrder, deadline: AbortSignal): Promise<void>;
}

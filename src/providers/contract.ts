import type { CreditorReference } from '../payees/creditor-reference.ts';
import type { AccountKind, Payee } from '../payees/payee.ts';
import type { SourceAccount } from '../policy/policy.ts';
import type { Money } from '../values/money.ts';
import type { BankServices } from './bank-services.ts';
import type { Consent, Funding } from './consent.ts';

export type * from './consent.ts';

/**
 * What Countersign needs from whatever moves the money. `Authority` is what `pay` is given besides the order.
 *
 * Every call that reaches the provider takes a `deadline` and must give up when it aborts. A thrown
 * error always means "outcome unknown". Its message is logged, so it must hold no token, code or URL.
 */
export interface Rail<Authority = Mandate> extends Partial<AccountRules>, BankServices {
  /** Stable: it is stored in signed terms and is part of the return address. */
  id: string;
  /** Shown to people. */
  name: string;
  accepts: Accepts;
  /** How long after the first `pay` the provider still answers a repeat with the first result. */
  resendWindowSeconds: number;

  /** Called once, before any call that takes a deadline. An error keeps the server from starting, and is shown. */
  open?(state: ProviderState): Promise<void>;
  /** Above zero while the provider has asked for a pause. Until then, due payments stay scheduled. */
  secondsToWait?(): number;

  /** Limits that `accepts` can't express. Asked at the tool call, so it must not contact the provider. */
  objectTo?(transfer: Pick<TransferOrder, 'money' | 'payee'>): Objection | undefined;
  /** Moves the money, under a key derived from the order's id: repeating the call pays once. */
  pay(order: TransferOrder, authority: Authority, deadline: AbortSignal): Promise<PaymentState | NotTaken>;
  /**
   * Needs no person's token, so it works after that token has expired or been revoked. `not_found` means
   * that no payment has been taken yet, and lets Countersign call `pay` again. A scheduled payment may be
   * looked up before it is ever sent, with no `executeOn`, to see whether the provider answers.
   */
  lookUp(order: TransferOrder, deadline: AbortSignal): Promise<PaymentState | { state: 'not_found' }>;

  /**
   * Verifies a delivery to `/webhooks/<id>`, without contacting the provider. All that Countersign does
   * with the answer is to call `lookUp`, `adjustments` and `notices` later.
   */
  readWebhook?(body: Uint8Array, headers: Headers): WebhookReading | Promise<WebhookReading>;
  /**
   * All the money that has ever come back from a settled payment, oldest first, and also what was since
   * reversed. Countersign records each reference once.
   */
  adjustments?(order: TransferOrder, deadline: AbortSignal): Promise<ProviderAdjustment[]>;
  /** All that the provider has said of a payment for operators to read. Countersign records each reference once. */
  notices?(order: TransferOrder, deadline: AbortSignal): Promise<ProviderNotice[]>;
  /** Proves the credentials, and changes nothing at the provider. Throws an error that says what is wrong. */
  check?(deadline: AbortSignal): Promise<void>;
}

/** What a rail asks of the company accounts that name it, and of their payments. Neither contacts the provider. */
export interface AccountRules {
  /** Why this account could not pay, if it could not. */
  problemWith(account: SourceAccount): string | undefined;
  /**
   * At the tool call: the payee and the text as the bank will get them, which are what the person then signs. Throws
   * a `Refusal` for whatever the bank would refuse. Its result passes through it unchanged.
   */
  prepare(draft: PaymentDraft, from: SourceAccount): Pick<PaymentDraft, 'payee' | 'reference'>;
}

/** An adapter's own values, such as tokens. They are encrypted in the database, and shared by all replicas. */
export interface ProviderState {
  read(key: string): Promise<string | undefined>;
  /**
   * Stores and gives what `change` makes of the value. For one key, only one `change` runs at a time on all replicas.
   * It must end by the deadline. If it throws, the value stays.
   */
  update<Value extends string | undefined>(
    key: string,
    deadline: AbortSignal,
    change: (current: string | undefined) => Promise<Value>,
  ): Promise<Value>;
}

/** Pays from a person's own account or card, with the token that their consent gave. */
export interface Provider extends Rail<Funding>, Consent {}

/** A rail with no consent holds the company's credential, and pays only from company accounts. */
export type Adapter = Provider | Rail;

export interface Accepts {
  accounts: readonly AccountKind[];
  currencies: readonly string[];
  maxReferenceLength: number;
}

/** Goes to the agent as a refusal. */
export interface Objection {
  code: string;
  message: string;
  remedy: string;
}

export interface OrderIds {
  authorizationId: string;
  /** From the last `begin` whose page a browser was sent to. With no consent part, the `providerReference`, once known. */
  providerRef?: string | undefined;
}

export interface TransferOrder extends OrderIds {
  kind: 'transfer';
  /** At most 35 characters (ISO 20022 Max35Text). It comes back on bank statements. */
  endToEndId: string;
  money: Money;
  payee: Payee;
  /** Whom it was asked for, and through which agent client. */
  person: Identity;
  client: string;
  invoiceNumber?: string | undefined;
  /** The company account that pays. Present exactly when the adapter has no consent part. */
  from?: SourceAccount | undefined;
  /** With `from`: the day of its release in that account's zone, as `YYYY-MM-DD`. Never before the signed day. */
  executeOn?: string | undefined;
  /** No `pay` for this order came before. Absent until it is released. */
  releasedAt?: Date | undefined;
  /** All that the payee is to read, as one line: the structured reference, if there is one, and the free text. */
  reference?: string | undefined;
  /** The same in two parts, for a provider that has a field for a structured reference. */
  creditorReference?: (CreditorReference & { text?: string | undefined }) | undefined;
}

export interface Identity {
  issuer: string;
  subject: string;
}

export interface PaymentDraft {
  money: Money;
  payee: Payee;
  reference: string | null;
  creditorReference: string | undefined;
  invoiceNumber: string | null;
}

/** The proof that a payment from a company account was signed. Plain JSON, for a backend to check for itself. */
export interface Mandate {
  /** Where the passkeys signed. */
  origin: string;
  terms: object;
  confirmation: Signature;
  approval: Signature | null;
}

/** A passkey's assertion as a receipt has it, and whose passkey it is. */
export interface Signature {
  signer: Identity;
  kind: 'passkey' | 'secure_payment_confirmation';
  purpose: string;
  nonce: string;
  public_key: Record<string, string>;
  authenticator_data: string;
  client_data_json: string;
  signature: string;
  /** For a line of a run: the terms that the passkey signed, and the proof that they cover this line. */
  run?: { terms: object; index: number; path: string[] };
}

/** The provider's own status for our record id. */
export type PaymentState =
  /** Also if it was booked and has come back since. `adjustments` are then recorded together with the outcome. */
  | { state: 'settled'; statement: BookingDetails; adjustments?: ProviderAdjustment[] }
  /** Taken, and neither settled nor rejected yet. `notices` say what it waits for, with no need of a webhook. */
  | { state: 'accepted'; statement: BookingDetails; notices?: ProviderNotice[] }
  /** For good, and with nothing booked. */
  | { state: 'rejected'; cause: RejectionCause; statement: BookingDetails };

/** This one request was turned away and made no payment. It says nothing about an earlier request. */
export interface NotTaken {
  state: 'not_taken';
  cause?: RejectionCause | undefined;
}

export type RejectionCause =
  | 'insufficient_funds'
  | 'payee_account_invalid'
  /** The bank's own record of the payee is not what was signed. */
  | 'payee_changed_at_bank'
  | 'provider_rejected';

/** What it takes to find the payment on a bank statement. */
export interface BookingDetails {
  providerReference: string;
  /** Masked. */
  payerAccount?: string | undefined;
  /** `YYYY-MM-DD`. */
  bookingDate?: string | undefined;
  fees?: { amount: string; currency: string } | undefined;
}

export type WebhookReading =
  | { verified: false }
  /** It names the payment by either id, or by neither if the event is about nothing that Countersign follows. */
  | { verified: true; providerRef?: string | undefined; authorizationId?: string | undefined };

export interface ProviderAdjustment extends Booking {
  kind: 'return' | 'refund' | 'chargeback';
  /** What was taken back again, as when a dispute is won or a refund fails. */
  reversals?: Booking[] | undefined;
}

export interface ProviderNotice {
  /** The same each time that the notice is given. */
  reference: string;
  /** The payee's bank has corrected the payee's details, the payment waits for somebody, or the bank's payee was edited. */
  kind: 'payee_correction' | 'needs_attention' | 'changed_at_bank';
  /** Whole sentences. They are shown to operators as text. */
  text: string;
}

export interface Booking {
  /** The provider's id for it. */
  reference: string;
  /** In ISO 4217 minor units of the order's currency. */
  amountMinor: bigint;
  /** `YYYY-MM-DD`. */
  bookingDate: string;
}

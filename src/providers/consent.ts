// The part of the contract for a provider that pays from a person's own account or card.
import type { OrderIds, TransferOrder } from './contract.ts';

/**
 * The provider's own page, where a person lets Countersign use their account or card.
 *
 * PAR, PKCE and DPoP do not stop a person from forwarding the provider's link, so every adapter must
 * hold to three rules:
 * 1. Nothing irreversible happens on the provider's page. Money moves only in `pay`.
 * 2. The provider gives a fresh secret only to the browser that finished its page.
 * 3. `redeem` is impossible without that secret. Countersign calls it only when the secret arrives
 *    with the initiator's cookies.
 *
 * A hold on a card, or a card kept on file, is not irreversible, as long as `revoke` undoes it.
 */
export interface Consent {
  /** What linking a card asks for, as it goes into the signed terms. Absent if cards can't be linked. */
  cardGrant?: CardGrant;
  /**
   * Set if charging a linked card may need the person, as 3-D Secure does. The charge then goes through
   * `begin` and `redeem` like any transfer. Otherwise the signature leads straight to `pay`.
   */
  cardChargesNeedVisit?: boolean;

  /**
   * For a provider that keeps a customer for each principal. Asked before each `begin`: gives `known` if
   * that still exists, and otherwise a new one. Of two made at once, Countersign keeps and uses one.
   */
  ensurePayer?(principalId: string, known: string | undefined, deadline: AbortSignal): Promise<string>;
  /**
   * Prepares the provider's page. It runs again if the person starts over, and must then undo whatever
   * the order's `providerRef` holds.
   */
  begin(order: Order, start: Start, deadline: AbortSignal): Promise<ConsentPage | Declined>;
  /** Judges the query or form that the browser came back with, without contacting the provider. */
  readReturn(query: URLSearchParams): ReturnReading;
  /** Exchanges the browser's secret for a token, and compares what was granted with the order. Once a `state`. */
  redeem(order: Order, callback: ProviderCallback, deadline: AbortSignal): Promise<Redemption>;
  /** Ends every grant made for that record, now or later. Safe to repeat, and if there never was one. */
  revoke(authorizationId: string, deadline: AbortSignal, providerRef?: string): Promise<void>;
}

export interface CardGrant {
  type: string;
  actions: readonly string[];
}

export type Order = TransferOrder | CardLinkOrder;

export interface CardLinkOrder extends OrderIds {
  kind: 'card_link';
  grant: CardGrant;
}

export interface Visit {
  state: string;
  returnUrl: string;
}

export interface Start extends Visit {
  /** From `ensurePayer`. */
  payerRef?: string | undefined;
  /** The linked card to charge. Only with `cardChargesNeedVisit`. */
  cardToken?: string | undefined;
}

export type ConsentPage = Redirect | FormPage;

interface Opened {
  /** Encrypted at rest, and handed back to `redeem`. */
  secrets: string;
  /**
   * The provider's own id for the order, if it can't be found by ours. No secret. It is stored before the
   * browser leaves, so whatever `redeem` then does, `lookUp` and `revoke` can find it.
   */
  providerRef?: string | undefined;
}

/** The browser goes to `url`, and comes back to `returnUrl` with `state` in the query. */
export interface Redirect extends Opened {
  url: string;
}

/** The browser goes to a page of Countersign's, which only that browser can open. */
export interface FormPage extends Opened {
  form: CardForm;
}

/** The provider's card fields. The card must go from them to the provider, never to Countersign. */
export interface CardForm {
  /**
   * The address of an ES module that exports `mount(element, settings)`. That resolves to a function which
   * resolves to the fields for `ProviderCallback.query`. Either may reject with an error worded for the person.
   */
  module: string;
  /** Public, and plain JSON. */
  settings: Record<string, unknown>;
  /** Origins that this page's Content-Security-Policy allows, and no other page's. */
  origins: Record<'script' | 'frame' | 'connect', readonly string[]>;
}

export interface ProviderCallback extends Visit {
  query: URLSearchParams;
  secrets: string;
  /** The `state` to come back with, if the answer is `pending`. */
  nextState: string;
}

export type ReturnReading =
  | 'approved'
  /** The person said no on the provider's page. */
  | 'denied'
  /** The provider reported a fault of its own. */
  | 'failed'
  /** The answer does not name this provider as its issuer (RFC 9207), or is malformed. */
  | 'foreign';

export type Redemption =
  /** `card` is present exactly when the order is a card link. */
  | { grant: 'as_signed'; token: string; card?: CardFacts }
  /** Wider than the order, or different from it. Countersign revokes it. */
  | { grant: 'different' }
  /** One more page, such as 3-D Secure. Its return passes the same checks, and comes to `redeem` again. */
  | { grant: 'pending'; url: string; secrets: string }
  | Declined;

/** The provider said no before any payment. The record ends with this reason, and is revoked. */
export interface Declined {
  grant: 'declined';
  cause: DeclineCause;
}

export type DeclineCause =
  | 'card_declined'
  | 'card_expired'
  | 'card_details_wrong'
  | 'card_not_authenticated'
  /** A linked card that the provider no longer has. */
  | 'card_unusable'
  | 'insufficient_funds'
  | 'amount_not_accepted'
  | 'payee_account_invalid'
  | 'provider_error';

export interface CardFacts {
  brand: string;
  last4: string;
  expiryMonth: number;
  expiryYear: number;
}

export interface Funding {
  /** A transfer's own grant, or the grant of a card linked earlier. */
  source: 'grant' | 'card';
  token: string;
}

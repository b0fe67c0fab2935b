import { findCard, hasExpired, summaryOf, type Card } from '../cards/cards.ts';
import type { Db } from '../db/database.ts';
import type { Caller } from '../identity/principal.ts';
import { accountKey, nameKey, type PayeeInput } from '../payees/payee.ts';
import { choosePayee, requireAllowedPayee } from '../policy/directory.ts';
import { checkRateLimits, checkTransferLimits, needsSecondApproval } from '../policy/limits.ts';
import { providerForTransfer } from '../providers/choose.ts';
import { canonicalDigest } from '../values/digest.ts';
import { parseDisplayText } from '../values/display-text.ts';
import { parseId } from '../values/ids.ts';
import { decimalAmount, parseMoney } from '../values/money.ts';
import { Refusal } from '../values/refusal.ts';
import { admit, type Requested } from './create.ts';
import type { Core } from '../authorizations/core.ts';
import { externalKeyOf } from './duplicates.ts';

/** ISO 20022's Max140Text. A provider may take less. */
const MAX_REFERENCE_LENGTH = 140;
export const MAX_EXTERNAL_ID_LENGTH = 100;

/** Models fill in optional arguments with these. As an invoice number, one would block every later payment. */
const PLACEHOLDER = /^\s*(n\/?a|none|null|undefined|unknown|-+)\s*$/i;

/** As the agent typed it. */
export interface TransferRequest {
  amount: string | number;
  currency: string;
  payeeId?: string | undefined;
  payee?: PayeeInput | undefined;
  reference?: string | undefined;
  externalId?: string | undefined;
  cardId?: string | undefined;
  repeatOf?: string | undefined;
  idempotencyKey?: string | undefined;
}

/** Step 1: freezes the terms in a `pending` record bound to the caller. Contacts no provider. */
export async function requestTransfer(
  core: Core,
  caller: Caller,
  request: TransferRequest,
): Promise<Requested> {
  const money = parseMoney(request.amount, request.currency);
  const payee = choosePayee(core.policy, request);
  const cardId = request.cardId ? parseId('card', 'card_id', request.cardId) : null;
  const wanted = {
    kind: 'transfer' as const,
    amount: decimalAmount(money),
    currency: money.currency,
    payee,
    reference: request.reference
      ? parseDisplayText('reference', request.reference, MAX_REFERENCE_LENGTH)
      : null,
    external_id:
      request.externalId && !PLACEHOLDER.test(request.externalId)
        ? parseDisplayText('external_id', request.externalId, MAX_EXTERNAL_ID_LENGTH)
        : null,
    repeat_of: request.repeatOf ? parseId('auth', 'repeat_of', request.repeatOf) : null,
  };
  const externalKey = wanted.external_id && externalKeyOf(wanted.external_id);
  const payeeAccount = accountKey(payee);

  return admit(core, caller, {
    idempotencyKey: request.idempotencyKey,
    asked: {
      principalId: caller.principal.id,
      clientId: caller.clientId,
      fingerprint: canonicalDigest({ ...wanted, external_id: externalKey, cardId }).toString('base64url'),
      amountMinor: money.minor,
      currency: money.currency,
      payeeAccount,
      payeeNameKey: nameKey(payee.name),
      externalKey,
      repeatOf: wanted.repeat_of,
    },
    async draftTerms(common, usage, now) {
      requireAllowedPayee(core.policy, payee);
      checkRateLimits(core.policy, usage);
      checkTransferLimits(core.policy, caller.clientId, money, usage);
      const card = cardId ? await usableCard(core.db, caller, cardId, now) : undefined;
      const provider = providerForTransfer(core.providers, { ...wanted, money }, card?.provider);
      return {
        ...common,
        ...wanted,
        provider: provider.id,
        card: card ? summaryOf(card) : null,
        second_approval: needsSecondApproval(core.policy, money, usage),
      };
    },
  });
}

async function usableCard(db: Db, caller: Caller, cardId: string, now: Date): Promise<Card> {
  const card = await findCard(db, caller.principal.id, cardId);
  if (!card || card.unlinkedAt) {
    throw new Refusal(
      'not_found',
      'There is no such linked card.',
      'Choose one from list_cards, or use link_card.',
    );
  }
  if (hasExpired(card, now)) {
    throw new Refusal(
      'card_expired',
      'That card has expired.',
      'Choose another from list_cards, or use link_card.',
    );
  }
  return card;
}

import { findCard, hasExpired, summaryOf, type Card } from '../cards/cards.ts';
import type { Db } from '../db/database.ts';
import type { Caller } from '../identity/principal.ts';
import { findPayees } from '../payees/directory.ts';
import type { Payee } from '../payees/payee.ts';
import {
  choosePayee,
  needsApprovalAsUnlisted,
  requireAllowedPayee,
  payeeIdOf,
  payeeJustChanged,
  type TypedPayee,
} from '../policy/directory.ts';
import {
  checkAccountBudget,
  checkRateLimits,
  checkTransferLimits,
  needsSecondApproval,
} from '../policy/limits.ts';
import type { AccountPolicy } from '../policy/policy.ts';
import { providerForTransfer, requireRailTakes, findAnyRail } from '../providers/choose.ts';
import { refuseIfWithdrawn } from '../values/currency.ts';
import { canonicalDigestIn } from '../values/digest.ts';
import { parseDisplayText } from '../values/display-text.ts';
import { parseId } from '../values/ids.ts';
import { decimalAmount, parseMoney, type Money } from '../values/money.ts';
import { Refusal } from '../values/refusal.ts';
import { columnsOf } from './columns.ts';
import type { Requested, Item } from './request.ts';
import { chooseAccount, parseSource, requireUsableDay, type TypedSource } from './source.ts';
import { submit } from './submit.ts';
import type { Payable } from './duplicates.ts';
import { parseReferences, type TypedReferences } from './references.ts';
import { parseKey } from './keys.ts';
import type { Core } from '../authorizations/core.ts';
import { externalKeyOf, invoiceKeyOf, referenceLineOf } from '../values/invoice-number.ts';

export const MAX_EXTERNAL_ID_LENGTH = 100;

/** As the agent typed it, alone or as a line of a run. */
export interface TypedTransfer extends TypedPayee, TypedReferences, TypedSource {
  amount: string | number;
  currency: string;
  externalId?: string | undefined;
  instalment?: number | undefined;
  repeatOf?: string | undefined;
}

export interface TransferRequest extends TypedTransfer {
  idempotencyKey?: string | undefined;
}

export async function requestTransfer(
  core: Core,
  caller: Caller,
  request: TransferRequest,
): Promise<Requested> {
  const [account, listed] = await Promise.all([
    chooseAccount(core, caller, request),
    payeesNamedIn(core, [request]),
  ]);
  const item = parseTransfer(core, caller, request, account, listed);
  return submit(core, { caller, key: parseKey(core, request.idempotencyKey), ...item });
}

export function payeesNamedIn({ db, policy }: Core, transfers: TypedTransfer[]): Promise<Map<string, Payee>> {
  return findPayees(
    db,
    policy.payees,
    transfers.flatMap((one) => payeeIdOf(one) ?? []),
  );
}

/** Normalises the arguments, so that two spellings of one transfer are equal. */
export function parseTransfer(
  core: Core,
  caller: Caller,
  request: TypedTransfer,
  account: AccountPolicy | undefined,
  listed: ReadonlyMap<string, Payee>,
): Item {
  const money = parseMoney(request.amount, request.currency);
  refuseIfWithdrawn(money.currency);
  const { payee, ...references } = asTheBankGetsIt(
    core,
    request,
    money,
    choosePayee(listed, request),
    account,
  );
  const cardId = request.cardId ? parseId('card', 'card_id', request.cardId) : null;
  const transfer = {
    kind: 'transfer' as const,
    amount: decimalAmount(money),
    currency: money.currency,
    payee,
    ...references,
    ...parseInvoice(request),
    ...parseSource(account, request),
    repeat_of: request.repeatOf ? parseId('auth', 'repeat_of', request.repeatOf) : null,
  };
  const externalKey = transfer.external_id && externalKeyOf(transfer.external_id);

  return {
    fingerprint: canonicalDigestIn('base64url', {
      ...transfer,
      external_id: externalKey,
      from_account: account?.source.id,
      cardId,
    }),
    transfer,
    columns: columnsOf(transfer),
    async draftTerms({ tx, common, identities, usage, budgets, listingOf, now }) {
      const { clientId } = caller;
      // The id was looked up before the locks were taken.
      if (payeeIdOf(request) && !listingOf(payee).entry) throw payeeJustChanged();
      requireAllowedPayee(core.policy, payee, listingOf(payee), account);
      checkRateLimits(core.policy, usage);
      const payment = { money, payee, reference: referenceLineOf(transfer) };
      if (account) {
        const day = requireUsableDay(account, transfer.execute_on, now);
        const spender = { identities, clientId, accountId: account.source.id, currency: money.currency, day };
        checkAccountBudget(account, money, day, budgets.ofAccount(spender));
        requireRailTakes(core.providers, account.provider, payment);
      }
      checkTransferLimits(core.policy, clientId, money, usage);
      const card = cardId ? await usableCard(tx, caller, cardId, now) : undefined;
      return {
        ...common,
        ...transfer,
        provider: account?.provider ?? providerForTransfer(core.providers, payment, card?.provider).id,
        card: card ? summaryOf(card) : null,
        second_approval:
          needsSecondApproval(core.policy, money, usage) ||
          needsApprovalAsUnlisted(listingOf(payee), account),
      };
    },
  };
}

/** Text is converted before it is signed, and never after. */
function asTheBankGetsIt(
  { providers }: Core,
  request: TypedTransfer,
  money: Money,
  payee: Payee,
  account: AccountPolicy | undefined,
): Pick<Payable, 'payee' | 'reference' | 'creditor_reference'> {
  const given = { payee, ...parseReferences(request, payee) };
  const rail = account && findAnyRail(providers, account.provider);
  if (!account || !rail?.prepare) return given;
  const { reference, creditor_reference: creditorReference } = given;
  const draft = {
    money,
    payee,
    reference,
    creditorReference,
    invoiceNumber: parseInvoice(request).external_id,
  };
  return { ...given, ...rail.prepare(draft, account.source) };
}

/** A placeholder counts as left out, and so does instalment 1. */
function parseInvoice({
  externalId,
  instalment = 1,
}: TypedTransfer): Pick<Payable, 'external_id' | 'instalment'> {
  const external_id =
    externalId && invoiceKeyOf(externalId)
      ? parseDisplayText('external_id', externalId, MAX_EXTERNAL_ID_LENGTH)
      : null;
  if (instalment === 1) return { external_id };
  if (external_id) return { external_id, instalment };
  throw new Refusal(
    'invalid_instalment',
    'instalment needs the number of the invoice that it pays.',
    'Send the same call with that number as external_id.',
  );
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

import { accountKind, type Payee } from '../payees/payee.ts';
import type { Money } from '../values/money.ts';
import { Refusal } from '../values/refusal.ts';
import { BANK_FILE } from './bank-file/rail.ts';
import type { Adapter, CardGrant, Objection, Provider, Rail } from './contract.ts';
import type { FileRail } from './file-rail.ts';

interface Transfer {
  money: Money;
  payee: Payee;
  reference: string | null;
}

export function hasConsent(adapter: Adapter): adapter is Provider {
  return 'begin' in adapter;
}

export function findRail(adapters: readonly Adapter[], id: string): Rail | undefined {
  const adapter = adapters.find((one) => one.id === id);
  return adapter && !hasConsent(adapter) ? adapter : undefined;
}

/** It is built in, and needs no settings. */
export function findFileRail(id: string): FileRail | undefined {
  return id === BANK_FILE.id ? BANK_FILE : undefined;
}

/** Whichever kind of rail a company account names. */
export function findAnyRail(adapters: readonly Adapter[], id: string): Rail | FileRail | undefined {
  return findRail(adapters, id) ?? findFileRail(id);
}

/** A company account has one provider, so there is nothing to choose. */
export function requireRailTakes(adapters: readonly Adapter[], id: string, transfer: Transfer): void {
  // That one has had its say on the text that is to be signed.
  if (findFileRail(id)) return;
  const rail = findRail(adapters, id);
  if (!rail)
    throw new Refusal(
      'unknown_provider',
      'That account’s provider is not set up here.',
      'Tell the finance team.',
    );
  const objection = reaches(rail, transfer.payee)
    ? objectionOf(rail, transfer)
    : {
        code: 'unsupported_account',
        message: 'That account can’t pay to this kind of account.',
        remedy: 'Ask the payee for another account.',
      };
  if (objection) throw new Refusal(objection.code, objection.message, objection.remedy);
}

/** The first provider that takes the transfer. A linked card can only be charged where it was linked. */
export function providerForTransfer(
  adapters: readonly Adapter[],
  transfer: Transfer,
  cardProviderId: string | undefined,
): Provider {
  const providers = adapters.filter(hasConsent);
  const offered = providers.filter(({ id }) => cardProviderId === undefined || id === cardProviderId);
  if (offered.length === 0) {
    throw new Refusal(
      'unknown_provider',
      'That card’s provider is no longer offered.',
      'Pay without card_id.',
    );
  }
  let first: Objection | undefined;
  for (const provider of offered.filter((one) => reaches(one, transfer.payee))) {
    const objection = objectionOf(provider, transfer);
    if (!objection) return provider;
    first ??= objection;
  }
  const { code, message, remedy } = first ?? unreachable(providers, transfer.payee);
  throw new Refusal(code, message, remedy);
}

export function providerForCardLink(
  adapters: readonly Adapter[],
  typedId: string | undefined,
): { providerId: string; grant: CardGrant } {
  const offers = adapters
    .filter(hasConsent)
    .flatMap(({ id, cardGrant }) => (cardGrant ? [{ providerId: id, grant: cardGrant }] : []));
  const chosen = offers.find(({ providerId }) => !typedId || providerId === typedId.trim().toLowerCase());
  if (chosen) return chosen;
  const known = offers.map(({ providerId }) => providerId).join(', ');
  const remedy = known ? `Leave provider out, or pass one of: ${known}.` : 'Pay without a card.';
  throw new Refusal('unknown_provider', 'No such provider links cards here.', remedy);
}

function reaches({ id, accepts }: Adapter, payee: Payee): boolean {
  if ('destination' in payee && payee.destination.provider !== id) return false;
  return accepts.accounts.includes(accountKind(payee));
}

function unreachable(providers: readonly Provider[], payee: Payee): Objection {
  const other = providers.find((provider) => reaches(provider, payee));
  if (other) {
    const orLink = other.cardGrant ? `, or with a card from link_card with provider ${other.id}` : '';
    return {
      code: 'card_not_for_payee',
      message: `This payee is paid through ${other.name}, and that card was linked elsewhere.`,
      remedy: `Pay without card_id${orLink}.`,
    };
  }
  const code = 'unsupported_account';
  if ('destination' in payee) {
    return { code, message: 'This payee’s provider is not set up here.', remedy: 'Tell the finance team.' };
  }
  const takesBankAccounts = providers.some(({ accepts }) =>
    accepts.accounts.some((kind) => kind !== 'destination'),
  );
  const remedy = takesBankAccounts
    ? `Give the payee’s ${'iban' in payee ? 'local account' : 'IBAN'}, if there is one.`
    : 'Choose a payee with a destination from list_payees.';
  return { code, message: 'No provider here pays to this kind of account.', remedy };
}

function objectionOf(provider: Adapter, { money, payee, reference }: Transfer): Objection | undefined {
  const { name, accepts } = provider;
  if (!accepts.currencies.includes(money.currency)) {
    const remedy = `Use one of: ${accepts.currencies.join(', ')}.`;
    return { code: 'unsupported_currency', message: `${name} does not send ${money.currency}.`, remedy };
  }
  if (reference && Array.from(reference).length > accepts.maxReferenceLength) {
    const message = `${name} takes a reference of at most ${accepts.maxReferenceLength} characters.`;
    return { code: 'reference_too_long', message, remedy: 'Shorten the reference.' };
  }
  return provider.objectTo?.({ money, payee });
}

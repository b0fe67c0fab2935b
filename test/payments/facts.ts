import type { Transfer, TransferTerms } from '../../src/authorizations/terms.ts';
import type { ReleaseFacts } from '../../src/payments/release-facts.ts';
import type { AccountPolicy } from '../../src/policy/policy.ts';
import { newId } from '../../src/values/ids.ts';

export const NOW = new Date('2027-03-10T12:00:00Z');
export const ACME = { name: 'Acme GmbH', iban: 'DE89370400440532013000' };
export const MAIN = { id: 'main', name: 'Main', time_zone: 'Europe/Berlin', iban: 'DE02120300000000202051' };
export const UNLISTED = {
  entry: undefined,
  namesake: undefined,
  accounts: [],
  movedHereAt: null,
  movedAwayAt: null,
};
export const LISTED = { ...UNLISTED, entry: { id: 'acme', payee: ACME } };

export function accountWith(changes: Partial<AccountPolicy> = {}) {
  return { source: MAIN, provider: 'relay', unlistedPayees: 'approve', ...changes } as AccountPolicy;
}

/** A payment of 10.00 EUR from the main account to a listed payee, due today, with nothing against it but no mandate. */
export function factsOf(changes: Partial<TransferTerms> = {}, state: Partial<Transfer> = {}): ReleaseFacts {
  const terms = {
    id: newId('auth'),
    kind: 'transfer',
    principal: { issuer: 'https://login.example', subject: 'alice' },
    client: 'bot',
    provider: 'relay',
    amount: '10.00',
    currency: 'EUR',
    payee: ACME,
    reference: null,
    external_id: 'INV-1',
    repeat_of: null,
    card: null,
    from_account: MAIN,
    execute_on: '2027-03-10',
    second_approval: false,
    ...changes,
  };
  const record = {
    id: terms.id,
    terms,
    principalId: 'alice',
    clientId: 'bot',
    repeatOf: null,
    byFile: false,
    createdAt: new Date('2027-03-01T12:00:00Z'),
    expiresAt: new Date('2027-03-12T00:00:00Z'),
    approvedAt: null,
    processingAt: null,
    ...state,
  } as Transfer;
  return {
    record,
    identities: ['alice'],
    isFrozen: false,
    hasLostASignature: false,
    listing: LISTED,
    related: [],
    fromCard: undefined,
    isSignedByPayer: true,
    isApproverFrozen: false,
    isOnStatement: false,
    isInVoidedFile: false,
    mandate: undefined,
  };
}

// Whether a payment may go, by the facts that the release has loaded. All of it is pure.
import type { Terms, Transfer } from '../authorizations/terms.ts';
import type { Signed } from '../passkeys/assertion.ts';
import { hasMovedAway } from '../payees/directory.ts';
import { isAllowedPayee } from '../policy/directory.ts';
import type { Funding, Mandate } from '../providers/contract.ts';
import { doubledBy } from '../requests/duplicates.ts';
import { accountObstacle, type Obstacle, type Setting } from './account-checks.ts';
import type { ReleaseFacts } from './release-facts.ts';
import type { TakeRoom } from './room.ts';

/** What lets a transfer go: the grant from the provider's page, or for a linked card the signature itself. */
export type Consent =
  | { source: 'grant'; token: string }
  | { source: 'card'; proof: Signed<Terms> }
  /** A company payment's is in the log: only signatures make a record `scheduled`. */
  | { source: 'account' };

export type Verdict = { kind: 'go'; authority: Funding | Mandate } | Obstacle;

/** In order, because a payment that goes takes its invoice and its room from those after it. */
export function* verdictsOn(
  setting: Setting,
  payments: ReleaseFacts[],
  consent: Consent,
  takeRoom: TakeRoom,
): Generator<[Transfer, Verdict]> {
  const going = new Set<string>();
  for (const facts of payments) {
    const verdict = verdictOn(setting, facts, consent, { takeRoom, going });
    if (verdict.kind === 'go') going.add(facts.record.id);
    yield [facts.record, verdict];
  }
}

function verdictOn(
  setting: Setting,
  facts: ReleaseFacts,
  consent: Consent,
  { takeRoom, going }: { takeRoom: TakeRoom; going: ReadonlySet<string> },
): Verdict {
  const { record, listing, mandate, fromCard } = facts;
  const { card, payee, from_account: from } = record.terms;
  if (facts.isFrozen) return { kind: 'stop', reason: 'frozen' };
  if (facts.hasLostASignature) return { kind: 'stop', reason: 'passkey_removed' };
  if (doubledBy(record, facts.related, going).length > 0)
    return { kind: 'stop', reason: 'invoice_already_paid' };
  if (hasMovedAway(listing, payee, record.createdAt))
    return { kind: 'stop', reason: 'payee_account_changed' };
  if (from)
    return (
      accountObstacle(setting, facts, from, takeRoom) ??
      (mandate ? { kind: 'go', authority: mandate } : { kind: 'unsigned' })
    );

  const funding = consent.source === 'grant' ? consent : fromCard;
  if (!funding || (card && !fromCard)) return { kind: 'stop', reason: 'card_unusable' };

  if (!isAllowedPayee(setting.policy, payee, listing)) return { kind: 'stop', reason: 'payee_not_allowed' };
  return { kind: 'go', authority: funding };
}

import type { Core } from '../authorizations/core.ts';
import { isOverdue, type StopReason } from '../authorizations/lifecycle.ts';
import type { Hold } from '../authorizations/status.ts';
import { isAllowedPayee, needsApprovalAsUnlisted } from '../policy/directory.ts';
import type { SourceAccount } from '../policy/policy.ts';
import { findAnyRail } from '../providers/choose.ts';
import { isSigned } from '../receipts/order.ts';
import { canonicalDigest } from '../values/digest.ts';
import type { ReleaseFacts } from './release-facts.ts';
import type { TakeRoom } from './room.ts';

/** `stop` ends the payment. `hold` keeps it for an operator, because the cause may be put right. */
export type Obstacle =
  { kind: 'stop'; reason: StopReason } | { kind: 'hold'; hold: Hold } | { kind: 'unsigned' };

export type Setting = Pick<Core, 'policy' | 'providers' | 'clock'>;

/** What the release asks of a company payment, which may have been signed months ago, besides what it asks of all. */
export function accountObstacle(
  { policy, providers, clock }: Setting,
  facts: ReleaseFacts,
  from: SourceAccount,
  takeRoom: TakeRoom,
): Obstacle | undefined {
  const { record, listing, isSignedByPayer, isApproverFrozen, mandate } = facts;
  const { payee, provider } = record.terms;
  if (!isSignedByPayer) return { kind: 'stop', reason: 'payer_removed' };

  const account = policy.accounts.get(from.id);
  if (
    account?.provider !== provider ||
    !isSameSource(account.source, from) ||
    !findAnyRail(providers, provider)
  )
    return { kind: 'hold', hold: 'account_changed' };
  if (
    !isAllowedPayee(policy, payee, listing, account) ||
    (!record.approvedAt && needsApprovalAsUnlisted(listing, account))
  )
    return { kind: 'stop', reason: 'payee_not_allowed' };
  if (isApproverFrozen) return { kind: 'hold', hold: 'approver_frozen' };
  if (facts.isInVoidedFile) return { kind: 'hold', hold: 'in_voided_file' };
  if (facts.isOnStatement) return { kind: 'hold', hold: 'booked_at_bank' };
  if (isOverdue(record, clock())) return { kind: 'hold', hold: 'overdue' };
  // Not every rail checks for itself. A row that was put here unsigned stays unsent, and is held once it is overdue.
  if (!mandate || !isSigned(mandate)) return { kind: 'unsigned' };
  return takeRoom(facts, account) ? undefined : { kind: 'hold', hold: 'over_limit' };
}

/** A new name or zone leaves it the same account. Another number or way to pay does not. */
function isSameSource(now: SourceAccount, signed: SourceAccount): boolean {
  const numberOf = ({ iban, account, provider_account, method }: SourceAccount): Buffer =>
    canonicalDigest({ iban, account, provider_account, method });
  return numberOf(now).equals(numberOf(signed));
}

import { REASON_MESSAGES, moneyWhileHeld } from '../../authorizations/messages.ts';
import { moneyBackOf } from '../../authorizations/money-back.ts';
import type { Hold, Status } from '../../authorizations/status.ts';
import type { Authorization } from '../../authorizations/tables.ts';
import { badgeOf, type Badge, type Badged } from '../../pages/badge.ts';
import type { Answer } from '../../payments/reconcile.ts';
import type { Relation } from '../../requests/duplicates.ts';
import { displayDay } from '../../values/calendar-date.ts';
import { counted } from '../../values/counted.ts';
import { displayMoney } from '../../values/money.ts';

export const STATUS_LABELS: Record<Status, string> = {
  pending: 'Pending',
  awaiting_approval: 'Awaiting approval',
  scheduled: 'Scheduled',
  at_provider: 'At provider',
  processing: 'Processing',
  active: 'Active',
  completed: 'Completed',
  declined: 'Declined',
  cancelled: 'Cancelled',
  expired: 'Expired',
  rejected: 'Rejected',
  failed: 'Failed',
  closed: 'Closed',
};

export const HOLD_LABELS: Record<Hold, string> = {
  overdue: 'Missed its day',
  over_limit: 'Over a limit',
  account_changed: 'Account changed',
  approver_frozen: 'Approver frozen',
  booked_at_bank: 'Already booked',
  in_voided_file: 'In a voided file',
};

/** What an operator should see to before sending it. */
export const HOLD_ADVICE: Record<Hold, string> = {
  in_voided_file: 'It can go five days after its day in that file. Import the statements up to then first.',
  booked_at_bank: 'Somebody has paid it another way. Cancel it.',
  overdue: 'Before you send it, check that it was not paid another way.',
  over_limit: 'Send it on a day that has room, or once the limit in the policy is raised.',
  account_changed:
    'It can go only once the policy has the account with the number and provider that were signed.',
  approver_frozen: 'It can go once that freeze is lifted. Otherwise cancel it, and have it requested again.',
};

export const ANSWER_MESSAGES: Record<Answer, string> = {
  settled: 'The provider answered that it has settled this payment',
  rejected: 'The provider answered that it has rejected this payment',
  accepted: 'The provider answered that it has accepted this payment and not settled it yet',
  not_found: 'The provider answered that it has no such payment',
  unanswered: 'The provider did not answer',
};

export const RELATION_LABELS: Record<Relation, string> = {
  same_invoice: 'The same invoice',
  other_account: 'The same invoice, to another account',
  similar_number: 'Perhaps the same invoice',
  other_instalment: 'Another instalment of this invoice',
  same_repeat: 'A repeat of the same payment',
  same_amount: 'The same amount and account',
};

/** Two states that call for something else than their status suggests get a badge of their own. */
export function consoleBadgeOf(record: Badged & Pick<Authorization, 'flaggedAt' | 'approvedAt'>): Badge {
  if (record.status === 'processing' && record.flaggedAt) return { label: 'Flagged', tone: 'danger' };
  if (record.status === 'pending' && record.approvedAt)
    return { label: 'Approved, not paid yet', tone: 'warning' };
  return badgeOf(record, STATUS_LABELS);
}

/** Where a record stands, and whether money moved. */
export function standingInWords(record: Authorization, linesBookedLate: number): string {
  const { status, reason, approvedAt, statement, heldFor, executeOn } = record;
  const back = moneyBackOf(record);
  if (record.isBookedLate) return 'It ended as unpaid, and the bank booked it all the same. Money moved.';
  if (linesBookedLate > 0)
    return `The bank booked ${counted(linesBookedLate, 'payment')} of this run that had ended as unpaid. Money moved.`;
  if (back?.extent === 'returned')
    return 'The payment was returned in full. The payee is unpaid, and the invoice can be requested again.';
  if (back)
    return `The payment was made, and ${displayMoney(back.money)} came back. The invoice still counts as paid.`;
  if (reason === 'settled_as_not_paid' || reason === 'file_voided')
    return `${REASON_MESSAGES[reason]}. That is the operators’ finding, not the provider’s.`;
  if (status === 'closed') return 'Each of its payments has ended.';
  if (status === 'active') return 'It is signed, and each of its payments goes on its own.';
  if (reason) return `${REASON_MESSAGES[reason]}.${status === 'completed' ? '' : ' No money moved.'}`;
  if (status === 'processing' && record.fileId)
    return 'It is in a payment file, and no statement shows it yet. Money may have moved.';
  if (status === 'processing') {
    return statement
      ? 'The provider has accepted the payment and not settled it yet.'
      : 'The outcome is unknown, so money may have moved.';
  }
  if (heldFor)
    return `It stays ${heldFor === 'booked_at_bank' ? 'held' : 'unpaid'} until an operator sends or cancels it. ${moneyWhileHeld(heldFor)}`;
  if (status === 'scheduled' && record.byFile) return 'It waits for a payment file. No money has moved.';
  if (status === 'scheduled')
    return `It will be paid ${executeOn ? `on ${displayDay(executeOn)}` : 'at once'}. No money has moved.`;
  if (status === 'awaiting_approval')
    return 'The person has signed, and an approver must decide. No money has moved.';
  if (status === 'at_provider') return 'The person has signed and is at the provider. No money has moved.';
  return approvedAt
    ? 'Approved, and waiting for the person to sign again. No money has moved.'
    : 'Waiting for the person to sign. No money has moved.';
}

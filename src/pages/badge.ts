import { moneyBackOf, type MoneyBack } from '../authorizations/money-back.ts';
import type { Status } from '../authorizations/status.ts';
import type { Authorization } from '../authorizations/tables.ts';
import type { Outcome } from './outcome.ts';

const STATUS_LABELS: Record<Status, string> = {
  pending: 'Waiting for you',
  awaiting_approval: 'Waiting for approval',
  scheduled: 'Scheduled',
  at_provider: 'At the provider',
  processing: 'Processing',
  active: 'Signed',
  completed: 'Paid',
  declined: 'Declined',
  cancelled: 'Cancelled',
  expired: 'Expired',
  rejected: 'Stopped',
  failed: 'Failed',
  closed: 'Closed',
};

const MONEY_BACK_LABELS: Record<MoneyBack['extent'], string> = {
  returned: 'Returned',
  all: 'Paid back',
  part: 'Partly paid back',
};

export interface Badge {
  label: string;
  /** A class of the style sheet. */
  tone: Status | Outcome['tone'];
}

/** The status in a word or two. `labels` has those for the reader, and money that came back overrides them. */
export function badgeOf(record: Authorization, labels: Record<Status, string>): Badge {
  if (record.isBookedLate) return { label: 'Paid after all', tone: 'danger' };
  if (record.heldFor) return { label: 'Held', tone: 'danger' };
  const back = moneyBackOf(record);
  if (!back) return { label: labels[record.status], tone: record.status };
  return { label: MONEY_BACK_LABELS[back.extent], tone: back.extent === 'returned' ? 'danger' : 'warning' };
}

export function personBadgeOf(record: Authorization): Badge {
  if (record.reason === 'card_linked') return { label: 'Linked', tone: 'completed' };
  if (record.status === 'pending' && record.approvedAt)
    return { label: 'Approved: confirm to pay', tone: 'pending' };
  if (record.reason === 'dropped_by_person') return { label: 'Dropped', tone: 'declined' };
  return badgeOf(record, STATUS_LABELS);
}

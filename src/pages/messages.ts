import { MAX_FAILED_ASSERTIONS, waitsForLater } from '../authorizations/lifecycle.ts';
import { HOLD_MESSAGES, moneyWhileHeld } from '../authorizations/messages.ts';
import { moneyBackOf, type Amounts, type MoneyBack } from '../authorizations/money-back.ts';
import type { Reason, Status } from '../authorizations/status.ts';
import type { Authorization } from '../authorizations/tables.ts';
import type { Warning } from '../consent/warnings.ts';
import { displayDay } from '../values/calendar-date.ts';
import { displayMoney } from '../values/money.ts';

export interface Outcome {
  tone: 'success' | 'neutral' | 'warning' | 'danger';
  title: string;
  lines: string[];
}

export const WARNING_MESSAGES: Record<Warning, string> = {
  invoice_already_paid:
    'This invoice has been paid by another request, so this one will be stopped. Decline it.',
  invoice_has_other_account:
    'Another payment on this invoice is to a different account. That is how invoice fraud looks. Check the account with the payee, by a channel that you already trust.',
  further_instalment: 'This is one of several payments on one invoice. Check that this amount is still owed.',
  known_name_new_account:
    'This name is known here, but with a different account. Check the account with the payee, by a channel that you already trust.',
  name_no_match:
    'The bank says that this account is held under another name. Check the account with the payee, by a channel that you already trust.',
  name_close_match:
    'The bank says that this account is held under a similar name, but not this one. Check that it is the same payee.',
  former_account:
    'The payee directory has replaced this account with another. An old invoice may still show it. Check it with your finance team.',
  changed_account:
    'This payee’s account was changed in the directory, and this is the first payment to the new one. Check that you expected the change.',
  new_payee: 'This payee is new: the account is not in the directory, and has never been paid.',
  unusual_amount: 'This is more than three times what this payee is usually paid.',
  look_alike_name:
    'This name mixes letters from different alphabets that look alike. It may imitate another payee.',
  repeats_a_payment:
    'This repeats a payment that you have already made, of the same amount to the same account.',
  similar_payment:
    'Another request for this amount to this account is open, or was paid in the last day. Check that this is a different invoice.',
  stranger_visit:
    'Someone signed in to another account opened this link. They saw nothing and could do nothing.',
};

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

const START_AGAIN = 'To go ahead after all, ask your agent to request it again.';
const ANOTHER_CARD = 'To use another card, ask your agent to request it again.';

/** For each ending without a payment or a card: what happened, and what to do if not to start again. */
const STOPPED: Record<
  Exclude<Reason, 'paid' | 'settled_as_paid' | 'card_linked' | 'all_lines_ended'>,
  [title: string, cause: string, next?: string]
> = {
  declined_by_person: ['You declined', 'Your agent can now see this.', 'You can close this page.'],
  dropped_by_person: ['Dropped from its run', 'Nothing that you dropped will be paid.'],
  declined_in_client: [
    'Declined in your agent',
    'The prompt to open this page was declined in your agent’s app.',
  ],
  denied_at_provider: ['Denied at the provider', 'The request was denied on the provider’s page.'],
  cancelled_by_agent: ['Cancelled', 'Your agent withdrew this request.'],
  cancelled_by_person: ['You cancelled this payment', 'Your agent can now see this.'],
  cancelled_by_operator: [
    'Cancelled',
    'Your finance team cancelled this payment.',
    'Ask them if you have questions.',
  ],
  card_unlinked: ['Cancelled', 'The card that was to pay for this was unlinked.'],
  account_recovered: ['Cancelled', 'Your account was recovered, which cancels everything that was waiting.'],
  identity_link_changed: [
    'Cancelled',
    'Your identity link changed, which cancels everything that was waiting.',
  ],
  timed_out: ['This request has expired', 'It was not finished in time.'],
  returned_in_other_browser: [
    'Stopped for your safety',
    'The provider’s page was finished in a different browser or sign-in from the one that confirmed.',
    'Ask your agent to request it again, and finish it in one browser.',
  ],
  too_many_failed_assertions: [
    'Stopped for your safety',
    `A passkey could not be verified ${MAX_FAILED_ASSERTIONS} times.`,
  ],
  foreign_return: [
    'Stopped for your safety',
    'The answer that came back was not from the expected provider.',
  ],
  grant_mismatch: [
    'Stopped for your safety',
    'The provider granted something other than what you signed, so we gave it back.',
  ],
  payee_not_allowed: [
    'This payee is not allowed',
    'The payee is no longer in the directory.',
    'Ask your finance team.',
  ],
  payee_account_changed: [
    'The payee’s account has changed',
    'Your finance team changed it in the directory, which stops payments to the old one.',
    'To pay the new account, ask your agent to request it again.',
  ],
  invoice_already_paid: [
    'This invoice was already paid',
    'Another request paid it first, so this one was stopped.',
    'Your finance team can see that payment.',
  ],
  rejected_by_approver: [
    'Not approved',
    'The second approver rejected this payment.',
    'Ask your finance team if you have questions.',
  ],
  passkey_removed: [
    'Stopped for your safety',
    'A passkey that signed or approved this request has been removed.',
  ],
  payer_removed: [
    'Stopped',
    'You are no longer a payer of the account that was to pay this.',
    'Ask your finance team who pays it now.',
  ],
  frozen: [
    'Stopped by a freeze',
    'Your finance team froze these requests, or you blocked this agent.',
    'Look at your account, or ask your finance team.',
  ],
  file_voided: ['The payment was not made', 'Your finance team voided the payment file that held it.'],
  settled_as_not_paid: ['The payment was not made', 'Your finance team checked with the provider.'],
  card_unusable: [
    'The card can’t be used',
    'It has expired, or we can no longer charge it.',
    'Ask your agent to pay another way.',
  ],
  card_declined: [
    'The card was declined',
    'It was not accepted for this request.',
    'The bank that issued it can tell you more. To try another card, ask your agent to request it again.',
  ],
  card_expired: ['The card was declined', 'It has expired.', ANOTHER_CARD],
  card_details_wrong: [
    'The card was declined',
    'Its number, expiry date, security code or postal code was wrong.',
  ],
  card_not_authenticated: [
    'The card was not verified',
    'Your bank’s check (3-D Secure) failed or was not finished.',
  ],
  amount_not_accepted: [
    'The payment was not made',
    'The amount is too small or too large for the provider.',
    'Ask your agent to pay another way.',
  ],
  provider_error: ['The provider had a problem', 'It could not finish the request.'],
  return_interrupted: [
    'This was interrupted',
    'Something failed on our side as you came back from the provider.',
  ],
  payment_not_taken: ['The payment was not made', 'The provider turned the request away.'],
  insufficient_funds: ['The payment was not made', 'There was not enough money in the account.'],
  payee_changed_at_bank: [
    'The payment was not made',
    'The bank’s own record of the payee differs from what you signed. The finance team has been told.',
  ],
  payee_account_invalid: [
    'The payment was not made',
    'The payee’s account is closed, does not exist or can’t receive this payment.',
    'Check the account with the payee.',
  ],
  provider_rejected: ['The payment was not made', 'The provider rejected it.', 'Your bank can tell you why.'],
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

export type Badged = Amounts & Pick<Authorization, 'status' | 'heldFor' | 'isBookedLate'>;

/** The status in a word or two. `labels` has those for the reader, and money that came back overrides them. */
export function badgeOf(record: Badged, labels: Record<Status, string>): Badge {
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

function moneyBackMessage({ extent, money }: MoneyBack): Outcome {
  if (extent === 'returned') {
    const lines = [
      `The payment was sent, and ${displayMoney(money)} came back. The payee has not been paid.`,
      'Check the account with the payee. Your agent can then request this invoice again.',
    ];
    return { tone: 'danger', title: 'This payment was returned', lines };
  }
  const lines = [
    `The payment was made, and ${displayMoney(money)} has since come back.`,
    'Its invoice still counts as paid. Ask your finance team if you did not expect this.',
  ];
  return {
    tone: 'warning',
    title: extent === 'all' ? 'This payment was paid back' : 'Part of this payment came back',
    lines,
  };
}

export function outcomeMessage(record: Authorization): Outcome {
  const { status, reason, terms, statement } = record;
  const back = moneyBackOf(record);
  if (back) return moneyBackMessage(back);
  if (record.isBookedLate) {
    const lines = [
      'This payment ended as unpaid, but the bank’s statement shows it. Money moved.',
      'Don’t request it again. Your finance team has been told.',
    ];
    return { tone: 'danger', title: 'The bank paid this after all', lines };
  }
  const done = 'Your agent can now see this.';
  if (reason === 'paid' || reason === 'settled_as_paid')
    return { tone: 'success', title: 'Payment sent', lines: [done] };
  if (reason === 'card_linked') {
    return {
      tone: 'success',
      title: 'Card linked',
      lines: ['No money moved. Each payment will need your passkey.', done],
    };
  }
  if (status === 'pending')
    return {
      tone: 'neutral',
      title: 'Waiting in a payment run',
      lines: ['You confirm it with the rest of its run. No money has moved.'],
    };
  if (status === 'awaiting_approval') {
    const lines = [
      `You have signed. This ${record.isRun || record.runId ? 'run' : 'payment'} needs a second person’s approval, and no money has moved.`,
      record.sourceAccountId
        ? 'Once it is approved, it needs nothing more from you.'
        : 'Once it is approved, come back to this page and confirm again. It also waits in your account.',
    ];
    return { tone: 'neutral', title: 'Waiting for approval', lines };
  }
  if (record.heldFor) {
    const lines = [
      `${HOLD_MESSAGES[record.heldFor]}. ${moneyWhileHeld(record.heldFor)}`,
      'Your finance team can still send it. If it should not be paid, cancel it.',
    ];
    return { tone: 'warning', title: 'This payment is held', lines };
  }
  if (record.byFile && status === 'scheduled') {
    const lines = [
      'It waits for your finance team’s next payment file. No money has moved, and you can cancel it until then.',
    ];
    return { tone: 'success', title: 'Payment scheduled', lines };
  }
  if (record.byFile && status === 'processing') {
    const lines = [
      'It is in a payment file for the bank, so money may already have moved.',
      'Don’t start it again. It shows as paid once a statement has it.',
    ];
    return { tone: 'neutral', title: 'In a payment file', lines };
  }
  if (waitsForLater(record) && record.executeOn) {
    const lines = [
      `It goes by itself on ${displayDay(record.executeOn)}. No money has moved, and you can cancel it until that day begins.`,
    ];
    return { tone: 'success', title: 'Payment scheduled', lines };
  }
  if (reason === null && terms.kind === 'card_link') {
    return {
      tone: 'warning',
      title: 'In progress',
      lines: ['We don’t have the provider’s answer yet. This page updates by itself.'],
    };
  }
  if (reason === null) {
    const lines = [
      statement
        ? 'The provider has accepted the payment and has not settled it yet.'
        : 'We don’t have the provider’s answer yet, so money may already have moved.',
      'Don’t start it again. We keep asking the provider, and this page updates by itself.',
    ];
    return { tone: 'warning', title: 'In progress', lines };
  }

  if (reason === 'all_lines_ended') return { tone: 'neutral', title: 'This run has ended', lines: [] };

  const [title, cause, next = START_AGAIN] = STOPPED[reason];
  const effect = terms.kind === 'card_link' ? 'No card was linked and no money moved.' : 'No money moved.';
  const tone = status === 'rejected' || status === 'failed' ? 'danger' : 'neutral';
  return { tone, title, lines: [`${cause} ${effect}`, next] };
}

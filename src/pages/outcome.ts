import { MAX_FAILED_ASSERTIONS, waitsForLater } from '../authorizations/lifecycle.ts';
import { HOLD_MESSAGES, moneyWhileHeld, moneyOnceUnpaid } from '../authorizations/messages.ts';
import { moneyBackOf, type MoneyBack } from '../authorizations/money-back.ts';
import type { Reason } from '../authorizations/status.ts';
import type { Authorization } from '../authorizations/tables.ts';
import { displayDay } from '../values/calendar-date.ts';
import { displayMoney } from '../values/money.ts';

export interface Outcome {
  tone: 'success' | 'neutral' | 'warning' | 'danger';
  title: string;
  lines: string[];
}

const START_AGAIN = 'To go ahead after all, ask your agent to request it again.';
const AGENT_KNOWS = 'Your agent can now see this.';

/** For each ending without a payment or a card: what happened, and what to do if not to start again. */
const STOPPED: Record<
  Exclude<Reason, 'paid' | 'settled_as_paid' | 'card_linked' | 'all_lines_ended'>,
  [title: string, cause: string, next?: string]
> = {
  declined_by_person: ['You declined', AGENT_KNOWS, 'You can close this page.'],
  dropped_by_person: ['Dropped from its run', 'Nothing that you dropped will be paid.'],
  declined_in_client: [
    'Declined in your agent',
    'The prompt to open this page was declined in your agent’s app.',
  ],
  denied_at_provider: ['Denied at the provider', 'The request was denied on the provider’s page.'],
  cancelled_by_agent: ['Cancelled', 'Your agent withdrew this request.'],
  cancelled_by_person: ['You cancelled this payment', AGENT_KNOWS],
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
  card_expired: [
    'The card was declined',
    'It has expired.',
    'To use another card, ask your agent to request it again.',
  ],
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

/** Where a record stands, for the person who asked: what happened, whether money moved, and what to do next. */
export function outcomeMessage(record: Authorization): Outcome {
  const { status, reason, terms } = record;
  const back = moneyBackOf(record);
  if (back) return moneyBackMessage(back);
  if (record.isBookedLate)
    return say(
      'danger',
      'The bank paid this after all',
      'This payment ended as unpaid, but the bank’s statement shows it. Money moved.',
      'Don’t request it again. Your finance team has been told.',
    );
  if (reason === null) return openMessage(record);
  if (reason === 'paid' || reason === 'settled_as_paid') return say('success', 'Payment sent', AGENT_KNOWS);
  if (reason === 'card_linked')
    return say('success', 'Card linked', 'No money moved. Each payment will need your passkey.', AGENT_KNOWS);
  if (reason === 'all_lines_ended') return say('neutral', 'This run has ended');

  const [title, cause, next = START_AGAIN] = STOPPED[reason];
  const effect =
    terms.kind === 'card_link' ? 'No card was linked and no money moved.' : moneyOnceUnpaid(reason);
  return say(
    status === 'rejected' || status === 'failed' ? 'danger' : 'neutral',
    title,
    `${cause} ${effect}`,
    next,
  );
}

function openMessage(record: Authorization): Outcome {
  const { status, heldFor, byFile, executeOn } = record;
  if (status === 'pending')
    return say(
      'neutral',
      'Waiting in a payment run',
      'You confirm it with the rest of its run. No money has moved.',
    );
  if (status === 'awaiting_approval')
    return say(
      'neutral',
      'Waiting for approval',
      `You have signed. This ${record.isRun || record.runId ? 'run' : 'payment'} needs a second person’s approval, and no money has moved.`,
      record.sourceAccountId
        ? 'Once it is approved, it needs nothing more from you.'
        : 'Once it is approved, come back to this page and confirm again. It also waits in your account.',
    );
  if (heldFor)
    return say(
      'warning',
      'This payment is held',
      `${HOLD_MESSAGES[heldFor]}. ${moneyWhileHeld(heldFor)}`,
      'Your finance team can still send it. If it should not be paid, cancel it.',
    );
  if (byFile && status === 'scheduled')
    return say(
      'success',
      'Payment scheduled',
      'It waits for your finance team to put it in a payment file. No money has moved, and you can cancel it until then.',
    );
  if (byFile && status === 'processing')
    return say(
      'neutral',
      'In a payment file',
      'It is in a payment file for the bank, so money may already have moved.',
      'Don’t start it again. It shows as paid once a statement has it.',
    );
  if (waitsForLater(record) && executeOn)
    return say(
      'success',
      'Payment scheduled',
      `It goes by itself on ${displayDay(executeOn)}. No money has moved, and you can cancel it until that day begins.`,
    );
  if (record.terms.kind === 'card_link')
    return say(
      'warning',
      'In progress',
      'We don’t have the provider’s answer yet. This page updates by itself.',
    );
  return say(
    'warning',
    'In progress',
    record.statement
      ? 'The provider has accepted the payment and has not settled it yet.'
      : 'We don’t have the provider’s answer yet, so money may already have moved.',
    'Don’t start it again. We keep asking the provider, and this page updates by itself.',
  );
}

function moneyBackMessage({ extent, money }: MoneyBack): Outcome {
  if (extent === 'returned')
    return say(
      'danger',
      'This payment was returned',
      `The payment was sent, and ${displayMoney(money)} came back. The payee has not been paid.`,
      'Check the account with the payee. Your agent can then request this invoice again.',
    );
  return say(
    'warning',
    extent === 'all' ? 'This payment was paid back' : 'Part of this payment came back',
    `The payment was made, and ${displayMoney(money)} has since come back.`,
    'Its invoice still counts as paid. Ask your finance team if you did not expect this.',
  );
}

function say(tone: Outcome['tone'], title: string, ...lines: string[]): Outcome {
  return { tone, title, lines };
}

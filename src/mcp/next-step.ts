import { waitsForLater } from '../authorizations/lifecycle.ts';
import { HOLD_MESSAGES, moneyWhileHeld, moneyOnceUnpaid } from '../authorizations/messages.ts';
import { moneyBackOf, type MoneyBack } from '../authorizations/money-back.ts';
import { isFinal, type FinalStatus, type Reason, type Status } from '../authorizations/status.ts';
import type { Authorization } from '../authorizations/tables.ts';
import { decimalAmount } from '../values/money.ts';

const WAIT = 'Call get_authorization with this id and wait_seconds: 30 until the status is final.';
const ONLY_IF_ASKED = 'Do not request it again unless the user asks you to.';
const MAY_ASK_AGAIN =
  'Tell the user. Only if they still want it, make a new request, without this one’s idempotency_key.';

const WHILE_OPEN: Record<Exclude<Status, FinalStatus>, string> = {
  pending:
    'No money has moved. Show the user confirm_url, whole, so that they can confirm with their ' +
    `passkey; never open it yourself. ${WAIT} Do not request it again.`,
  awaiting_approval:
    'No money has moved. A second approver must sign, and then the user signs again at the same link. ' +
    'That can take days: tell the user, and look later with get_authorization. Do not request it again.',
  scheduled:
    'It is signed, and no money has moved. It goes by itself on execute_on, and cancel_authorization can stop it ' +
    'until then. Tell the user that it is scheduled, not paid. Do not request it again.',
  active: 'It is signed. list_authorizations with run_id gives each line.',
  at_provider: `The user has signed and is finishing at the provider. ${WAIT} Do not request it again.`,
  processing:
    'The outcome is not known yet, and it may already have gone through. Do not start again, and do ' +
    `not report it as done or as failed. ${WAIT}`,
};

const ONCE_ENDED: Record<Reason, string> = {
  paid: 'The payment was made. Tell the user. Do not request it again.',
  settled_as_paid:
    'The finance team confirmed that the payment was made. Tell the user. Do not request it again.',
  card_linked: 'The card was linked. While list_cards shows it, pass its id to request_transfer as card_id.',

  declined_by_person: `The user declined. ${ONLY_IF_ASKED}`,
  dropped_by_person: `The user dropped it from its run. ${ONLY_IF_ASKED}`,
  declined_in_client:
    'The prompt to open the link was declined, by the user or by their client. If the user still wants ' +
    'it, request it again with wait: false and no earlier idempotency_key, and show them the link.',
  denied_at_provider: `The user said no on the provider’s page. ${ONLY_IF_ASKED}`,

  cancelled_by_agent: `An agent cancelled it. ${ONLY_IF_ASKED}`,
  cancelled_by_person: `The user cancelled it. ${ONLY_IF_ASKED}`,
  cancelled_by_operator: `The finance team cancelled it. Tell the user. ${ONLY_IF_ASKED}`,
  card_unlinked: `Its card was unlinked first. ${MAY_ASK_AGAIN}`,
  account_recovered: `The user’s account was recovered, which cancels what was waiting. ${MAY_ASK_AGAIN}`,
  identity_link_changed: `The user’s identity link changed, which cancels what was waiting. ${MAY_ASK_AGAIN}`,

  timed_out: `It was not finished in time. ${MAY_ASK_AGAIN}`,

  returned_in_other_browser:
    'The return from the provider came in another browser or sign-in than the one that confirmed. ' +
    `It has to start and finish in one browser. ${MAY_ASK_AGAIN}`,
  too_many_failed_assertions: `The passkey check failed too often. Tell the user. ${ONLY_IF_ASKED}`,
  foreign_return: `The answer did not come from the expected provider. Tell the user. ${ONLY_IF_ASKED}`,
  grant_mismatch: `The provider granted something other than what was signed. Tell the user. ${ONLY_IF_ASKED}`,
  payee_not_allowed:
    'The policy no longer allows this payee. Tell the user; list_payees shows who can be paid.',
  payee_account_changed: `The finance team changed the payee’s account. list_payees has the new one. ${MAY_ASK_AGAIN}`,
  invoice_already_paid:
    'Another payment of this invoice was made first. Tell the user, and do not request it again.',
  rejected_by_approver: `The second approver rejected it. The user can read why on its page. ${ONLY_IF_ASKED}`,
  passkey_removed: `A passkey that signed or approved it was removed. ${MAY_ASK_AGAIN}`,
  payer_removed: 'The user may no longer pay from that account. Tell them, and do not request it again.',
  frozen: 'Requests from this user or agent are frozen. Tell the user, and do not request it again.',

  card_unusable: 'The card can no longer be used. Tell the user; list_cards shows the others.',
  card_declined: `The card was declined. Its bank can tell the user why. ${MAY_ASK_AGAIN}`,
  card_expired: `The card has expired, so it takes another. ${MAY_ASK_AGAIN}`,
  card_details_wrong: `The card’s details were mistyped. Never ask the user for them. ${MAY_ASK_AGAIN}`,
  card_not_authenticated: `The card’s 3-D Secure check failed or was not finished. ${MAY_ASK_AGAIN}`,
  amount_not_accepted: `The amount is too small or too large for the provider. Tell the user. ${ONLY_IF_ASKED}`,
  provider_error: `The provider could not go on. ${MAY_ASK_AGAIN}`,
  return_interrupted: `The return from the provider was interrupted. ${MAY_ASK_AGAIN}`,
  payment_not_taken: `The provider did not take the payment. ${MAY_ASK_AGAIN}`,
  insufficient_funds: `The account has too little money in it. Tell the user. ${ONLY_IF_ASKED}`,
  payee_account_invalid:
    'The provider refused the payee’s account. Ask the user to check it with the payee; never guess at it.',
  payee_changed_at_bank: `The bank’s own record of the payee differs from the signed terms, so nothing was paid. Tell the user to ask the finance team. ${ONLY_IF_ASKED}`,
  file_voided: `The finance team voided its payment file. ${MAY_ASK_AGAIN}`,
  settled_as_not_paid: `The finance team confirmed that it was not paid. ${MAY_ASK_AGAIN}`,
  provider_rejected: `The provider refused it. Tell the user. ${ONLY_IF_ASKED}`,
  all_lines_ended: 'list_authorizations with run_id gives each line.',
};

const BEFORE_APPROVAL =
  'This payment needs a second approval: the user signs, an approver signs, and the user signs again.';
const AFTER_APPROVAL = 'The second approver has signed, and the user must now sign again.';
const LOOK_LATER =
  'That can take days. Do not start again: tell the user, and look later with get_authorization.';

export function nextStep(record: Authorization): string {
  const { status, reason, terms, needsApproval, approvedAt, statement, flaggedAt } = record;
  const fromAccount = nextStepFromAccount(record);
  if (fromAccount) return fromAccount;
  if (status === 'pending' && needsApproval) {
    return `${approvedAt ? AFTER_APPROVAL : BEFORE_APPROVAL} ${WHILE_OPEN.pending}`;
  }
  // An approved record outlives a visit to the provider by days.
  if (status === 'at_provider' && approvedAt) {
    return `${WHILE_OPEN.at_provider} If they left the provider’s page, show them confirm_url again.`;
  }
  if (status === 'processing' && flaggedAt) {
    return `It may have gone through, and the finance team is finding out. ${LOOK_LATER}`;
  }
  if (status === 'processing' && statement) {
    return `The provider has accepted the payment and has not settled it yet. ${LOOK_LATER}`;
  }
  if (!isFinal(status)) return WHILE_OPEN[status];
  if (!reason) throw new Error('A final record has a reason');
  const back = moneyBackOf(record);
  if (back) return afterMoneyCameBack(back);
  if (status === 'completed') return ONCE_ENDED[reason];
  const nothing =
    terms.kind === 'card_link' ? 'No money moved, and no card was linked.' : moneyOnceUnpaid(reason);
  return `${nothing} ${ONCE_ENDED[reason]}`;
}

/** Where a company payment differs: its payer signs once, and it may wait for days. */
function nextStepFromAccount(record: Authorization): string | undefined {
  const { sourceAccountId, status, terms, heldFor } = record;
  if (!sourceAccountId) return undefined;
  if (record.isBookedLate)
    return 'It ended as unpaid, but the bank’s statement shows that it was paid after all. Tell the user. Do not request it again.';
  if (record.byFile && status === 'scheduled' && !heldFor)
    return 'It is signed, and no money has moved. It waits for the finance team to put it in a payment file, and cancel_authorization can stop it until then. Tell the user that it is scheduled, not paid. Do not request it again.';
  if (record.byFile && status === 'processing')
    return `It is in a payment file for the bank, and may have gone through. A statement will tell. ${LOOK_LATER}`;
  if (status === 'pending') {
    const approval =
      'second_approval' in terms && terms.second_approval
        ? 'After the user, a second approver must sign. '
        : '';
    return (
      'No money has moved. Show the user confirm_url, whole, so that they can confirm with their passkey; never open ' +
      `it yourself. ${approval}If they are here, call get_authorization with wait_seconds: 30. If not, it waits until expires_at. Do not request it again.`
    );
  }
  if (status === 'awaiting_approval')
    return `No money has moved. The user has signed, and it goes once a second approver has. ${LOOK_LATER}`;
  if (heldFor)
    return `${moneyWhileHeld(heldFor)} ${HOLD_MESSAGES[heldFor]}. The finance team must send or cancel it. ${LOOK_LATER}`;
  return status === 'scheduled' && !waitsForLater(record)
    ? `It is signed, and about to be sent. ${WAIT} Do not request it again.`
    : undefined;
}

function afterMoneyCameBack({ extent, money }: MoneyBack): string {
  if (extent === 'returned') {
    return (
      'The payment was sent, but it was returned in full, so the payee has not been paid. Ask the user to check the ' +
      'account with the payee. Only if they still want it, make a new request with the same external_id, and ' +
      'without this one’s idempotency_key.'
    );
  }
  return (
    `The payment was made, and ${decimalAmount(money)} ${money.currency} has since come back. Tell the user. Its ` +
    'invoice stays taken: only if they want a further payment on it, keep external_id and add the next instalment.'
  );
}

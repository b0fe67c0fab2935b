import type { Hold, Reason } from './status.ts';

/** In the third person, for operators and for mail. */
export const REASON_MESSAGES: Record<Reason, string> = {
  paid: 'The provider settled the payment',
  card_linked: 'The card was linked',
  settled_as_paid: 'Settled by hand as paid',
  declined_by_person: 'The person declined',
  dropped_by_person: 'The payer dropped it from its run',
  declined_in_client: 'Declined in the agent’s app',
  denied_at_provider: 'Denied on the provider’s page',
  cancelled_by_agent: 'The agent withdrew it',
  cancelled_by_person: 'The payer cancelled it',
  cancelled_by_operator: 'An operator cancelled it',
  card_unlinked: 'Cancelled because its card was unlinked',
  account_recovered: 'Cancelled by an account recovery',
  identity_link_changed: 'Cancelled because an identity link changed',
  timed_out: 'Expired before it was finished',
  returned_in_other_browser: 'The provider’s page was finished in another browser or sign-in',
  too_many_failed_assertions: 'Stopped after too many failed passkey checks',
  foreign_return: 'The answer came from another provider than expected',
  grant_mismatch: 'The provider granted something other than what was signed',
  payee_not_allowed: 'The payee is no longer in the directory',
  payee_account_changed: 'The payee’s account was changed in the directory',
  invoice_already_paid: 'Stopped because another request had paid the invoice',
  rejected_by_approver: 'An approver rejected it',
  passkey_removed: 'A passkey that signed or approved it was removed',
  payer_removed: 'Its payer may no longer pay from this account',
  frozen: 'Stopped by a freeze or a block',
  card_unusable: 'The card could not be used',
  provider_error: 'The provider could not finish the request',
  return_interrupted: 'Interrupted on the return from the provider',
  payment_not_taken: 'The provider turned the payment away',
  insufficient_funds: 'The provider rejected it for insufficient funds',
  payee_account_invalid: 'The payee’s account is closed, does not exist or can’t receive this payment',
  payee_changed_at_bank: 'The bank’s own record of the payee differs from what was signed',
  provider_rejected: 'The provider rejected it',
  file_voided: 'Two operators voided its payment file',
  settled_as_not_paid: 'Settled by hand as not paid',
  card_declined: 'The card was declined',
  card_expired: 'The card has expired',
  card_details_wrong: 'The card’s details were wrong',
  card_not_authenticated: 'The card’s bank did not authenticate the payment',
  amount_not_accepted: 'The provider does not take this amount',
  all_lines_ended: 'Each of its payments has ended',
};

export const HOLD_MESSAGES: Record<Hold, string> = {
  overdue:
    'Countersign could not send it on its day or the next, and sends nothing later than that by itself',
  over_limit: 'Sending it would pass a budget or a limit of the account, the payer or their agent',
  approver_frozen: 'The operator who approved it has been frozen since',
  in_voided_file: 'Its invoice is also in a voided payment file, which the bank turns out to have',
  booked_at_bank: 'A bank statement already shows a debit under this payment’s id',
  account_changed: 'The account is no longer set up as it was when this was signed',
};

/** Whether money has moved under a held payment. */
export function moneyWhileHeld(hold: Hold): string {
  return hold === 'booked_at_bank' ? 'Money may have moved.' : 'No money has moved.';
}

/** For a record that ended as unpaid. Where operators ended it, the bank has not said so. */
export function moneyOnceUnpaid(reason: Reason): string {
  return reason === 'settled_as_not_paid' || reason === 'file_voided'
    ? 'As far as the finance team knows, no money moved.'
    : 'No money moved.';
}

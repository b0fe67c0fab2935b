import type { Authorization } from '../authorizations/tables.ts';
import { isTransfer, moneyOf, type Transfer } from '../authorizations/terms.ts';
import type { Review, Warning } from '../consent/warnings.ts';
import { leftToComeBack } from '../payments/adjustments.ts';
import { displayTotals } from '../values/totals.ts';
import { nameCheckView, type NameCheckView } from './name-check-view.ts';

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

/** What stands beside a record's terms, for a payer and an approver alike. */
export function reviewView(
  record: Authorization,
  review: Review,
): { warnings: string[]; nameCheck: NameCheckView | undefined } {
  return {
    warnings: warningMessages(record, review),
    nameCheck: isTransfer(record) ? nameCheckView(review.nameStatus, record.terms.payee.name) : undefined,
  };
}

export function warningMessages(record: Authorization, review: Review): string[] {
  return review.warnings.map((warning) =>
    warning === 'further_instalment' && !record.finishedAt
      ? `${WARNING_MESSAGES[warning]} ${paidSoFar(record, review)}`
      : WARNING_MESSAGES[warning],
  );
}

/** Only the sum that was paid to this account, or a guessed invoice number would show a colleague's amounts. */
export function paidSoFar({ payeeAccount }: Authorization, { related, listing }: Review): string {
  const accounts: readonly unknown[] = listing?.accounts ?? [payeeAccount];
  const instalments = related
    .filter(
      ({ relation, record }) => relation === 'other_instalment' && accounts.includes(record.payeeAccount),
    )
    .map(({ record }) => record);
  const paid = totalOf(instalments.filter(({ finishedAt }) => finishedAt));
  const open = instalments.some(({ finishedAt }) => !finishedAt)
    ? ' Another payment on it is still open.'
    : '';
  return paid
    ? `Paid on it so far: ${paid}.${open}`
    : `No payment under this number to this account is known here.${open}`;
}

/** Less what came back. */
function totalOf(transfers: Transfer[]): string {
  return displayTotals(transfers.map((one) => ({ ...moneyOf(one.terms), minor: leftToComeBack(one) })));
}

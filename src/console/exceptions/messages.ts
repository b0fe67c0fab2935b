import type { Gap } from '../../books/exceptions/coverage.ts';
import { DAYS_TO_APPEAR, type Kind } from '../../books/exceptions/kinds.ts';
import type { Conditions } from '../../books/rules.ts';
import { displayDay } from '../../values/calendar-date.ts';
import { displayMoney } from '../../values/money.ts';
import { code, say, type Phrase } from '../phrase.ts';

interface Message {
  title: string;
  tone: 'danger' | 'warning';
  known: string;
  /** Whether money moved. None of these says that it did not. */
  money: string;
  next: string;
}

export const KIND_MESSAGES: Record<Kind, Message> = {
  booked_unpaid: {
    title: 'Booked, but not meant to be paid',
    tone: 'danger',
    known: 'The bank booked a payment that had ended as unpaid, or that Countersign had not sent.',
    money: 'The money has left the account.',
    next: 'Call the bank now. Cancel the payment if it is still waiting, and check whether its invoice was paid again.',
  },
  differs: {
    title: 'Differs from what was signed',
    tone: 'danger',
    known: 'A debit names a payment of ours, but has another amount, currency or payee.',
    money: 'Money has left the account, and not as it was signed.',
    next: 'Ask the bank what it was told to pay, and have it recall a wrong payment. If the debit is right, two operators settle the payment on its page.',
  },
  booked_twice: {
    title: 'Booked twice',
    tone: 'danger',
    known: 'The bank booked one payment more than once.',
    money: 'The money has left the account each time.',
    next: 'Ask the bank to recall the extra debit, or the payee to send it back. This leaves the list when a statement shows the return.',
  },
  changed_at_bank: {
    title: 'Payee changed at the bank',
    tone: 'danger',
    known: 'The bank’s own record of a payee no longer had the name or the account that was signed.',
    money: 'Countersign sent nothing to that record. Others may have paid it in the bank’s app.',
    next: 'Find out at the bank who changed the payee, and delete that record. If the payment failed, its invoice can then be requested again.',
  },
  unsplit_batch: {
    title: 'Batch does not add up',
    tone: 'danger',
    known: 'The bank booked one sum for a file or a batch of ours, and it fits no set of its payments.',
    money: 'Money has moved, but it is not known for which payments.',
    next: 'Import the bank’s status report (pain.002) or the batch’s details (camt.054). Do not pay any of them again.',
  },
  accepted_unpaid: {
    title: 'Accepted, but ended as unpaid',
    tone: 'danger',
    known: 'The bank reports that it accepted a payment that has ended here as unpaid.',
    money: 'The bank may have paid it, or may still pay it.',
    next: 'Ask the bank to stop it, and do not have the invoice requested again until the bank confirms that.',
  },
  doubtful_rejection: {
    title: 'Rejected, but may be paid',
    tone: 'warning',
    known: 'The bank rejected a payment as a duplicate, or rejected a file that it had accepted before.',
    money: 'It is not known whether money moved. An earlier upload may be running.',
    next: 'Do not pay it again. Import the next statement. If the bank confirms that it paid nothing, two operators settle the payment on its page.',
  },
  rejected_booked: {
    title: 'Rejected, but booked',
    tone: 'warning',
    known: 'A report rejects a payment that a statement shows as a debit.',
    money: 'The money has left the account, and no statement shows all of it back.',
    next: 'Import the next statement, which may show a return. Otherwise ask the bank whether the payee has the money.',
  },
  name_check: {
    title: 'Payee’s name not confirmed',
    tone: 'warning',
    known: 'The bank could not confirm that the account belongs to the payee’s name.',
    money: 'This is no rejection. The bank may have paid, or may wait for a release in its own portal.',
    next: 'Call the payee on a number that you already have. If the account is not theirs, have the bank stop or recall the payment.',
  },
  needs_attention: {
    title: 'Waiting at the bank',
    tone: 'warning',
    known: 'The bank has the payment, and waits for somebody before it goes on.',
    money: 'This is no rejection. The bank may still pay it.',
    next: 'Do not pay it again. Open the payment in the bank’s own dashboard, or ask the bank.',
  },
  payee_correction: {
    title: 'Payee’s bank asks for a change',
    tone: 'warning',
    known: 'The payee’s bank asks that later payments use other details. Countersign has changed nothing.',
    money: 'This is no return. Later payments with the old details may come back.',
    next: 'Call the payee on a number that you already have. If the correction is right, change the payee in the directory.',
  },
  overdue: {
    title: 'Overdue at the bank',
    tone: 'warning',
    known: 'A payment was sent or put into a file, and the bank has not confirmed it in time.',
    money: 'It is not known whether money moved.',
    next: 'Do not pay it again. Import the latest statement, and ask the bank whether it has the payment.',
  },
  not_on_statement: {
    title: 'Paid, but on no statement',
    tone: 'warning',
    known: `A payment is recorded as paid, but the statements for its day and the ${DAYS_TO_APPEAR} days after do not name it.`,
    money: 'It is not known whether money moved. The bank may have booked it without its id.',
    next: 'Confirm the debit if one is suggested. Otherwise ask the bank for proof of payment before you pay again.',
  },
  returned_in_part: {
    title: 'Came back in part',
    tone: 'warning',
    known: 'The bank returned less than the payment’s amount.',
    money: 'The money left, and a part is back. The invoice still counts as paid.',
    next: 'Ask the bank whether the rest is a fee. If the payee got nothing, record the rest as a return on the payment’s page.',
  },
  unmarked_credit: {
    title: 'Came back, not as a return',
    tone: 'warning',
    known: 'A credit names a payment of ours, but is not marked as a return, or its amount does not fit one.',
    money: 'Money came in. The payment’s record is unchanged.',
    next: 'Find out whether it is a refund or a return, and record it on the payment’s page.',
  },
  early_credit: {
    title: 'Came back before its debit',
    tone: 'warning',
    known: 'Money came back for a payment, and no statement shows an earlier debit for it.',
    money: 'Money came in, so it has probably left before.',
    next: 'Import the earlier statements. If they do not show the debit, ask the bank.',
  },
  stray_return: {
    title: 'Return of an unknown payment',
    tone: 'warning',
    known: 'The bank marks a credit as a return, and does not name the payment.',
    money: 'Money came back. A payee whose payment counts as paid may have got nothing.',
    next: 'Find the payment by its amount and payee, and record the return on its page.',
  },
  list_behind: {
    title: 'Transaction list is behind',
    tone: 'warning',
    known: 'Countersign has not been able to import some days of an account’s transactions from the bank.',
    money: 'Returns and debits that nobody authorized may have been booked unseen.',
    next: 'Look for the cause in the server’s log, and run countersign doctor. Until then, read the account at the bank.',
  },
  gap: {
    title: 'Gap between statements',
    tone: 'warning',
    known: 'Two statements of one account do not follow on from each other.',
    money: 'Money may have moved that Countersign has not seen.',
    next: 'Fetch the statements between them from the bank, and import them.',
  },
  unauthorized: {
    title: 'Not authorized here',
    tone: 'danger',
    known: 'A debit names no payment that was signed in Countersign.',
    money: 'The money has left the account.',
    next: 'Confirm a suggested payment, or find out who ordered the debit. If nobody did, call the bank now. A rule sets aside those that recur.',
  },
};

export const CATEGORIES: Record<NonNullable<Conditions['category']>, string> = {
  payroll: 'payroll',
  fee: 'a fee',
  direct_debit: 'a direct debit',
};

const STATUS_CODES: Record<string, string> = {
  RJCT: 'Rejected',
  RCVC: 'The name matches',
  RVMC: 'The name is only a close match',
  RVNM: 'The name does not match',
  RVNA: 'The name could not be checked',
  RCVD: 'Received',
  PDNG: 'Pending',
  ACSC: 'Settled',
  ACCC: 'Settled',
};

export function statusInWords(status: string): string {
  return STATUS_CODES[status] ?? (status.startsWith('AC') ? 'Accepted' : 'Status');
}

export function gapInWords({ currency, after, before, difference, skipped }: Gap): string {
  const minor = BigInt(difference ?? 0);
  const amount = displayMoney({ minor: minor < 0n ? -minor : minor, currency });
  return [
    `One ${currency} statement ends on ${displayDay(after)}, and the next starts on ${displayDay(before)}.`,
    minor !== 0n &&
      `The balance is ${amount} ${minor < 0n ? 'lower' : 'higher'} than the imported entries explain.`,
    skipped &&
      skipped > 0 &&
      `Their numbers skip ${skipped === 1 ? 'one statement' : `${skipped} statements`}.`,
  ]
    .filter(Boolean)
    .join(' ');
}

/** The exception's key ends with the last missing day. */
export function missingInWords(first: string, key: string): string {
  const last = key.slice(-first.length);
  return last === first
    ? `${displayDay(first)} is missing.`
    : `The days from ${displayDay(first)} to ${displayDay(last)} are missing.`;
}

export function conditionsInWords({ category, counterpartyAccount, words }: Conditions): Phrase {
  const parts = [
    category && say`the bank marks it as ${CATEGORIES[category]}`,
    counterpartyAccount && say`it goes to the account ${code(counterpartyAccount)}`,
    words && say`its payee or text contains “${{ text: words }}”`,
  ].filter((part) => Array.isArray(part));
  return parts.flatMap((part, place) => (place === 0 ? part : [' and ', ...part]));
}

import { readAuthorization, readAuthorizations } from '../../authorizations/store.ts';
import type { Authorization } from '../../authorizations/tables.ts';
import { isTransfer } from '../../authorizations/terms.ts';
import type { Db } from '../../db/database.ts';
import type { Action } from '../../operations/actions.ts';
import { done, type Notice } from '../../pages/notice.ts';
import { lookUpPayees } from '../../payees/directory.ts';
import { displayDay } from '../../values/calendar-date.ts';
import type { Making } from '../bank/making.ts';
import { makingInWords } from '../bank/messages.ts';

const PROPOSED = 'Proposed. It takes effect when another operator seconds it.';

/** What comes of the other two is known only afterwards. */
type PlainAction = Exclude<Action, { type: 'make_file' | 'import' }>;

const DONE: Record<PlainAction['type'], string> = {
  approve: 'Approved.',
  reject: 'Rejected. The person sees your reason.',
  cancel: 'What had not been sent is cancelled. The payer sees your reason.',
  resume: 'Checked again.',
  add_payer: PROPOSED,
  remove_payer: 'The payer is removed. Their waiting and scheduled payments from this account are stopped.',
  change_payees: PROPOSED,
  remove_payee: 'The payee is removed.',
  look_up: 'The provider was asked. Its answer is on this page.',
  adjust: 'The adjustment is recorded.',
  resolve_double: 'The double payment is marked as resolved.',
  settle: PROPOSED,
  void_file: PROPOSED,
  recover: PROPOSED,
  link: PROPOSED,
  add_rule: PROPOSED,
  remove_rule: 'The rule is removed. Its debits are exceptions again, unless another rule fits them.',
  match_entry: 'The debit is matched with the payment.',
  explain: 'Marked as explained.',
  second: 'Seconded and carried out.',
  dismiss: 'The proposal is dismissed.',
  freeze_all: 'All payments are frozen.',
  freeze_person: 'This person is frozen.',
  freeze_client: 'The agent client is frozen.',
  unfreeze: 'The freeze is lifted.',
  revoke_card: 'The card is revoked.',
  activate_passkey: 'The passkey is activated.',
  revoke_link: 'The link is revoked.',
  retry_webhooks: 'They are being sent again. Reload this page to see which have arrived.',
  replay_webhooks: 'The period is being sent, oldest first. Any message that fails shows here.',
};

/** Shown on the page that an action leads to. One that lets a payment go also says what became of it. */
export async function noticeAfter(db: Db, action: PlainAction): Promise<Notice> {
  const letsGo = action.type === 'approve' || action.type === 'resume';
  const record = letsGo && (await readAuthorization(db, action.authorization_id));
  if (!record) return done(DONE[action.type]);
  const { tone, text } = whatFollows(record);
  const listed = action.type === 'approve' && action.list_payees_of;
  return { tone, text: `${DONE[action.type]} ${text}${listed ? ` ${await listedInWords(db, listed)}` : ''}` };
}

export function noticeOfMaking(making: Making): Notice {
  const isWhole = making.file && making.held + making.stopped + making.left === 0;
  return { tone: isWhole ? 'success' : 'warning', text: makingInWords(making) };
}

/** A rejected line or a change to the directory may have kept a chosen payee out. */
async function listedInWords(db: Db, paymentIds: string): Promise<string> {
  const payments = (await readAuthorizations(db, paymentIds.split(' '))).filter(isTransfer);
  const payees = payments.map(({ terms }) => terms.payee);
  const listingOf = await lookUpPayees(db, new Map(), payees);
  const count = payees.filter((payee) => listingOf(payee).entry).length;
  if (payees.length === 1) return count === 1 ? 'The payee is now listed.' : 'The payee was not listed.';
  return `Now listed: ${count} of ${payees.length} new payees.`;
}

function whatFollows({ sourceAccountId, isRun, byFile, status, heldFor, executeOn }: Authorization): Notice {
  if (!sourceAccountId) return done('The person now signs once more to pay.');
  if (byFile && (status === 'scheduled' || status === 'active') && !heldFor)
    return done('It now waits for a payment file.');
  if (isRun) return done('Each payment now goes on its day, unless the last checks hold or stop it.');
  if (heldFor) return { tone: 'warning', text: 'The payment is held, and was not sent.' };
  if (status === 'scheduled')
    return done(`It will be paid ${executeOn ? `on ${displayDay(executeOn)}` : 'at once'}.`);
  if (status === 'processing' || status === 'completed') return done('The payment was sent.');
  return { tone: 'warning', text: 'The payment was not made. This page says why.' };
}

import type { Core } from '../../authorizations/core.ts';
import { linesOf } from '../../authorizations/runs.ts';
import type { Authorization } from '../../authorizations/tables.ts';
import { isTransfer, type Transfer } from '../../authorizations/terms.ts';
import { toNewPayees } from '../../operations/payees/list-approved.ts';
import { latenessOf } from '../../pages/consequence.ts';
import { displayTime } from '../../values/time-zone.ts';
import { lookUpPayee, type Listing } from '../../payees/directory.ts';
import { accountKey, displayAccount } from '../../payees/payee.ts';
import { leftToComeBack } from '../../payments/adjustments.ts';
import { whyApprovalIsNeeded } from '../../requests/approval-reason.ts';
import { displayDay } from '../../values/calendar-date.ts';
import { counted } from '../../values/counted.ts';
import { displayTotals } from '../../values/totals.ts';
import { loadNames } from '../names.ts';
import { paymentsToPath } from '../paths.ts';
import { code, say, type Phrase } from '../phrase.ts';
import { latestPaidTo } from '../queries/records.ts';

const PAYMENTS_ADDED_UP = 100;
const PAYMENTS_SHOWN = 3;

/** What an approver decides by, besides the terms and their warnings. */
export async function approvalView(core: Core, record: Transfer): Promise<object> {
  const { payee } = record.terms;
  const paid = await latestPaidTo(core.db, accountKey(payee), PAYMENTS_ADDED_UP + 1);
  const latest = paid.slice(0, PAYMENTS_SHOWN);
  const names = await loadNames(
    core,
    latest.map(({ id }) => id),
  );
  return {
    reason: await whyApprovalIsNeeded(core, record),
    lateness: latenessOf(record, core.clock()),
    effect: `Approving signs these same terms with your passkey. ${whatFollows(record, core.clock())}`,
    listing: listingInWords(await lookUpPayee(core.db, core.policy.payees, payee)),
    paid: paidInWords(paid),
    latest: latest.map(
      ({ id, finishedAt }) => say`${names.record(id)}, ${finishedAt && displayTime(finishedAt)}`,
    ),
    allHref: paymentsToPath(payee),
  };
}

/** The payees that approving this payment or run can also list. */
export async function newPayeesView(core: Core, record: Authorization): Promise<object | undefined> {
  if (record.status !== 'awaiting_approval') return undefined;
  const payments = isTransfer(record) ? [record] : await linesOf(core.db, record.id, 'open');
  const fresh = await toNewPayees(core, core.db, payments);
  if (fresh.length === 0) return undefined;
  return {
    paymentIds: fresh.map(({ id }) => id).join(' '),
    isRun: record.isRun,
    payees: fresh.map(({ terms: { payee } }) => ({ name: payee.name, account: displayAccount(payee) })),
  };
}

function whatFollows({ terms, dueAt, executeOn, byFile }: Transfer, now: Date): string {
  if (!terms.from_account) return 'The person then signs once more to pay.';
  if (byFile)
    return `It is final: nobody is asked again, and it waits for a payment file of ${terms.from_account.name}.`;
  const when = executeOn && dueAt && dueAt > now ? `on ${displayDay(executeOn)}` : 'at once';
  return `It is final: nobody is asked again, and ${terms.from_account.name} pays this ${when}.`;
}

/** The account decides, as it does for the policy: that is where the money goes. */
function listingInWords({ entry, namesake }: Listing): { label: string; tone: string; words: Phrase } {
  if (entry && entry === namesake)
    return {
      label: 'Listed',
      tone: 'success',
      words: say`This name and account are in the payee directory.`,
    };
  if (entry)
    return {
      label: 'Another name',
      tone: 'warning',
      words: say`This account is listed as ${{ text: entry.payee.name }}.`,
    };
  return namesake
    ? {
        label: 'Another account',
        tone: 'danger',
        words: say`This account is not listed. The directory has this name with ${code(displayAccount(namesake.payee))}.`,
      }
    : {
        label: 'Not listed',
        tone: 'warning',
        words: say`Neither this name nor this account is in the payee directory.`,
      };
}

function paidInWords(paid: Authorization[]): string {
  if (paid.length === 0)
    return 'Nothing. This account has not been paid through Countersign, or the bank returned the money.';
  const added = paid.slice(0, PAYMENTS_ADDED_UP);
  const total = displayTotals(
    added.map((one) => ({ minor: leftToComeBack(one), currency: one.currency ?? '' })),
  );
  const net = added.some(({ adjustedMinor }) => adjustedMinor > 0n) ? ', less what came back' : '';
  if (paid.length > added.length)
    return `More than ${PAYMENTS_ADDED_UP} payments to this account. The latest ${PAYMENTS_ADDED_UP} come to ${total}${net}.`;
  return `${counted(paid.length, 'payment')} to this account, ${total} in all${net}.`;
}

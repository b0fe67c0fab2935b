import type { Core } from '../authorizations/core.ts';
import { isSignable, lacksApproval, waitsForLater, canExpire } from '../authorizations/lifecycle.ts';
import { openRequestsOf } from '../authorizations/read.ts';
import { talliesAmong } from '../authorizations/run-summary.ts';
import type { Authorization } from '../authorizations/tables.ts';
import { isTransfer } from '../authorizations/terms.ts';
import { review } from '../consent/warnings.ts';
import type { Visited } from '../consent/open.ts';
import { findClient } from '../identity/clients.ts';
import { actsFor } from '../identity/links.ts';
import type { Session } from '../identity/sessions.ts';
import { isFresh } from '../passkeys/enrol.ts';
import { activePasskeys } from '../passkeys/passkeys.ts';
import { whyApprovalIsNeeded } from '../requests/approval-reason.ts';
import { secondsBetween } from '../values/clock.ts';
import { operatorNotes } from './operator-notes.ts';
import { recordView, rowViews, type RecordView } from './record-view.ts';
import { consequenceOf, latenessOf } from './consequence.ts';
import { outcomeMessage } from './outcome.ts';
import { reviewView } from './review-view.ts';

/** Changes exactly when an open page has become out of date. A visit to the provider in another tab does not count. */
export function whatPageShows(record: Authorization): string {
  const { status, statement, approvedAt } = record;
  if (isSignable(record)) return approvedAt ? 'signable approved' : 'signable';
  if (status === 'scheduled')
    return waitsForLater(record) ? `scheduled ${record.heldFor}` : 'in_progress releasing';
  if (status === 'at_provider') return 'in_progress redeeming';
  if (status === 'processing') return statement ? 'in_progress accepted' : 'in_progress sending';
  return status;
}

/** For a page about one request, which names its agent as the account page does. */
export async function termsView(core: Core, record: Authorization): Promise<RecordView> {
  return recordView(core, record, await findClient(core.db, record));
}

export async function confirmView(core: Core, session: Session, record: Authorization): Promise<object> {
  const view = await termsView(core, record);
  const { warnings, nameCheck } = reviewView(record, await review(core, record));
  return {
    record: view,
    shows: whatPageShows(record),
    warnings: [...latenessOf(record, core.clock()), ...warnings],
    nameCheck,
    whyApproval: lacksApproval(record) && isTransfer(record) && (await whyApprovalIsNeeded(core, record)),
    consequence: consequenceOf(record, view, core.clock()),
    isApproved: record.approvedAt !== null,
    wasAtProvider: record.status === 'at_provider',
    ...(await signerView(core, session, record)),
  };
}

export async function signerView(
  core: Core,
  session: Session,
  { expiresAt }: Authorization,
): Promise<object> {
  return {
    secondsLeft: Math.floor(secondsBetween(core.clock(), expiresAt)),
    hasPasskey: (await activePasskeys(core.db, session.principal.id)).length > 0,
    isFresh: isFresh(core, session),
  };
}

export async function outcomeView(core: Core, record: Visited): Promise<object> {
  const isInOpenRun = record.runId !== null && canExpire(record);
  return {
    record: await termsView(core, record),
    shows: whatPageShows(record),
    outcome: outcomeMessage(record),
    ...(isInOpenRun && reviewView(record, await review(core, record))),
    approverNote: (await operatorNotes(core.db, [record])).get(record.id),
    withdrawal: isInOpenRun
      ? 'Drop from the run'
      : record.status === 'awaiting_approval'
        ? 'Decline'
        : waitsForLater(record) && 'Cancel payment',
    ...(!record.runId && (await upNextView(core, record))),
  };
}

export async function upNextView(core: Core, { visitor }: Visited): Promise<object> {
  const waiting = (await openRequestsOf(core, await actsFor(core.db, visitor.id))).filter(isSignable);
  const first = waiting.slice(0, 1);
  return { waiting: waiting.length, next: rowViews(core, first, await talliesAmong(core.db, first))[0] };
}

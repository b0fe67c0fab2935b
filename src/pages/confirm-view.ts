import { eventsOf } from '../audit/events.ts';
import type { Core } from '../authorizations/core.ts';
import { isExpired, isSignable, lacksApproval } from '../authorizations/lifecycle.ts';
import { openAuthorizations } from '../authorizations/read.ts';
import type { Authorization } from '../authorizations/tables.ts';
import { review } from '../consent/warnings.ts';
import type { Session } from '../identity/sessions.ts';
import { isFresh } from '../passkeys/enrol.ts';
import { activePasskeys } from '../passkeys/passkeys.ts';
import { secondsBetween } from '../values/clock.ts';
import { recordView } from './record-view.ts';
import { outcomeMessage } from './messages.ts';
import { warningMessages } from './review-view.ts';

export async function confirmView(core: Core, session: Session, record: Authorization): Promise<object> {
  return {
    record: recordView(core, record),
    warnings: warningMessages(record, await review(core, record)),
    secondsLeft: Math.floor(secondsBetween(core.clock(), record.expiresAt)),
    lacksApproval: lacksApproval(record),
    isApproved: record.approvedAt !== null,
    wasAtProvider: record.status === 'at_provider',
    hasPasskey: (await activePasskeys(core.db, session.principal.id)).length > 0,
    isFresh: isFresh(core, session),
  };
}

export async function outcomeView(core: Core, record: Authorization): Promise<object> {
  const open = await openAuthorizations(core.db, record.principalId);
  const next = open.find((other) => isSignable(other) && !isExpired(other, core.clock()));
  return {
    record: recordView(core, record),
    outcome: outcomeMessage(record),
    approverNote: await approverNote(core, record),
    canDecline: record.status === 'awaiting_approval',
    next: next && recordView(core, next),
  };
}

async function approverNote(core: Core, record: Authorization): Promise<unknown> {
  if (record.reason !== 'rejected_by_approver') return undefined;
  return (await eventsOf(core.db, record.id, 'stopped'))[0]?.data.note;
}

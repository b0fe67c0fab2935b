import { SYSTEM } from '../audit/events.ts';
import type { Core } from '../authorizations/core.ts';
import { closeDigest, scheduleDigests } from '../authorizations/digests.ts';
import { expireOverdue } from '../authorizations/expire.ts';
import { revokeIfOwed } from '../authorizations/revoke.ts';
import { stopAllFrozen } from '../authorizations/stop.ts';
import { rollUpTotals } from '../authorizations/totals.ts';
import { strikeOutPaymentsInOrder } from '../books/exceptions/to-check.ts';
import { fetchTransactions, scheduleFetches } from '../books/feed.ts';
import { runImport } from '../books/import.ts';
import { flagOverdueAtBank } from '../books/overdue.ts';
import { deleteUnsignedUploads } from '../books/uploads.ts';
import { deleteAttemptsBefore } from '../consent/attempts.ts';
import { closeInterruptedCallback } from '../consent/interrupted.ts';
import type { JobName } from '../db/jobs.ts';
import { deleteExpiredSessions } from '../identity/sessions.ts';
import { checkNextName, resumeNameChecks } from '../operations/payees/check-names.ts';
import { stopPaymentsToFormerAccounts } from '../operations/payees/open-payments.ts';
import { deleteExpiredChallenges } from '../passkeys/ceremony.ts';
import { deleteExpiredDrafts } from '../payees/drafts.ts';
import { releaseAllDue, releaseDueAt, scheduleOverlooked } from '../payments/due.ts';
import { reconcile } from '../payments/reconcile.ts';
import { syncFromProvider, lookOnceMore } from '../payments/sync.ts';
import { addSeconds, DAY_SECONDS } from '../values/clock.ts';
import { continueReplay } from '../webhooks/replay.ts';
import { sendMail } from './mail/send.ts';
import { sendWebhook } from './webhook.ts';

/** A handler that throws is run again, with backoff. */
export const HANDLERS: Record<
  JobName,
  (core: Core, subjectId: string, providerId?: string) => Promise<void>
> = {
  release: (core, _occasion, providerId) =>
    providerId ? releaseDueAt(core, providerId) : releaseAllDue(core),
  async reconcile(core, authorizationId, providerId) {
    const nextLookSeconds =
      (await reconcile(core, authorizationId)) ?? (await lookOnceMore(core, authorizationId));
    if (nextLookSeconds)
      await core.jobs.enqueue(core.db, 'reconcile', authorizationId, nextLookSeconds, providerId);
  },
  async revoke(core, authorizationId) {
    if (!(await revokeIfOwed(core, authorizationId))) throw new Error('The revocation is still owed');
  },
  'check-name': checkNextName,
  'close-return': closeInterruptedCallback,
  'look-up': syncFromProvider,
  import: (core, id) => runImport(core, id),
  // The sweep tries again. A retry is no waiting job to the queue, so each sweep would add one more for good.
  'fetch-transactions': (core, accountId) =>
    fetchTransactions(core, accountId).catch((error: unknown) =>
      core.log.error({ err: error, accountId }, 'a day’s transaction list was not imported'),
    ),
  digest: closeDigest,
  mail: sendMail,
  webhook: sendWebhook,
  'webhook-catch-up': continueReplay,
};

/** Housekeeping only: every read and step checks expiry for itself. */
export async function sweep(core: Core): Promise<void> {
  await scheduleDigests(core);
  await sweepOpenRecords(core);
  const now = core.clock();
  await deleteExpiredDrafts(core.db, now);
  await resumeNameChecks(core);
  await scheduleFetches(core);
  await deleteUnsignedUploads(core.db, addSeconds(now, -DAY_SECONDS));
  await deleteExpiredChallenges(core.db, now);
  await deleteExpiredSessions(core.db, now);
  await deleteAttemptsBefore(core.db, addSeconds(now, -DAY_SECONDS));
  await strikeOutPaymentsInOrder(core.db);
  await rollUpTotals(core);
}

/** The part of a sweep that can move a record on. */
export async function sweepOpenRecords(core: Core): Promise<void> {
  await scheduleOverlooked(core);
  await expireOverdue(core);
  await stopAllFrozen(core);
  await stopPaymentsToFormerAccounts(core, SYSTEM);
  await flagOverdueAtBank(core);
}

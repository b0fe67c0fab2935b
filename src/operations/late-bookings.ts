import { and, gt, isNotNull, isNull, not, sql } from 'drizzle-orm';
import type { Core } from '../authorizations/core.ts';
import { withAuthorizations } from '../authorizations/store.ts';
import { AUTHORIZATION, authorizations } from '../authorizations/tables.ts';
import { applyEvidence } from '../books/apply-evidence.ts';
import { addSeconds, DAY_SECONDS } from '../values/clock.ts';

/** Longer than a server may be down. */
const LOOK_BACK_DAYS = 7;

/** A payment that a statement shows can still be cancelled or stopped, and no later import need name it again. */
export async function recordLateBookings(core: Core): Promise<void> {
  const { finishedAt, processingAt, sourceAccountId } = authorizations;
  const ended = await core.db
    .select(AUTHORIZATION)
    .from(authorizations)
    .where(
      and(
        gt(finishedAt, addSeconds(core.clock(), -LOOK_BACK_DAYS * DAY_SECONDS)),
        isNull(processingAt),
        isNotNull(sourceAccountId),
        sql`exists (select from bank_entries
          where authorization_id = authorizations.id and is_debit and movement is not null)`,
        not(AUTHORIZATION.isBookedLate),
      ),
    );
  const ids = ended.map(({ id }) => id);
  if (ids.length > 0) await withAuthorizations(core, ended, (_, tx) => applyEvidence(core, tx, ids));
}

// Marks the payments in files that an operator must look into.
import { and, eq, isNull, lt, lte, or } from 'drizzle-orm';
import { SYSTEM } from '../audit/events.ts';
import type { Core } from '../authorizations/core.ts';
import { transitionAll, withAuthorizations } from '../authorizations/store.ts';
import { authorizations, type Authorization } from '../authorizations/tables.ts';
import type { Tx } from '../db/database.ts';
import { OVERDUE_AT_BANK_DAYS } from '../payments/voided-files.ts';
import { addSeconds, DAY_SECONDS } from '../values/clock.ts';
import { dayIn } from '../values/time-zone.ts';
import { MAX_PAYMENTS_IN_FILE } from './files.ts';

/** No look-up follows a payment in a file, so the sweep marks those that no statement has shown in time. */
export async function flagOverdueAtBank(core: Core): Promise<void> {
  const { id, principalId, status, byFile, flaggedAt, processingAt, executeOn } = authorizations;
  const before = addSeconds(core.clock(), -OVERDUE_AT_BANK_DAYS * DAY_SECONDS);
  const overdue = await core.db
    .select({ id, principalId })
    .from(authorizations)
    .where(
      and(
        eq(status, 'processing'),
        byFile,
        isNull(flaggedAt),
        lt(processingAt, before),
        or(isNull(executeOn), lte(executeOn, dayIn('UTC', before))),
      ),
    )
    .limit(MAX_PAYMENTS_IN_FILE);
  if (overdue.length > 0)
    await withAuthorizations(core, overdue, (records, tx) => flagAll(core, tx, records));
}

export async function flagAll(core: Core, tx: Tx, records: Authorization[]): Promise<void> {
  const unflagged = records.filter(({ flaggedAt }) => !flaggedAt);
  await transitionAll(
    core,
    tx,
    unflagged.map((from) => ({ from, event: { type: 'flagged' }, cause: { actor: SYSTEM } })),
  );
}

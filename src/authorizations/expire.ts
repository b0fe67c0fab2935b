import { and, asc, eq, isNull, lte, notInArray } from 'drizzle-orm';
import type { Core } from './core.ts';
import { isExpired } from './lifecycle.ts';
import { withAuthorization } from './store.ts';
import { IS_WITH_PERSON, STILL_OPEN, IS_NO_LINE } from './expressions.ts';
import { authorizations, type Authorization } from './tables.ts';

const BATCH_SIZE = 200;

type Named = Pick<Authorization, 'id' | 'principalId'>;

/** Every read goes through this, so expiry holds whether or not the sweep has run. */
export async function upToDate(core: Core, record: Authorization): Promise<Authorization> {
  return isExpired(record, core.clock()) ? underLock(core, record) : record;
}

/** Taking the lock is what expires a record. */
function underLock(core: Core, record: Named): Promise<Authorization> {
  return withAuthorization(core, record, async (current) => current);
}

/** Expires what is overdue: for one principal, or for everyone. */
export async function expireOverdue(core: Core, principalId?: string): Promise<void> {
  const isOpen =
    principalId === undefined
      ? isNull(authorizations.finishedAt)
      : and(eq(authorizations.principalId, principalId), STILL_OPEN, IS_WITH_PERSON);
  let overdue: Named[];
  do {
    overdue = await core.db
      .select({ id: authorizations.id, principalId: authorizations.principalId })
      .from(authorizations)
      .where(
        and(
          isOpen,
          IS_NO_LINE,
          notInArray(authorizations.status, ['scheduled', 'processing', 'active']),
          lte(authorizations.expiresAt, core.clock()),
        ),
      )
      .orderBy(asc(authorizations.expiresAt))
      .limit(BATCH_SIZE);
    for (const record of overdue) await underLock(core, record);
  } while (overdue.length === BATCH_SIZE && !core.changes.draining);
}

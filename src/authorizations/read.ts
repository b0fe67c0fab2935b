import { and, asc, eq, inArray, isNull, not, sql, isNotNull, or, type SQL } from 'drizzle-orm';
import { builtOnce } from '../db/built-once.ts';
import type { Db } from '../db/database.ts';
import type { Principal } from '../identity/principal.ts';
import { parseId } from '../values/ids.ts';
import { Refusal } from '../values/refusal.ts';
import type { Core } from './core.ts';
import { upToDate } from './expire.ts';
import { isExpired } from './lifecycle.ts';
import { readAuthorization } from './store.ts';
import { IS_WITH_PERSON, STILL_OPEN, IS_NO_LINE } from './expressions.ts';
import { AUTHORIZATION, authorizations, type Authorization } from './tables.ts';

/** Another principal's record is as absent as one that never was. */
export async function getOwn(core: Core, principal: Principal, typedId: string): Promise<Authorization> {
  const record = await readAuthorization(core.db, parseId('auth', 'id', typedId));
  if (record?.principalId !== principal.id) {
    throw new Refusal(
      'not_found',
      'There is no such authorization.',
      'Check the id with list_authorizations.',
    );
  }
  return upToDate(core, record);
}

const openWhere = (condition?: SQL): ((db: Db, principalId: string) => Promise<Authorization[]>) => {
  const statement = builtOnce((db) =>
    db
      .select(AUTHORIZATION)
      .from(authorizations)
      .where(and(eq(authorizations.principalId, sql.placeholder('principalId')), STILL_OPEN, condition))
      .orderBy(asc(authorizations.createdAt)),
  );
  return (db, principalId) => statement(db, { principalId });
};

/** Oldest first, and as stored: some may be overdue. With scheduled payments, there can be thousands. */
export const openAuthorizations = openWhere();

/** The same without lines, for which their runs stand. */
export const openWithoutLines = openWhere(IS_NO_LINE);

/** The same without lines, and without scheduled and released company payments. The policy bounds how many there are. */
export const waitingAuthorizations = openWhere(and(IS_WITH_PERSON, IS_NO_LINE));

/** Oldest first, of one person's identities, and without those that are overdue. */
export async function openRequestsOf(
  { db, clock }: Core,
  principalIds: string[],
  read = waitingAuthorizations,
): Promise<Authorization[]> {
  const records = await Promise.all(principalIds.map((id) => read(db, id)));
  return records
    .flat()
    .filter((record) => !isExpired(record, clock()))
    .toSorted((a, b) => a.createdAt.getTime() - b.createdAt.getTime());
}

/** A person's signed company payments and runs that have not ended: those that are held first, then by their day. */
export async function scheduledOf(
  db: Db,
  principalIds: string[],
  limit: number,
): Promise<{ records: Authorization[]; count: number }> {
  const { principalId, heldFor, dueAt, id } = authorizations;
  const isScheduled = and(
    inArray(principalId, principalIds),
    STILL_OPEN,
    not(IS_WITH_PERSON),
    or(IS_NO_LINE, isNotNull(heldFor)),
  );
  const records = await db
    .select(AUTHORIZATION)
    .from(authorizations)
    .where(isScheduled)
    .orderBy(isNull(heldFor), asc(dueAt), asc(id))
    .limit(limit);
  return {
    records,
    count: records.length < limit ? records.length : await db.$count(authorizations, isScheduled),
  };
}

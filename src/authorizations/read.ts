import { and, asc, desc, eq, inArray, isNotNull, isNull, or, sql } from 'drizzle-orm';
import type { Db } from '../db/database.ts';
import { prepared, slot } from '../db/prepared.ts';
import type { Principal } from '../identity/principal.ts';
import { isId, parseId } from '../values/ids.ts';
import { toPage, type Page } from '../values/page.ts';
import { Refusal } from '../values/refusal.ts';
import type { Core } from './core.ts';
import { expireOverdue, upToDate } from './expire.ts';
import { externalKeyOf } from '../requests/duplicates.ts';
import type { Status } from './status.ts';
import { readAuthorization } from './store.ts';
import { authorizations, STILL_OPEN, type Authorization } from './tables.ts';
import type { Terms } from './terms.ts';

export interface ListFilter {
  statuses?: readonly Status[] | undefined;
  kind?: Terms['kind'] | undefined;
  externalId?: string | undefined;
  cursor?: string | undefined;
  limit: number;
}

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

/** Newest first. */
export async function listAuthorizations(
  core: Core,
  principalIds: string[],
  filter: ListFilter,
): Promise<Page<Authorization>> {
  const { statuses, kind, externalId, cursor, limit } = filter;
  for (const id of principalIds) await expireOverdue(core, id);
  const after = cursor === undefined ? undefined : await cursorRecord(core, principalIds, cursor);
  const rows = await core.db
    .select()
    .from(authorizations)
    .where(
      and(
        inArray(authorizations.principalId, principalIds),
        statuses && inArray(authorizations.status, statuses),
        kind && sql`${authorizations.terms} ->> 'kind' = ${kind}`,
        externalId === undefined ? undefined : eq(authorizations.externalKey, externalKeyOf(externalId)),
        after &&
          sql`(${authorizations.createdAt}, ${authorizations.id}) < (${after.createdAt.toISOString()}, ${after.id})`,
      ),
    )
    .orderBy(desc(authorizations.createdAt), desc(authorizations.id))
    .limit(limit + 1);
  return toPage(rows, limit);
}

const selectUnfinished = prepared('unfinished_records', (db) =>
  db
    .select()
    .from(authorizations)
    .where(and(eq(authorizations.principalId, slot('principalId')), STILL_OPEN))
    .orderBy(asc(authorizations.createdAt)),
);

/** Oldest first, and as stored: some may be due to expire. The policy bounds how many there are. */
export function openAuthorizations(db: Db, principalId: string): Promise<Authorization[]> {
  return selectUnfinished(db, { principalId });
}

/** The agent clients that have asked on behalf of these principals. */
export async function clientsOf(db: Db, principalIds: string[]): Promise<string[]> {
  const rows = await db
    .selectDistinct({ id: authorizations.clientId })
    .from(authorizations)
    .where(inArray(authorizations.principalId, principalIds))
    .orderBy(asc(authorizations.clientId));
  return rows.map(({ id }) => id);
}

/** For anyone. Open and final records are indexed apart, so both cases are spelled out. */
export async function hasClientAsked(db: Db, clientId: string): Promise<boolean> {
  const { finishedAt } = authorizations;
  const byClient = eq(authorizations.clientId, clientId);
  const rows = await db
    .select({ id: authorizations.id })
    .from(authorizations)
    .where(or(and(isNull(finishedAt), byClient), and(isNotNull(finishedAt), byClient)))
    .limit(1);
  return rows.length > 0;
}

async function cursorRecord(core: Core, principalIds: string[], cursor: string): Promise<Authorization> {
  const record = isId('auth', cursor) ? await readAuthorization(core.db, cursor) : undefined;
  if (!record || !principalIds.includes(record.principalId)) {
    throw new Refusal('invalid_cursor', 'That cursor is not from this list.', 'List again without a cursor.');
  }
  return record;
}

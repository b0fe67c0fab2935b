import { and, desc, inArray, sql, eq, gte, lt, type SQL } from 'drizzle-orm';
import type { Core } from '../authorizations/core.ts';
import { expireOverdue } from '../authorizations/expire.ts';
import { isFinal, STATUSES, type Status } from '../authorizations/status.ts';
import { readAuthorization } from '../authorizations/store.ts';
import { IS_TRANSFER, STILL_OPEN } from '../authorizations/expressions.ts';
import { AUTHORIZATION, authorizations, type Authorization } from '../authorizations/tables.ts';
import type { Terms } from '../authorizations/terms.ts';
import { isId } from '../values/ids.ts';
import { externalKeyOf, invoiceKeyOf } from '../values/invoice-number.ts';
import { toPage, type Page } from '../values/page.ts';
import { Refusal } from '../values/refusal.ts';

export interface ListFilter {
  statuses?: readonly Status[] | undefined;
  kind?: Terms['kind'] | undefined;
  externalId?: string | undefined;
  runId?: string | undefined;
  /** Requested at or after, and before. */
  from?: Date | undefined;
  until?: Date | undefined;
  cursor?: string | undefined;
  limit: number;
}

/** Newest first. Open and final records are indexed apart, and each way in reads about a page, whatever the filter. */
export async function listAuthorizations(
  core: Core,
  principalIds: string[],
  filter: ListFilter,
): Promise<Page<Authorization>> {
  const { statuses = STATUSES, kind, externalId, runId, from, until, cursor, limit } = filter;
  for (const id of principalIds) await expireOverdue(core, id);
  const after = cursor === undefined ? undefined : await cursorRecord(core, principalIds, cursor);
  const [owned, kinds] = [ownedBy(principalIds), kind ? [kind === 'transfer'] : [true, false]];
  const isWanted = and(
    sql`true`,
    after && sql`(created_at, id) < (${after.createdAt.toISOString()}, ${after.id})`,
    from && gte(authorizations.createdAt, from),
    until && lt(authorizations.createdAt, until),
    kind && eq(authorizations.isRun, kind === 'run'),
    runId === undefined ? undefined : eq(authorizations.runId, runId),
  );

  const newest = sql`select id from authorizations where ${owned} and ${STILL_OPEN}
          union all
          select page.id from unnest(${sql.param(principalIds)}::text[]) as owner,
            unnest(${sql.param(statuses.filter(isFinal))}::text[]) as ending,
            unnest(${sql.param(kinds.map(String))}::text[]::boolean[]) as is_transfer,
            lateral (
              select id from authorizations
              where principal_id = owner and status = ending and ${IS_TRANSFER} = is_transfer
                and finished_at is not null and ${isWanted}
              order by created_at desc, id desc limit ${limit + 1}) as page`;
  const ofRun = runId && sql`select id from authorizations where run_id = ${runId} and ${owned}`;
  const ids = externalId === undefined ? ofRun || newest : idsForInvoice(externalId, principalIds);
  const rows = await core.db
    .select(AUTHORIZATION)
    .from(authorizations)
    .where(
      and(
        sql`id = any(array(${ids}))`,
        inArray(authorizations.status, statuses),
        inArray(IS_TRANSFER, kinds),
        isWanted,
      ),
    )
    // As an expression, or the planner may walk the whole table in this order to find those few ids.
    .orderBy(sql`created_at + interval '0' desc`, desc(authorizations.id))
    .limit(limit + 1);
  return toPage(rows, limit);
}

/** Any record that has the number as typed, and those that are open or paid under any spelling of it. */
function idsForInvoice(externalId: string, owners: string[]): SQL {
  const key = externalKeyOf(externalId);
  return sql`
    select id from authorizations where external_key = ${key} and finished_at is not null and ${ownedBy(owners)}
    union all select id from authorizations where external_key = ${key} and ${STILL_OPEN} and ${ownedBy(owners)}
    union all select authorization_id from invoice_claims where invoice_key = ${invoiceKeyOf(externalId)} and ${ownedBy(owners)}`;
}

async function cursorRecord(core: Core, principalIds: string[], cursor: string): Promise<Authorization> {
  const record = isId('auth', cursor) ? await readAuthorization(core.db, cursor) : undefined;
  if (!record || !principalIds.includes(record.principalId)) {
    throw new Refusal('invalid_cursor', 'That cursor is not from this list.', 'List again without a cursor.');
  }
  return record;
}

function ownedBy(principalIds: readonly string[]): SQL {
  return sql`principal_id = any(${sql.param(principalIds)}::text[])`;
}

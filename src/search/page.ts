import { and, asc, desc, sql, type SQL } from 'drizzle-orm';
import type { PgSelect } from 'drizzle-orm/pg-core';
import { AUTHORIZATION, authorizations as records, type Authorization } from '../authorizations/tables.ts';
import type { Db } from '../db/database.ts';
import type { Page } from '../values/page.ts';
import { Refusal } from '../values/refusal.ts';

export const TIMES = { requested: 'createdAt', signed: 'signedAt', completed: 'finishedAt' } as const;

export interface Search {
  where: SQL | undefined;
  time: (typeof TIMES)[keyof typeof TIMES];
  /** It goes by a payee or a range of amounts, whose indexes are not in the order of time. */
  isScattered?: boolean;
  /** The search box holds a day. */
  namesDay?: boolean;
  /** Which matches in invoice numbers and references were too many to include. */
  leftOut?: 'parts' | 'all' | undefined;
}

type Towards = 'older' | 'newer';

export async function pageOfRecords(
  db: Db,
  search: Search,
  cursor: string | undefined,
  size: number,
  towards: Towards = 'older',
): Promise<Page<Authorization>> {
  const rows = await inOrder(
    db.select(AUTHORIZATION).from(records).$dynamic(),
    search,
    cursor,
    towards,
  ).limit(size + 1);
  const items = rows.slice(0, size);
  const last = items.at(-1);
  return rows.length > size && last ? { items, nextCursor: cursorOf(last.id, last[search.time]) } : { items };
}

/** Newest first, or oldest first on the way back. The cursor is the last row's whole key, so a page costs the same at any depth. */
export function inOrder<Select extends PgSelect>(
  select: Select,
  search: Search,
  cursor: string | undefined,
  towards: Towards = 'older',
): Select {
  const { time } = search;
  const [order, beyond] = towards === 'older' ? [desc, sql`<`] : [asc, sql`>`];
  return select
    .where(
      and(
        conditionOf(search),
        cursor === undefined ? undefined : sql`(${records[time]}, ${records.id}) ${beyond} ${keyIn(cursor)}`,
      ),
    )
    .orderBy(order(records[time]), order(records.id));
}

export function conditionOf({ where, namesDay }: Search): SQL | undefined {
  return namesDay ? asListOfIds(where) : where;
}

/**
 * For a day, or the planner would walk back to it from the newest record. The list must be the whole condition:
 * as one part of an `or`, it would be searched from its start for each of the day's records.
 */
function asListOfIds(where: SQL | undefined): SQL {
  return sql`${records.id} = any(array(select id from ${records} where ${where}))`;
}

export function cursorOf(id: string, time: Date | null): string {
  return `${time?.getTime()}.${id}`;
}

function keyIn(cursor: string): SQL {
  const [, ms, id] = /^(\d{1,14})\.(auth_[0-9a-f]{32})$/.exec(cursor) ?? [];
  if (!id)
    throw new Refusal('invalid_cursor', 'That address is cut short or mistyped.', 'Open the list again.');
  return sql`(${new Date(Number(ms)).toISOString()}, ${id})`;
}

import { and, eq, inArray, isNotNull, isNull, or, sql, type SQL } from 'drizzle-orm';
import { unionAll } from 'drizzle-orm/pg-core';
import { SEARCHED_TRIGRAMS } from '../authorizations/expressions.ts';
import { authorizations as records } from '../authorizations/tables.ts';
import type { Db } from '../db/database.ts';
import { externalKeyOf } from '../values/invoice-number.ts';
import type { Search } from './page.ts';

export const MAX_MATCHES = 1000;
/** A trigram. No index serves anything shorter. */
const MIN_LENGTH = 3;

/** Pieces of `SEARCHED_TEXT`, any one of which makes a match. */
type Needles = Record<'whole' | 'part', string[]>;

/**
 * The records `among` these whose `field`, which is `SEARCHED_TEXT` or a part of it, holds the text, whatever its case, punctuation and
 * leading zeros. Where too many hold it, that is said: a list that was merely cut short would pass as complete.
 */
export async function findNumber(
  db: Db,
  field: SQL,
  text: string,
  extent: keyof Needles,
  among: SQL | undefined,
): Promise<{ matches: SQL | undefined; leftOut: Search['leftOut'] }> {
  const spellings = extent === 'part' ? [text, ...withoutPrefix(text)] : [text];
  const needles = await needlesOf(db, spellings);
  const asked = await idsHolding(db, field, needles[extent], among);
  const ids = asked ?? (extent === 'part' ? await idsHolding(db, field, needles.whole, among) : undefined);

  // The forms keep only Latin letters, so the key is what finds a number in another script.
  const hasKey = eq(records.externalKey, externalKeyOf(text));
  const matches = or(
    inArray(records.id, ids ?? []),
    and(isNull(records.finishedAt), hasKey),
    and(isNotNull(records.finishedAt), hasKey),
  );
  return { matches, leftOut: asked ? undefined : ids ? 'parts' : 'all' };
}

/** A supplier asks about RE-77812, and the reference says "Invoice 77812". A year or a short number tells too little. */
function withoutPrefix(text: string): string[] {
  const number = /^\D+(\d.*)$/.exec(text)?.[1] ?? '';
  return /^(?!(?:19|20)\d\d$)(?:\d\D*){4}/.test(number) ? [number] : [];
}

async function needlesOf(db: Db, spellings: string[]): Promise<Needles> {
  const rows = await db
    .select({ forms: sql<string>`search_forms(spelling)` })
    .from(sql`unnest(${sql.param(spellings)}::text[]) as spelling`);
  const needles: Needles = { whole: [], part: [] };
  for (const { forms } of rows) {
    const [, compact = '', dotted = ''] = forms.split(' ');
    if (!compact) continue;
    needles.whole.push(dotted, ` ${compact} `);
    needles.part.push(dotted, compact.length < MIN_LENGTH ? ` ${compact} ` : compact);
  }
  return needles;
}

/** Gives nothing if there are too many. Only final records are indexed, so the few open ones are read. */
async function idsHolding(
  db: Db,
  field: SQL,
  needles: string[],
  among: SQL | undefined,
): Promise<string[] | undefined> {
  if (needles.length === 0) return [];
  const holds = sql`(${field}) like any(${sql.param(needles.map((needle) => `%${needle}%`))}::text[])`;
  const mayHold = or(...needles.map((needle) => sql`${SEARCHED_TRIGRAMS} @> trigrams(${needle})`));
  const rows = await unionAll(
    db
      .select({ id: records.id })
      .from(records)
      .where(and(isNull(records.finishedAt), among, holds)),
    db
      .select({ id: records.id })
      .from(records)
      .where(and(isNotNull(records.finishedAt), among, mayHold, holds)),
  ).limit(MAX_MATCHES + 1);
  return rows.length > MAX_MATCHES ? undefined : rows.map(({ id }) => id);
}

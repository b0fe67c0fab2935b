import { and, eq, isNotNull } from 'drizzle-orm';
import type { Core } from '../authorizations/core.ts';
import { expireOverdue } from '../authorizations/expire.ts';
import { talliesAmong } from '../authorizations/run-summary.ts';
import { IS_NO_LINE } from '../authorizations/expressions.ts';
import { authorizations, type Authorization } from '../authorizations/tables.ts';
import { readFilter, type Filter } from '../search/filter.ts';
import { cursorOf, pageOfRecords } from '../search/page.ts';
import { searchFor, withLinesFolded } from '../search/search.ts';
import { rowViews } from './record-view.ts';

const PAGE_SIZE = 20;
const AMBIGUOUS =
  'This could be two amounts or two dates, so it was searched for only as an invoice number. Write an amount like 1250.00, and a date like 2027-02-01.';

export type HistoryQuery = Partial<Record<'q' | 'before' | 'after', string | undefined>>;

/** One page of what has ended. A search also finds what is still open, and the lines of runs. */
export async function historyView(core: Core, principalIds: string[], query: HistoryQuery): Promise<object> {
  const { typed, problems, filter: asTyped } = readFilter({ q: query.q }, core.policy);
  const { q = '' } = typed;
  // Unlike the console, this page has no field of its own for an invoice number such as 1.250.
  const filter = asTyped ?? readFilter({ external_id: q }, core.policy).filter;
  if (!filter) return { q, problem: problems.q, records: [] };

  const pages = await Promise.all(principalIds.map((id) => pageOf(core, id, filter, query)));
  const found = pages
    .flatMap(({ records }) => records)
    .toSorted((a, b) => b.createdAt.getTime() - a.createdAt.getTime() || (a.id < b.id ? 1 : -1));
  const records = query.after ? found.slice(-PAGE_SIZE) : found.slice(0, PAGE_SIZE);
  const goesOn = found.length > PAGE_SIZE;
  const link = (name: 'before' | 'after', record: Authorization | undefined): string | undefined =>
    record &&
    `/account?${new URLSearchParams({ ...typed, [name]: cursorOf(record.id, record.createdAt) }).toString()}#history`;

  return {
    q,
    problem: pages.some(({ leftOut }) => leftOut)
      ? 'Too many of your requests hold this text, so some are left out. Type more of it.'
      : !asTyped && AMBIGUOUS,
    records: rowViews(core, records, await talliesAmong(core.db, records)),
    newer: (query.after ? goesOn : query.before) && link('after', records[0]),
    older: (query.after ?? goesOn) && link('before', records.at(-1)),
  };
}

/** Each identity is read on its own, in the order of its index. One record more than a page shows that it goes on. */
async function pageOf(
  core: Core,
  principalId: string,
  filter: Filter,
  { before, after }: HistoryQuery,
): Promise<{ records: Authorization[]; leftOut: unknown }> {
  await expireOverdue(core, principalId);
  const own = and(
    eq(authorizations.principalId, principalId),
    filter.search || filter.externalId ? undefined : and(isNotNull(authorizations.finishedAt), IS_NO_LINE),
  );
  const search = await searchFor(core.db, filter, undefined, own);
  const { items } = await pageOfRecords(
    core.db,
    withLinesFolded(search),
    after ?? before,
    PAGE_SIZE + 1,
    after ? 'newer' : 'older',
  );
  return { records: items, leftOut: search.leftOut };
}

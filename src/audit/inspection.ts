import { gt, type Column, type SQL } from 'drizzle-orm';
import type { Tx } from '../db/database.ts';

export const PAGE_SIZE = 500;

export type FindingKind =
  'changed' | 'removed' | 'reordered' | 'truncated' | 'forked' | 'checkpoint' | 'unsealed' | 'record';

/** One pass over one snapshot. Findings are handed on, not kept, so that memory stays flat. */
export interface Inspection {
  tx: Tx;
  report: (kind: FindingKind, message: string) => void;
  progress: (stage: string, done: number, total: number) => void;
}

/** Pages by key. The first has no lower bound, so that no row can hide below one. */
export async function* pagesOf<Row>(
  keyOf: (row: Row) => number | string,
  read: (isAfter: (key: Column) => SQL | undefined) => Promise<Row[]>,
): AsyncGenerator<Row[]> {
  let page = await read(() => undefined);
  for (let last = page.at(-1); last !== undefined; last = page.at(-1)) {
    yield page;
    if (page.length < PAGE_SIZE) return;
    const bound = keyOf(last);
    page = await read((key) => gt(key, bound));
  }
}

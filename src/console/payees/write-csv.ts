import type { Core } from '../../authorizations/core.ts';
import { cellsOf, FIELDS, type Cells } from '../../payees/rows.ts';
import { searchPayees } from '../../payees/search.ts';
import { asText, csvOf } from '../export/formats.ts';

const PAGE_SIZE = 2000;
const FORMAT = csvOf(FIELDS, '.', (field) => (cells: Cells) => toCell(cells[field] ?? ''));

/** An apostrophe where `asText` puts one, before a formula or a number. */
const GUARD = /(?<=^|[,;])'(?='*[\s"]*[=+\-@＝＋－＠])|^'(?='*[\s(]*[.,]?\d)/g;

/** A value's own apostrophe in such a place is doubled, so that `fromCell` gives every value back. */
function toCell(value: string): string {
  return asText(value.replaceAll(GUARD, "''"));
}

export function fromCell(cell: string): string {
  return cell.replaceAll(GUARD, '');
}

/** The whole directory, in pieces. Accounts at a provider are left out: only the policy file can name them. */
export async function* directoryAsCsv({ db, policy }: Pick<Core, 'db' | 'policy'>): AsyncGenerator<string> {
  yield FORMAT.start;
  let cursor: string | undefined;
  do {
    const page = await searchPayees(db, policy.payees, { cursor, limit: PAGE_SIZE });
    const rows = page.items
      .filter(({ payee }) => !('destination' in payee))
      .map(({ id, payee }) => cellsOf(id, payee));
    yield FORMAT.lines(rows);
    cursor = page.nextCursor;
  } while (cursor !== undefined);
}

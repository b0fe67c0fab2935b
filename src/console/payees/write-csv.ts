import type { Core } from '../../authorizations/core.ts';
import { cellsOf, FIELDS, type Cells } from '../../payees/rows.ts';
import { searchPayees } from '../../payees/search.ts';
import { asText, csvOf } from '../export/formats.ts';

const PAGE_SIZE = 2000;
export const PAYEES_CSV = csvOf(FIELDS, '.', (field) => (cells: Cells) => toCell(cells[field] ?? ''));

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
export async function* directoryRows({ db, policy }: Pick<Core, 'db' | 'policy'>): AsyncGenerator<Cells[]> {
  let cursor: string | undefined;
  do {
    const page = await searchPayees(db, policy.payees, { cursor, limit: PAGE_SIZE });
    yield page.items.flatMap(({ id, payee }) => ('destination' in payee ? [] : cellsOf(id, payee)));
    cursor = page.nextCursor;
  } while (cursor !== undefined);
}

export async function* directoryAsCsv(source: Pick<Core, 'db' | 'policy'>): AsyncGenerator<string> {
  yield PAYEES_CSV.start;
  for await (const rows of directoryRows(source)) yield PAYEES_CSV.lines(rows);
}

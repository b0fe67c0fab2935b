import { stringify } from 'csv-stringify/sync';
import type { Core } from '../../authorizations/core.ts';
import type { Payee } from '../../payees/payee.ts';
import { cellsOf, FIELDS } from '../../payees/rows.ts';
import { searchPayees } from '../../payees/search.ts';
import { asText } from '../export/formats.ts';

const PAGE_SIZE = 2000;
const OPTIONS = { record_delimiter: 'windows', quoted_match: /[,;\t]/ };

/** An apostrophe where `asText` puts one, before a formula or a number. */
const GUARD = /(?<=^|[,;])'(?='*[\s"]*[=+\-@＝＋－＠])|^'(?='*[\s(]*[.,]?\d)/g;

/** A value's own apostrophe in such a place is doubled, so that `fromCell` gives every value back. */
function toCell(value: string): string {
  return asText(value.replaceAll(GUARD, "''"));
}

export function fromCell(cell: string): string {
  return cell.replaceAll(GUARD, '');
}

export const HEADER = stringify([[...FIELDS]], { ...OPTIONS, bom: true });

export function payeeLines(entries: { id: string; payee: Payee }[]): string {
  const rows = entries
    .map(({ id, payee }) => cellsOf(id, payee))
    .map((cells) => FIELDS.map((field) => toCell(cells[field] ?? '')));
  return stringify(rows, OPTIONS);
}

/** The whole directory, in pieces. Accounts at a provider are left out: only the policy file can name them. */
export async function* directoryAsCsv({ db, policy }: Pick<Core, 'db' | 'policy'>): AsyncGenerator<string> {
  yield HEADER;
  let cursor: string | undefined;
  do {
    const page = await searchPayees(db, policy.payees, { cursor, limit: PAGE_SIZE });
    yield payeeLines(page.items.filter(({ payee }) => !('destination' in payee)));
    cursor = page.nextCursor;
  } while (cursor !== undefined);
}

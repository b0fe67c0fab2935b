// The payee file that operators import, and the cells of every export.
import assert from 'node:assert/strict';
import { parse } from 'csv-parse/sync';
import { movementsCsv, type MovementRow } from '../../../src/console/export/movements.ts';
import { readSheet } from '../../../src/console/payees/read-csv.ts';
import { PAYEES_CSV } from '../../../src/console/payees/write-csv.ts';
import type { DirectoryEntry } from '../../../src/payees/directory.ts';
import { parsePayeeId } from '../../../src/payees/ids.ts';
import { cellsOf, payeeIn } from '../../../src/payees/rows.ts';
import { mutationsOf } from '../mutations.ts';
import { assertStorable, unlessRefused, type Target } from '../target.ts';

const words = ', ; " "" \' = + - @ ＝ ( 007 1e+5 1.00 1/2/27 sep= name iban \r\n'.split(' ');

const exportOf = (entries: DirectoryEntry[]) =>
  PAYEES_CSV.start + PAYEES_CSV.lines(entries.map(({ id, payee }) => cellsOf(id, payee)));

const EXPORTED = exportOf([
  { id: '007', payee: { name: '=Acme, "BV"; +1', iban: 'NL91ABNA0417164300' } },
  {
    id: 'smith',
    payee: {
      name: "'t Huis",
      account: { country: 'US', bank_code: '021000021', number: '0012345' },
      address: { building: '1/2', postcode: '01234', town: 'Salem', country: 'US' },
    },
  },
]);
const TYPED = 'sep=;\nName;IBAN;City;Country;Notes\nMüller;NL91ABNA0417164300;Köln;DE;"two\nlines"\n';

export const payeeFiles: Target = {
  inputs: mutationsOf(
    [
      EXPORTED,
      TYPED,
      Buffer.from(TYPED, 'latin1'),
      Buffer.from(`\ufeff${TYPED.replaceAll(';', '\t')}`, 'utf16le'),
    ],
    words,
  ),
  check(input) {
    const sheet = unlessRefused(() => readSheet(input));
    assertStorable(sheet);
    const entries = (sheet?.rows ?? []).flatMap(
      ({ cells }) =>
        unlessRefused(() => ({ id: parsePayeeId(cells.id || 'id'), payee: payeeIn(cells) })) ?? [],
    );
    if (entries.length === 0) return false;

    const exported = exportOf(entries);
    assertNoFormula(exported);
    const again = readSheet(Buffer.from(exported));
    assert.deepEqual(again.problems, []);
    const readBack = again.rows.map(({ cells }) => ({ id: cells.id, payee: payeeIn(cells) }));
    assert.deepEqual(readBack, entries, 'An export imports as it was');
    return true;
  },
};

export const csvCells: Target = {
  inputs: mutationsOf(
    ['Acme~Invoice 7', '=1+1~ @SUM(A1)', 'a;-2~"b",\t+3', '00123~1.5e3~(12)', 'two\r\n=lines'],
    words,
  ),
  check(input) {
    // These come from the database, which holds only well-formed text.
    const [payee_name = '', reference = '', provider_reference = ''] = input
      .toString()
      .replaceAll('\0', '')
      .split('~');
    const texts = { payee_name, reference, provider_reference };
    for (const mark of ['.', ','] as const) {
      const { start, lines } = movementsCsv(mark);
      const file = start + lines([texts as MovementRow]);
      assertNoFormula(file);
      const delimiter = mark === '.' ? ',' : ';';
      const rows = parse<Record<string, string>>(file, { delimiter, bom: true, columns: true });
      assert.equal(rows.length, 1);
      for (const [column, text] of Object.entries(texts)) {
        const cell = rows[0]![column]!;
        assert.equal(withoutApostrophes(cell), withoutApostrophes(text));
        assert.doesNotMatch(cell, /^(?:0\d+|\d{16,})$/, 'A code keeps its digits');
      }
    }
    return true;
  },
};

const withoutApostrophes = (cell: string) => cell.replaceAll("'", '');

/** Under any delimiter, and whether or not the spreadsheet heeds quotation marks. */
function assertNoFormula(file: string): void {
  for (const cell of file.split(/[,;\t\r\n]/)) assert.doesNotMatch(cell, /^[\s"]*[=+\-@＝＋－＠]/);
}

import { COLUMNS, type AdjustmentRow, type Row } from './rows.ts';

export type DecimalMark = '.' | ',';

export interface Format<Line = Row> {
  extension: string;
  contentType: string;
  start: string;
  lines: (rows: Line[]) => string;
  /** The last line of an export that broke off. */
  failure: string;
}

const FAILURE = 'EXPORT FAILED: this file is incomplete. Export again.';
const AMOUNTS: readonly string[] = ['amount', 'fees', 'adjusted_amount'];
const DAYS: readonly string[] = ['booking_date', 'execute_on'];

export const JSON_LINES: Format<object> = {
  extension: 'jsonl',
  contentType: 'application/jsonl; charset=utf-8',
  start: '',
  lines: (rows) =>
    rows.map((row) => `${JSON.stringify(row, (_key, value: unknown) => value ?? null)}\n`).join(''),
  // Not JSON, so that a program reading the file stops at it.
  failure: `${FAILURE}\n`,
};

/** Of the records. */
export function csv(decimalMark: DecimalMark): Format {
  return csvOf(COLUMNS, decimalMark, (column): Cell<Row> => {
    if (column === 'adjustments') return (row) => asText(row.adjustments.map(inWords).join(' | '));
    let write = asText;
    if (DAYS.includes(column)) write = (value) => (/^\d{4}-\d\d-\d\d$/.test(value) ? value : asText(value));
    if (AMOUNTS.includes(column))
      write = (value) => (value.startsWith('-') ? asText(value) : asAmount(value, decimalMark));
    return (row) => {
      const value = row[column];
      return value ? write(value) : '';
    };
  });
}

type Cell<Line> = (row: Line) => string;

/** Spreadsheets that write decimals with a comma expect semicolons, and would read 1.250 dinars as 1250. */
export function csvOf<Line, Column extends string>(
  columns: readonly Column[],
  decimalMark: DecimalMark,
  cellOf: (column: Column) => Cell<Line>,
): Format<Line> {
  const [delimiter, cells] = [decimalMark === '.' ? ',' : ';', columns.map(cellOf)];
  return {
    extension: 'csv',
    contentType: 'text/csv; charset=utf-8',
    start: `\ufeff${csvLine(columns, delimiter)}`,
    lines: (rows) =>
      rows
        .map((row) =>
          csvLine(
            cells.map((cell) => cell(row)),
            delimiter,
          ),
        )
        .join(''),
    failure: `${FAILURE}\r\n`,
  };
}

/** Also the delimiters that we don't use, since a spreadsheet may expect one of those. */
const NEEDS_QUOTES = /[",;\t\r\n]/;

/** RFC 4180. With csv-stringify, which the tests compare it with, an export takes nearly twice as long. */
function csvLine(cells: readonly string[], delimiter: string): string {
  return `${cells.map((cell) => (cell && NEEDS_QUOTES.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell)).join(delimiter)}\r\n`;
}

/**
 * It is not enough to look at a cell's first character. A spreadsheet also skips
 * spaces, and one that expects the other delimiter starts a new cell in the middle of ours.
 */
const CELL_START = /(?<=^|[,;\t\r\n])(?:[\s"]*([=+\-@＝＋－＠])|[\s"]+)/g;
/** Nearly every text: one cell that starts with a letter or a digit. Seeing that is much quicker than replacing nothing. */
const PLAIN = /^\w[^,;\t\r\n]*$/;
/** What a spreadsheet would turn into a number or a date, losing zeros or digits. */
const NUMBER_LIKE = /^[\s(]*[.,]?\d[\d\s.,:/%)-]*(?:e[+-]?\d+)?$/i;
const SAFE_INTEGER = /^[1-9]\d{0,10}$/;

export function asText(value: string): string {
  const escaped = PLAIN.test(value) ? value : value.replaceAll(CELL_START, withoutFormula);
  return NUMBER_LIKE.test(value) && !SAFE_INTEGER.test(value) ? `'${escaped}` : escaped;
}

/** Blanks are matched even with no sign after them, or each of many line ends would search through the rest. */
function withoutFormula(start: string, sign: string | undefined): string {
  return sign ? `'${start.replaceAll(/[\t\r\n]/g, "$&'")}` : start;
}

export function asAmount(value: string, decimalMark: DecimalMark): string {
  return /^-?\d+(\.\d+)?$/.test(value) ? value.replace('.', decimalMark) : asText(value);
}

function inWords({ kind, amount, booking_date: date, reference }: AdjustmentRow): string {
  return [kind, amount, date && `booked ${date}`, reference && `ref ${reference}`].filter(Boolean).join(' ');
}

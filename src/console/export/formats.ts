import { stringify } from 'csv-stringify/sync';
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
  return csvOf(COLUMNS, decimalMark, (row: Row, column) => {
    if (column === 'adjustments') return asText(row.adjustments.map(inWords).join(' | '));
    const value = row[column] ?? '';
    if (DAYS.includes(column) && /^\d{4}-\d\d-\d\d$/.test(value)) return value;
    return AMOUNTS.includes(column) && !value.startsWith('-') ? asAmount(value, decimalMark) : asText(value);
  });
}

/** Spreadsheets that write decimals with a comma expect semicolons, and would read 1.250 dinars as 1250. */
export function csvOf<Line, Column extends string>(
  columns: readonly Column[],
  decimalMark: DecimalMark,
  cell: (row: Line, column: Column) => string,
): Format<Line> {
  const options = {
    delimiter: decimalMark === '.' ? ',' : ';',
    record_delimiter: 'windows',
    quoted_match: /[,;\t\r\n]/,
  };
  return {
    extension: 'csv',
    contentType: 'text/csv; charset=utf-8',
    start: stringify([[...columns]], { ...options, bom: true }),
    lines: (rows) =>
      stringify(
        rows.map((row) => columns.map((column) => cell(row, column))),
        options,
      ),
    failure: `${FAILURE}\r\n`,
  };
}

/**
 * The library's `escape_formulas` looks only at a cell's first character. A spreadsheet also skips
 * spaces, and one that expects the other delimiter starts a new cell in the middle of ours.
 */
const CELL_START = /(?<=^|[,;\t\r\n])(?:[\s"]*([=+\-@＝＋－＠])|[\s"]+)/g;
/** What a spreadsheet would turn into a number or a date, losing zeros or digits. */
const NUMBER_LIKE = /^[\s(]*[.,]?\d[\d\s.,:/%)-]*(?:e[+-]?\d+)?$/i;
const SAFE_INTEGER = /^[1-9]\d{0,10}$/;

export function asText(value: string): string {
  const escaped = value.replaceAll(CELL_START, withoutFormula);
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

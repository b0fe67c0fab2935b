import type { Report, Result } from '../run.ts';
import { happenedInWords, outcomeInWords, summaryOf } from './messages.ts';

const INDENT = '  ';
const GAP = ' | ';

/** Printed row by row, since a run against staging takes minutes. */
export function tableHead(width: number): string {
  return `${columns(['Tried', 'Expected', 'Happened'], width)}\n${'-'.repeat(width)}`;
}

export function tableRow(result: Result, width: number): string {
  const cells = columns([result.tried, result.expected, happenedInWords(result)], width);
  return `${outcomeInWords(result)}  ${result.id}\n${cells}`;
}

export function tableFoot(report: Report): string {
  const wrong = report.problem
    ? []
    : report.scenarios.filter(({ outcome, waived }) => outcome !== 'passed' && !waived);
  return ['', ...wrong.map((result) => `${outcomeInWords(result)}  ${result.id}`), ...summaryOf(report)].join(
    '\n',
  );
}

function columns(cells: string[], width: number): string {
  const each = Math.floor((width - INDENT.length - GAP.length * (cells.length - 1)) / cells.length);
  const line = new RegExp(`\\S.{0,${each - 1}}(?=\\s|$)|\\S{${each}}`, 'gu');
  const wrapped = cells.map((cell) => cell.match(line) ?? []);
  return Array.from({ length: Math.max(...wrapped.map(({ length }) => length)) }, (_unused, row) =>
    (INDENT + wrapped.map((lines) => (lines[row] ?? '').padEnd(each)).join(GAP)).trimEnd(),
  ).join('\n');
}

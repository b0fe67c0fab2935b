// A run's receipt lists every line, and says which of them each signature covers.
import { coveringLines } from '../authorizations/run-terms.ts';
import { ensure, ensureSame } from './checks.ts';
import type { Receipt, ReceiptLine, RunTerms } from './format.ts';
import { demandsApproval, isLineOf } from './runs.ts';

export function checkLines({ terms, lines, confirmation, approval, status }: Receipt): void {
  ensure(
    (terms.kind === 'run') === Boolean(lines),
    'run',
    'A run’s receipt lists its lines, and no other does.',
  );
  // `completed` means paid, which is true only of single lines.
  ensure(
    status !== (terms.kind === 'run' ? 'completed' : 'closed'),
    'run',
    `A ${terms.kind} never ends as ${status}.`,
  );
  if (terms.kind !== 'run' || !lines) return;

  const signedRun = confirmation?.run?.terms;
  for (const [place, line] of lines.entries()) {
    const name = `Line ${line.terms.id}`;
    ensure(
      line.terms.id > (lines[place - 1]?.terms.id ?? ''),
      'run',
      `${name} is out of order, or there twice.`,
    );
    ensure(isLineOf(line.terms, terms), 'run', `${name} belongs to another run.`);
    ensure(line.signed || !line.approved, 'run', `${name} was approved, but never signed.`);
    const wasSent = line.status === 'completed' || line.status === 'failed';
    const mayGo =
      status === 'closed' && line.signed && (line.approved || !demandsApproval(line.terms, signedRun));
    ensure(mayGo || !wasSent, 'run', `${name} was sent without the signatures that it needs.`);
  }

  const [signed, approved] = [lines.filter((line) => line.signed), lines.filter((line) => line.approved)];
  ensureCovers(terms, lines, 'The run’s terms do not cover exactly the lines that are listed.');
  ensureCovers(signedRun, signed, 'The confirmation does not cover exactly the lines marked as signed.');
  ensureCovers(
    approval?.run?.terms,
    approved,
    'The approval does not cover exactly the lines marked as approved.',
  );
}

/** Where there are no lines, there must be no terms either. */
function ensureCovers(terms: RunTerms | undefined, lines: ReceiptLine[], otherwise: string): void {
  const covered =
    lines.length > 0 ? { ...terms, ...coveringLines(lines.map((line) => line.terms)).covering } : undefined;
  ensureSame(terms, covered, 'run', otherwise);
}

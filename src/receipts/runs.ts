// What ties a signature over a run to one line, in a receipt or an order, or to the run's own receipt.
import { isDeepStrictEqual } from 'node:util';
import { isIncluded } from '../audit/merkle.ts';
import { hashOfLine } from '../authorizations/run-terms.ts';
import { fitsIn } from '../values/decimal-sums.ts';
import { decode, ensure } from './checks.ts';
import type { Assertion, ReceiptTerms, RunTerms } from './format.ts';

const SHARED_WITH_LINES = ['principal', 'client', 'provider', 'from_account'];

/** What the passkey must have signed: the terms themselves, or for a run or one of its lines, the run's signed terms. */
export function termsSignedFor(terms: ReceiptTerms, { run }: Pick<Assertion, 'run'>, name: string): object {
  if (!run) {
    ensure(terms.kind !== 'run' && terms.run_id === undefined, 'run', `${name} is not for a run.`);
    return terms;
  }
  const { index, path, terms: signed } = run;
  if (terms.kind === 'run') {
    ensure(index === undefined && path === undefined, 'run', `${name} is a line’s, and not the run’s.`);
    ensure(isNarrowing(signed, terms), 'run', `${name} is for another run.`);
    return signed;
  }

  ensure(terms.kind === 'transfer' && isLineOf(terms, signed), 'run', `${name} is for another run.`);
  // The size is the signed one, which leaves one place in the tree for each path.
  const tree = { size: signed.count, root: decode(signed.lines_root) };
  ensure(
    index !== undefined && path && isIncluded(hashOfLine(terms), { index, path: path.map(decode) }, tree),
    'run',
    `${name} does not cover this payment.`,
  );
  // One line can't show that the totals are its run's sums, but it can show that they are too small.
  ensure(fitsIn(terms, signed.totals), 'run', `${name} signs totals that are less than this payment.`);
  return signed;
}

/** An approver can take lines away from what the payer signed, and add none. */
export function checkApprovalNarrows(confirmation: Assertion | null, approval: Assertion | null): void {
  if (!approval?.run) return;
  ensure(
    confirmation?.run && isNarrowing(approval.run.terms, confirmation.run.terms),
    'run',
    'The approval covers more than the payer signed.',
  );
}

/** A line waits for approval whenever any line that was signed with it needs one. */
export function demandsApproval(terms: ReceiptTerms, signedRun: RunTerms | null | undefined): boolean {
  return (terms.kind === 'transfer' && terms.second_approval) || (signedRun?.second_approval ?? false);
}

export function isLineOf(line: Record<string, unknown>, run: RunTerms): boolean {
  return (
    line.run_id === run.id &&
    SHARED_WITH_LINES.every((member) => isDeepStrictEqual(line[member], run[member]))
  );
}

/** As far as terms alone can show it: the same run, with no more lines and no more money. */
function isNarrowing(narrow: RunTerms, wide: RunTerms): boolean {
  const { count, totals, lines_root, second_approval } = narrow;
  return (
    isDeepStrictEqual(narrow, { ...wide, count, totals, lines_root, second_approval }) &&
    count <= wide.count &&
    totals.every((total) => fitsIn(total, wide.totals))
  );
}

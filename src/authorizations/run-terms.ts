// How one signature covers many payments. docs/receipts.md specifies this, so it never changes. The offline
// verifier loads it too, so it imports no code of this folder.
import canonicalize from 'canonicalize';
import { leafHash, treeOf } from '../audit/merkle.ts';
import { sumsByCurrency } from '../values/decimal-sums.ts';
import type { RunTerms, TransferTerms } from './terms.ts';

type Covering = Pick<RunTerms, 'count' | 'totals' | 'lines_root' | 'second_approval'>;

/** Shows that a line is among those that a signature covers. A sibling's random id makes its hash unguessable. */
export interface LineProof {
  index: number;
  path: string[];
}

export function hashOfLine(terms: object): Buffer {
  return leafHash(canonicalize(terms) ?? '');
}

/** The members of a run's terms that stand for exactly these lines, and each line's proof by its id. */
export function coveringLines(
  lines: readonly Pick<TransferTerms, 'id' | 'amount' | 'currency' | 'second_approval'>[],
): {
  covering: Covering;
  proofs: Map<string, LineProof>;
} {
  const ordered = lines.toSorted((a, b) => (a.id < b.id ? -1 : 1));
  const { root, paths } = treeOf(ordered.map(hashOfLine));
  const proofOf = (index: number): LineProof => ({
    index,
    path: (paths[index] ?? []).map((hash) => hash.toString('base64url')),
  });
  return {
    covering: {
      count: lines.length,
      totals: sumsByCurrency(lines),
      lines_root: root.toString('base64url'),
      second_approval: lines.some((line) => line.second_approval),
    },
    proofs: new Map(ordered.map(({ id }, index) => [id, proofOf(index)])),
  };
}

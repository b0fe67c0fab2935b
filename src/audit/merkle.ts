// The Merkle tree of RFC 6962, section 2.1. Sizes may pass 2^32, so nothing here shifts bits.
import { hash } from 'node:crypto';

export const HASH_BYTES = 32;

/** The leaves from `start` up to, but without, `end`: the RFC's D[start:end]. */
export interface Span {
  start: number;
  end: number;
}

/** All that appending needs to know of a tree: the roots of its perfect subtrees, largest first. */
export interface Frontier {
  size: number;
  peaks: Buffer[];
}

export function leafHash(leaf: Buffer): Buffer {
  return hash('sha256', Buffer.concat([Buffer.of(0), leaf]), 'buffer');
}

function nodeHash(left: Buffer, right: Buffer): Buffer {
  return hash('sha256', Buffer.concat([Buffer.of(1), left, right]), 'buffer');
}

export function rootOf(peaks: readonly Buffer[]): Buffer {
  if (peaks.length === 0) return hash('sha256', '', 'buffer');
  return peaks.reduceRight((right, left) => nodeHash(left, right));
}

/** Gives the roots of the perfect subtrees that end with this leaf, of 1, 2, 4 and more leaves. */
export function append(frontier: Frontier, leaf: Buffer): Buffer[] {
  const completed = [leaf];
  let top = leaf;
  for (let size = frontier.size; size % 2 === 1; size = (size - 1) / 2) {
    const left = frontier.peaks.pop();
    if (!left) throw new Error('A frontier has one peak for each set bit of its size');
    top = nodeHash(left, top);
    completed.push(top);
  }
  frontier.peaks.push(top);
  frontier.size += 1;
  return completed;
}

/** A subtree as perfect subtrees, largest first. `rootOf` their hashes is its hash. */
export function perfectParts({ start, end }: Span): Span[] {
  if (start === end) return [];
  const middle = start + powerOfTwoBelow(end - start + 1);
  return [{ start, end: middle }, ...perfectParts({ start: middle, end })];
}

/** The subtrees whose hashes are the audit path of section 2.1.1, from the leaf up. */
export function inclusionSpans(index: number, end: number, start = 0): Span[] {
  if (end - start <= 1) return [];
  const middle = start + powerOfTwoBelow(end - start);
  return index < middle
    ? [...inclusionSpans(index, middle, start), { start: middle, end }]
    : [...inclusionSpans(index, end, middle), { start, end: middle }];
}

/** The subtrees whose hashes are the consistency proof of section 2.1.2, for 0 < oldSize <= end. */
export function consistencySpans(oldSize: number, end: number, start = 0): Span[] {
  if (oldSize === end) return start === 0 ? [] : [{ start, end }];
  const middle = start + powerOfTwoBelow(end - start);
  return oldSize <= middle
    ? [...consistencySpans(oldSize, middle, start), { start: middle, end }]
    : [...consistencySpans(oldSize, end, middle), { start, end: middle }];
}

/** A whole tree in memory: its root, and each leaf's audit path. */
export function treeOf(leaves: readonly Buffer[]): { root: Buffer; paths: Buffer[][] } {
  if (leaves.length <= 1) return { root: rootOf(leaves), paths: leaves.map(() => []) };
  const middle = powerOfTwoBelow(leaves.length);
  const [left, right] = [treeOf(leaves.slice(0, middle)), treeOf(leaves.slice(middle))];
  return {
    root: nodeHash(left.root, right.root),
    paths: [
      ...left.paths.map((path) => [...path, right.root]),
      ...right.paths.map((path) => [...path, left.root]),
    ],
  };
}

export function isIncluded(
  leaf: Buffer,
  { index, path }: { index: number; path: readonly Buffer[] },
  { size, root }: { size: number; root: Buffer },
): boolean {
  const isLeft = inclusionSpans(index, size).map(({ end }) => end <= index);
  if (!Number.isInteger(index) || index < 0 || index >= size) return false;
  if (path.length !== isLeft.length) return false;
  if ([leaf, root, ...path].some(({ length }) => length !== HASH_BYTES)) return false;
  return path
    .reduce(
      (below, sibling, level) => (isLeft[level] ? nodeHash(sibling, below) : nodeHash(below, sibling)),
      leaf,
    )
    .equals(root);
}

function powerOfTwoBelow(count: number): number {
  let power = 1;
  while (power * 2 < count) power *= 2;
  return power;
}

import { asc } from 'drizzle-orm';
import type { PublicKey } from '../values/signing-keys.ts';
import { openCheckpoint, type Checkpoint } from './checkpoint.ts';
import { PAGE_SIZE, pagesOf, type Inspection } from './inspection.ts';
import { append, HASH_BYTES, rootOf, type Frontier } from './merkle.ts';
import { auditCheckpoints } from './tables.ts';
import { latestCheckpoint, type StoredCheckpoint } from './tree.ts';
import { ownHashOf, placeOf, rehash, sealedEvents, type StoredLeaf } from './verify-events.ts';

/**
 * Rebuilds the tree from its first leaf, and compares it with each event, each stored hash and each
 * checkpoint on the way. Gives the number of leaves.
 */
export async function checkTree(
  inspection: Inspection,
  keys: readonly PublicKey[],
  kept: Checkpoint | undefined,
): Promise<number> {
  const { tx, report, progress } = inspection;
  const signedSize = (await latestCheckpoint(tx))?.size ?? 0;
  const frontier: Frontier = { size: 0, peaks: [] };
  const checkpoints = storedCheckpoints(inspection);
  let next = await checkpoints.next();
  let [previous, provedSize]: [StoredLeaf | undefined, number] = [undefined, 0];

  // Once the tree has diverged, every later hash differs too. Only the first fault of a sort is news.
  const told = new Set<string>();
  function once(sort: string, ...finding: Parameters<Inspection['report']>): void {
    if (!told.has(sort)) report(...finding);
    told.add(sort);
  }

  async function compareRoots(): Promise<void> {
    const { size, peaks } = frontier;
    if (kept?.size === size && !rootOf(peaks).equals(kept.root)) {
      report(
        'forked',
        `The log has forked from the kept checkpoint: its first ${size} events are not the ones signed then.`,
      );
    }
    for (; !next.done && next.value.size <= size; next = await checkpoints.next()) {
      const signed = openCheckpoint(next.value.note, keys);
      if (typeof signed === 'string') {
        once(signed, 'checkpoint', `The stored checkpoint of size ${next.value.size} ${signed}.`);
      } else if (signed.size === size && rootOf(peaks).equals(signed.root)) {
        provedSize = size;
      } else {
        once(
          'root',
          'changed',
          `The log is not the one that was signed at size ${signed.size}. It departs among leaves ${provedSize} to ${size - 1}.`,
        );
      }
    }
  }

  function extend(leaf: StoredLeaf): void {
    const expectedIndex = previous ? previous.index + 1 : 0;
    if (leaf.index !== expectedIndex) {
      report('removed', `Leaf ${expectedIndex} was removed, just before event ${placeOf(leaf)}.`);
      told.add('nodes');
    }
    const rebuilt = append(frontier, ownHashOf(leaf));
    if (!Buffer.concat(rebuilt).equals(leaf.hashes)) {
      const isPair =
        previous && rebuilt[1] && !leaf.hashes.subarray(HASH_BYTES, 2 * HASH_BYTES).equals(rebuilt[1]);
      const suspects =
        isPair && previous ? `${placeOf(previous)} or ${placeOf(leaf)}` : `${placeOf(leaf)} or one before it`;
      once(
        'nodes',
        'reordered',
        `Event ${suspects} was reordered or replaced: the tree’s stored hashes disagree there.`,
      );
    }
    previous = leaf;
  }

  await compareRoots();
  for await (const page of sealedEvents(inspection)) {
    const checkEvent = rehash(inspection, page);
    for (const leaf of page) {
      checkEvent(leaf);
      extend(leaf);
      if (frontier.size === kept?.size || (!next.done && next.value.size <= frontier.size))
        await compareRoots();
    }
    progress('Tree', frontier.size, signedSize);
  }

  const { size } = frontier;
  if (size < signedSize)
    report('truncated', `The log is truncated: it has ${size} events, but ${signedSize} were signed.`);
  if (size > signedSize) report('checkpoint', `No checkpoint signs the log from leaf ${signedSize} on.`);
  if (kept && size < kept.size) {
    report(
      'truncated',
      `The log is truncated: it has ${size} events, but the kept checkpoint signs ${kept.size}.`,
    );
  }
  return size;
}

async function* storedCheckpoints({ tx }: Inspection): AsyncGenerator<StoredCheckpoint> {
  const { size } = auditCheckpoints;
  for await (const page of pagesOf<StoredCheckpoint>(
    (checkpoint) => checkpoint.size,
    (isAfter) => tx.select().from(auditCheckpoints).where(isAfter(size)).orderBy(asc(size)).limit(PAGE_SIZE),
  )) {
    yield* page;
  }
}

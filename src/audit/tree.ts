import { asc, desc, eq, sql, type Column, type SQL } from 'drizzle-orm';
import type { Db } from '../db/database.ts';
import { consistencySpans, HASH_BYTES, inclusionSpans, perfectParts, rootOf, type Span } from './merkle.ts';
import { auditCheckpoints, auditEvents, auditLeaves, auditUnsealed } from './tables.ts';

export type StoredCheckpoint = typeof auditCheckpoints.$inferSelect;

export interface SealState {
  /** How many events are sealed. */
  size: number;
  sealedAt: Date | undefined;
  /** The time of the oldest event that waits. An idle log has an old seal too: only this means trouble. */
  waitingSince: Date | undefined;
}

/**
 * One parameter however many ids there are, and a plan that probes the index for each. Without the
 * subquery, a scan of a small table would parse the list again for every row.
 */
export function among(column: Column, ids: readonly number[]): SQL {
  return sql`${column} = any((select ${`{${ids.join(',')}}`}::text::bigint[])::bigint[])`;
}

export async function latestCheckpoint(db: Db): Promise<StoredCheckpoint | undefined> {
  const [latest] = await db.select().from(auditCheckpoints).orderBy(desc(auditCheckpoints.size)).limit(1);
  return latest;
}

export async function sealState(db: Db): Promise<SealState> {
  const latest = await latestCheckpoint(db);
  const first = db.select().from(auditUnsealed).orderBy(asc(auditUnsealed.eventId)).limit(1);
  const [waiting] = await db
    .select({ at: auditEvents.at })
    .from(auditEvents)
    .where(eq(auditEvents.id, first));
  return { size: latest?.size ?? 0, sealedAt: latest?.signedAt, waitingSince: waiting?.at };
}

export async function peaksAt(db: Db, size: number): Promise<Buffer[]> {
  const parts = perfectParts({ start: 0, end: size });
  return parts.map(await readSubtrees(db, parts));
}

/** By event id, for those of the events that are in the tree of this size. */
export async function inclusionProofs(
  db: Db,
  eventIds: readonly number[],
  size: number,
): Promise<Map<number, { index: number; path: Buffer[] }>> {
  const leaves = await db.select().from(auditLeaves).where(among(auditLeaves.eventId, eventIds));
  const wanted = leaves
    .filter(({ index }) => index < size)
    .map((leaf) => ({ ...leaf, spans: inclusionSpans(leaf.index, size) }));
  const hashOf = await readSubtrees(
    db,
    wanted.flatMap(({ spans }) => spans),
  );
  return new Map(wanted.map(({ eventId, index, spans }) => [eventId, { index, path: spans.map(hashOf) }]));
}

export async function consistencyProof(db: Db, oldSize: number, size: number): Promise<Buffer[]> {
  const spans = oldSize === 0 ? [] : consistencySpans(oldSize, size);
  return spans.map(await readSubtrees(db, spans));
}

/** One query for all the subtrees. Gives the way to the hash of each. */
async function readSubtrees(db: Db, spans: Span[]): Promise<(span: Span) => Buffer> {
  const lastLeaves = new Set(spans.flatMap(perfectParts).map(({ end }) => end - 1));
  const rows = await db
    .select()
    .from(auditLeaves)
    .where(among(auditLeaves.index, [...lastLeaves]));
  const stored = new Map(rows.map(({ index, hashes }) => [index, hashes]));

  function hashOfPerfect({ start, end }: Span): Buffer {
    const offset = Math.round(Math.log2(end - start)) * HASH_BYTES;
    const hash = stored.get(end - 1)?.subarray(offset, offset + HASH_BYTES);
    if (hash?.length !== HASH_BYTES) throw new Error(`The audit log’s tree is damaged at leaf ${end - 1}`);
    return hash;
  }
  return (span) => rootOf(perfectParts(span).map(hashOfPerfect));
}

import { and, asc, gt, sql } from 'drizzle-orm';
import type { Db, Tx } from '../db/database.ts';
import type { Clock } from '../values/clock.ts';
import type { SigningKeys } from '../values/signing-keys.ts';
import { logOriginOf, openCheckpoint, signCheckpoint } from './checkpoint.ts';
import { hashOfLeaf, leafOf } from './leaf.ts';
import { append, rootOf, type Frontier } from './merkle.ts';
import { auditCheckpoints, auditEvents, auditUnsealed } from './tables.ts';
import { among, latestCheckpoint, peaksAt, type StoredCheckpoint } from './tree.ts';

/** Small enough that hashing one batch holds up no request for long. */
export const BATCH_SIZE = 500;

export interface Sealing {
  db: Db;
  clock: Clock;
  /** The server's public origin. */
  origin: string;
  signingKeys: SigningKeys;
}

/** An event's id is queued by the transaction that inserts it, so the order of commits does not matter. */
export async function waitingIds(db: Db, limit: number, afterId?: number): Promise<number[]> {
  const rows = await db
    .select()
    .from(auditUnsealed)
    .where(afterId === undefined ? undefined : gt(auditUnsealed.eventId, afterId))
    .orderBy(asc(auditUnsealed.eventId))
    .limit(limit);
  return rows.map(({ eventId }) => eventId);
}

/** Appends waiting events and signs the new tree, all or nothing. Gives their ids: none if another is sealing. */
export function sealBatch({ db, clock, origin, signingKeys }: Sealing, afterId?: number): Promise<number[]> {
  return db.transaction(async (tx) => {
    if (!(await tryLock(tx))) return [];
    const ids = await waitingIds(tx, BATCH_SIZE, afterId);
    const latest = await latestCheckpoint(tx);
    const frontier = await signedFrontier(tx, latest, signingKeys);

    const isNew = sql`(select true from audit_leaves where event_id = audit_events.id) is null`;
    const events = await tx
      .select()
      .from(auditEvents)
      .where(and(among(auditEvents.id, ids), isNew))
      .orderBy(asc(auditEvents.id));
    const leaves = events.map((event) => ({
      index: frontier.size,
      event: event.id,
      hashes: Buffer.concat(append(frontier, hashOfLeaf(leafOf(event)))).toString('hex'),
    }));
    // As one parameter: building a list of 500 rows took as long as hashing them.
    await tx.execute(sql`
      insert into audit_leaves (leaf_index, event_id, hashes)
      select index, event, decode(hashes, 'hex')
      from json_to_recordset(${JSON.stringify(leaves)}::text::json) as (index bigint, event bigint, hashes text)`);
    await tx.delete(auditUnsealed).where(among(auditUnsealed.eventId, ids));

    // A new log gets a checkpoint of the empty tree, so that there is always one to fetch.
    const { size, peaks } = frontier;
    if (size !== latest?.size) {
      const note = signCheckpoint({ origin: logOriginOf(origin), size, root: rootOf(peaks) }, signingKeys[0]);
      await tx.insert(auditCheckpoints).values({ size, note, signedAt: clock() });
    }
    return ids;
  });
}

/** Only sealers take this lock. No business transaction waits for it. */
async function tryLock(tx: Tx): Promise<boolean> {
  const [lock] = await tx
    .select({ isHeld: sql<boolean>`held` })
    .from(sql`pg_try_advisory_xact_lock(hashtextextended('countersign sealer', 0)) as held`);
  return lock?.isHeld === true;
}

/** Builds only on what a trusted key signed, or the next checkpoint would vouch for a rewritten history. */
async function signedFrontier(
  tx: Tx,
  latest: StoredCheckpoint | undefined,
  keys: SigningKeys,
): Promise<Frontier> {
  if (!latest) return { size: 0, peaks: [] };
  const signed = openCheckpoint(latest.note, keys);
  if (typeof signed === 'string') {
    throw new Error(`The latest checkpoint ${signed}. SIGNING_KEYS must keep every retired key.`);
  }
  const peaks = await peaksAt(tx, signed.size);
  if (signed.size !== latest.size || !rootOf(peaks).equals(signed.root)) {
    throw new Error('The stored tree is not the one that was signed. Run `countersign audit verify`.');
  }
  return { size: signed.size, peaks };
}

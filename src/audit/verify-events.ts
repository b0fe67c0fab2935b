import { asc, count, eq, getTableColumns, sql, type Column, type SQL } from 'drizzle-orm';
import { manyRows, type RowOf } from '../db/many-rows.ts';
import { readAhead } from '../db/read-ahead.ts';
import type { AuditEvent } from './events.ts';
import { PAGE_SIZE, pagesOf, type Inspection } from './inspection.ts';
import { hashOfLeaf, leafOf } from './leaf.ts';
import { HASH_BYTES } from './merkle.ts';
import { auditEvents, auditLeaves } from './tables.ts';

export type StoredLeaf = typeof auditLeaves.$inferSelect;

/** Telling a move from a change costs a hash for each other suspect, so only this many are compared. */
const MAX_SUSPECTS_COMPARED = 10;
/** Of events that are compared with the leaves in one statement. Only those without a leaf are sent. */
const SPAN_SIZE = 20_000;

export function ownHashOf({ hashes }: StoredLeaf): Buffer {
  return hashes.subarray(0, HASH_BYTES);
}

export function placeOf({ eventId, index }: StoredLeaf): string {
  return `${eventId} (leaf ${index})`;
}

const { id: _id, ...OF_EVENT } = getTableColumns(auditEvents);
const SEALED = manyRows({ ...getTableColumns(auditLeaves), ...OF_EVENT });

/** A leaf with the event that it names. If that is gone, `type` is null like the event's other members. */
type Sealed = RowOf<typeof SEALED>;

/** Every leaf in the tree's order, a page at a time. */
export function sealedEvents({ tx }: Inspection): AsyncGenerator<Sealed[]> {
  const { index, eventId } = auditLeaves;
  const pages = pagesOf<Sealed>(
    (leaf) => leaf.index,
    (isAfter) =>
      SEALED.read(
        tx,
        tx
          .select(SEALED.fields)
          .from(auditLeaves)
          .leftJoin(auditEvents, eq(auditEvents.id, eventId))
          .where(isAfter(index))
          .orderBy(asc(index))
          .limit(PAGE_SIZE),
      ),
  );
  return readAhead(pages);
}

/** Hashes the events of one page anew. Gives the way to report on each leaf in its turn. */
export function rehash({ report }: Inspection, page: Sealed[]): (leaf: Sealed) => void {
  const suspects = new Set(page.filter((leaf) => !isSealedAs(eventOf(leaf), leaf)));
  const compared = [...suspects].slice(0, MAX_SUSPECTS_COMPARED).flatMap((leaf) => eventOf(leaf) ?? []);

  return (leaf) => {
    if (!suspects.has(leaf)) return;
    const event = eventOf(leaf);
    if (!event) return report('removed', `Event ${placeOf(leaf)} was removed.`);
    // Either the leaves were pointed at other events, or the events were given other ids.
    const moved = compared.find(
      (other) => isSealedAs(other, leaf) || isSealedAs({ ...other, id: event.id }, leaf),
    );
    if (moved)
      return report(
        'reordered',
        `Event ${placeOf(leaf)} was reordered: it stands where event ${moved.id} was sealed.`,
      );
    return report('changed', `Event ${placeOf(leaf)} was changed after it was sealed.`);
  };
}

function eventOf({
  eventId,
  at,
  type,
  principalId,
  authorizationId,
  actor,
  data,
  salt,
}: Sealed): AuditEvent | undefined {
  return type === null
    ? undefined
    : { id: eventId, at, type, principalId, authorizationId, actor, data, salt };
}

/** Finds the events that are neither sealed nor queued. Counts those that wait, and the records requested. */
export async function checkCoverage(
  { tx, report, progress }: Inspection,
  total: number,
): Promise<{ waiting: number; requested: number }> {
  const { id, type } = auditEvents;
  const counts = { seen: 0, waiting: 0, requested: 0 };
  // The first span has no lower bound, so that no event can hide below one.
  let after: SQL | undefined;
  for (;;) {
    const events = tx.select({ id, type }).from(auditEvents).where(after).orderBy(asc(id)).limit(SPAN_SIZE);
    const [span] = await tx
      .select({
        first: sql<string>`min(id)::text`,
        last: sql<string>`max(id)::text`,
        size: count(),
        requested: sql`count(*) filter (where type = 'requested')`.mapWith(Number),
      })
      .from(events.as('span'));
    if (!span?.size) return counts;

    const isInSpan = (column: Column): SQL => sql`${column} between ${span.first} and ${span.last}`;
    const leafless = await tx
      .select({
        id,
        type,
        isQueued: sql<boolean>`exists (select from audit_unsealed where event_id = audit_events.id)`,
      })
      .from(auditEvents)
      .where(
        sql`${isInSpan(id)} and not exists (
          select from ${auditLeaves} where event_id = audit_events.id and ${isInSpan(auditLeaves.eventId)})`,
      )
      .orderBy(asc(id));
    for (const event of leafless) {
      if (event.isQueued) counts.waiting += 1;
      else
        report(
          'unsealed',
          `Event ${event.id} (${event.type}) is not sealed and is not queued to be: it was slipped in, or its leaf was removed.`,
        );
    }
    counts.requested += span.requested;
    progress('Events', (counts.seen += span.size), total);
    after = sql`${id} > ${span.last}`;
  }
}

function isSealedAs(event: AuditEvent | undefined, leaf: StoredLeaf): boolean {
  try {
    return event !== undefined && hashOfLeaf(leafOf(event)).equals(ownHashOf(leaf));
  } catch {
    // What cannot be hashed, such as a time of `infinity`, was never sealed.
    return false;
  }
}

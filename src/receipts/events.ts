import { and, asc, eq, isNull, sql, type SQL } from 'drizzle-orm';
import { eventsOf, type AuditEvent } from '../audit/events.ts';
import { auditEvents } from '../audit/tables.ts';
import type { Db } from '../db/database.ts';
import { passkeyIdIn } from './evidence.ts';
import { isTransition } from './history.ts';

/**
 * What the initiator may read besides the transitions, always without actor and note. Any other type, an
 * operator's action or one added later, is given by hash alone.
 */
const SHOWN = [
  'adjusted',
  'card_unlinked',
  'grant_revoked',
  'stranger_visit',
  'prompt_dismissed',
  'passkey_enrolled',
  'link_accepted',
];

/** Strangers and agents can add events at will, and must not be able to make a receipt too large. */
const MAX_SIDE_EVENTS = 100;

export function isShown(event: AuditEvent): boolean {
  return isTransition(event) || SHOWN.includes(event.type);
}

/** The record's events, and those that say whose passkeys signed it. In the order of their ids. */
export async function eventsForReceipt(db: Db, authorizationId: string): Promise<AuditEvent[]> {
  const all = await eventsOf(db, authorizationId);
  const isEssential = (event: AuditEvent): boolean => isTransition(event) || event.type === 'adjusted';
  const own = [
    ...all.filter(isEssential),
    ...all.filter((event) => !isEssential(event)).slice(0, MAX_SIDE_EVENTS),
  ];

  const signed = all.findLast(({ type }) => type === 'signed');
  const approved = all.findLast(({ type }) => type === 'approved');
  const accepted = signed?.data.link_id
    ? await earlierEvent(db, signed, 'link_accepted', sql`data -> 'link' ->> 'id' = ${signed.data.link_id}`)
    : undefined;
  const enrolments = await Promise.all(
    [signed, approved, accepted]
      .filter((event) => event !== undefined)
      .map((event) =>
        earlierEvent(db, event, 'passkey_enrolled', sql`data ->> 'passkey_id' = ${passkeyIdIn(event) ?? ''}`),
      ),
  );

  const found = [...own, accepted, ...enrolments].filter((event) => event !== undefined);
  return [...new Map(found.map((event) => [event.id, event])).values()].toSorted((a, b) => a.id - b.id);
}

/** From the log, not from the passkey's or link's own row, which may have changed since. */
async function earlierEvent(
  db: Db,
  { actor }: AuditEvent,
  type: string,
  matches: SQL,
): Promise<AuditEvent | undefined> {
  if (!('principalId' in actor)) return undefined;
  const { principalId, authorizationId } = auditEvents;
  const [event] = await db
    .select()
    .from(auditEvents)
    .where(
      and(eq(principalId, actor.principalId), isNull(authorizationId), eq(auditEvents.type, type), matches),
    )
    .orderBy(asc(auditEvents.id))
    .limit(1);
  return event;
}

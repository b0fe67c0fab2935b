import { and, asc, eq } from 'drizzle-orm';
import type { Db, Tx } from '../db/database.ts';
import { auditEvents, type Actor } from './tables.ts';

export type { Actor };
export type AuditEvent = typeof auditEvents.$inferSelect;

export const SYSTEM: Actor = { kind: 'system' };

/** Takes a transaction because an event must commit together with the change it describes (G6). */
export async function recordEvent(tx: Tx, event: typeof auditEvents.$inferInsert): Promise<number> {
  const [stored] = await tx
    .insert(auditEvents)
    .values(event)
    .returning({ id: auditEvents.id })
    .prepare('record_event')
    .execute();
  if (!stored) throw new Error('The event was not stored');
  return stored.id;
}

export function eventsOf(db: Db, authorizationId: string, type?: string): Promise<AuditEvent[]> {
  return db
    .select()
    .from(auditEvents)
    .where(
      and(eq(auditEvents.authorizationId, authorizationId), type ? eq(auditEvents.type, type) : undefined),
    )
    .orderBy(asc(auditEvents.id));
}

import { and, asc, eq, sql } from 'drizzle-orm';
import { builtOnce } from '../db/built-once.ts';
import type { Db, Tx } from '../db/database.ts';
import { auditEvents, type Actor } from './tables.ts';

export type { Actor };
export type AuditEvent = typeof auditEvents.$inferSelect;

export const SYSTEM: Actor = { kind: 'system' };

export type NewEvent = Omit<typeof auditEvents.$inferInsert, 'id' | 'salt'>;

const insertEvent = builtOnce((db) =>
  db
    .insert(auditEvents)
    .values({
      at: sql.placeholder('at'),
      type: sql.placeholder('type'),
      principalId: sql.placeholder('principalId'),
      authorizationId: sql.placeholder('authorizationId'),
      actor: sql.placeholder('actor'),
      data: sql.placeholder('data'),
    })
    .returning({ id: auditEvents.id }),
);

/** Takes a transaction because an event must commit together with the change it describes (G6). */
export async function recordEvent(tx: Tx, event: NewEvent): Promise<number> {
  const { principalId = null, authorizationId = null } = event;
  const [stored] = await insertEvent(tx, { ...event, principalId, authorizationId });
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

import { sql } from 'drizzle-orm';
import type { Core } from '../authorizations/core.ts';
import { builtOnce } from '../db/built-once.ts';
import type { Tx } from '../db/database.ts';
import { applyEvidence } from './apply-evidence.ts';

const onStatement = builtOnce((db) =>
  db
    .select({ id: sql<string>`id` })
    .from(sql`unnest(${sql.placeholder('ids')}::text[]) as ended (id)`)
    .where(sql`exists (select from bank_entries where authorization_id = ended.id and movement is not null)`),
);

/**
 * A statement can show a payment that was never released, and no later import need name it again. Unless that is
 * booked as the payment ends, its invoice is free to pay again, and everyone is told that no money moved.
 */
export async function bookLate(core: Core, tx: Tx, endedIds: string[]): Promise<boolean> {
  const ids = (await onStatement(tx, { ids: endedIds })).map(({ id }) => id);
  return (await applyEvidence(core, tx, ids)).bookedLate > 0;
}

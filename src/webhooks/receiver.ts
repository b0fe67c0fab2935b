import { eq, sql } from 'drizzle-orm';
import type { Db } from '../db/database.ts';
import { canonicalDigestIn } from '../values/digest.ts';
import { webhookReceivers } from './tables.ts';

export type ReceiverState = Partial<Pick<typeof webhookReceivers.$inferSelect, 'goneAt' | 'pausedUntil'>>;

const digestOf = (url: string): string => canonicalDigestIn('hex', [url]);

export async function receiverStateOf(db: Db, url: string): Promise<ReceiverState> {
  const [row] = await db
    .select()
    .from(webhookReceivers)
    .where(eq(webhookReceivers.urlDigest, digestOf(url)));
  return row ?? {};
}

/** Answers come in any order, so a short pause never cuts a long one short. */
export async function saveReceiverState(db: Db, url: string, state: ReceiverState): Promise<void> {
  await db
    .insert(webhookReceivers)
    .values({ urlDigest: digestOf(url), ...state })
    .onConflictDoUpdate({
      target: webhookReceivers.urlDigest,
      set: {
        goneAt: sql`least(${webhookReceivers.goneAt}, excluded.gone_at)`,
        pausedUntil: sql`greatest(${webhookReceivers.pausedUntil}, excluded.paused_until)`,
      },
    });
}

export async function resetReceivers(db: Db): Promise<void> {
  await db.delete(webhookReceivers);
}

import { and, asc, eq, isNull, or, sql, type Column, type SQL } from 'drizzle-orm';
import { SYSTEM } from '../audit/events.ts';
import { recordAndNotify, type Outbox } from '../audit/notifications.ts';
import type { Core } from '../authorizations/core.ts';
import { STANDS } from '../authorizations/expressions.ts';
import type { Transfer } from '../authorizations/terms.ts';
import type { Db, Tx } from '../db/database.ts';
import type { Policy } from '../policy/policy.ts';
import { doublePayments } from './tables.ts';

export type DoublePayment = typeof doublePayments.$inferSelect;

/** Lists the pair in the console, and mails the approvers. */
export async function reportDoublePayment(
  core: Outbox & Pick<Core, 'clock' | 'log'>,
  tx: Tx,
  { id: authorizationId, principalId }: Transfer,
  others: Transfer[],
): Promise<void> {
  const at = core.clock();
  await tx
    .insert(doublePayments)
    .values(others.map(({ id }) => ({ authorizationId, otherId: id, foundAt: at })))
    .onConflictDoUpdate({
      target: [doublePayments.authorizationId, doublePayments.otherId],
      set: { foundAt: at, resolvedAt: null },
    });
  const data = { other_ids: others.map(({ id }) => id) };
  await recordAndNotify(core, tx, {
    at,
    type: 'paid_twice',
    principalId,
    authorizationId,
    actor: SYSTEM,
    data,
  });
  core.log.error({ authorizationId }, 'an invoice was paid twice, and needs an operator');
}

/** Oldest first: all, or one record's. A pair is left out once either payment has failed or come back in full. */
export function openDoublePayments(
  db: Db,
  { sharedChecks }: Pick<Policy, 'sharedChecks'>,
  { limit, of }: { limit: number; of?: string },
): Promise<DoublePayment[]> {
  const { authorizationId, otherId, foundAt } = doublePayments;
  const payerOf = (id: Column): SQL =>
    sql`(select principal_id from authorizations where id = ${id} and ${STANDS})`;
  const [one, other] = [payerOf(authorizationId), payerOf(otherId)];
  return db
    .select()
    .from(doublePayments)
    .where(
      and(
        isOpen(of),
        sharedChecks ? sql`${one} is not null and ${other} is not null` : sql`${one} = ${other}`,
      ),
    )
    .orderBy(asc(foundAt), asc(authorizationId))
    .limit(limit);
}

/** Takes the record's pairs off the list, and says whether it had any. */
export async function resolveDoublePayments(tx: Tx, authorizationId: string, now: Date): Promise<boolean> {
  return (
    (await tx.update(doublePayments).set({ resolvedAt: now }).where(isOpen(authorizationId)).returning())
      .length > 0
  );
}

function isOpen(of: string | undefined): SQL | undefined {
  const { authorizationId, otherId, resolvedAt } = doublePayments;
  return and(isNull(resolvedAt), of === undefined ? undefined : or(eq(authorizationId, of), eq(otherId, of)));
}

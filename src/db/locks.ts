import { sql } from 'drizzle-orm';
import { builtOnce } from './built-once.ts';
import type { Tx } from './database.ts';

const takeLocks = builtOnce((db) =>
  db
    .select({
      locked: sql`case when name like '~%' then pg_advisory_xact_lock_shared(hashtextextended(substr(name, 2), 0))
        else pg_advisory_xact_lock(hashtextextended(name, 0)) end`,
    })
    .from(sql`unnest(${sql.placeholder('names')}::text[]) as name`),
);

/**
 * Takes named locks, across replicas and until the commit, in the order given. To rule out deadlocks, every
 * transaction takes principals first and sorted, then the lock on freezes, then that on all invoices, then an
 * invoice, then an amount, and last the lock on budgets.
 * A statement sent right behind this one shares its round trip, and sees what committed during the wait.
 */
export async function lock(tx: Tx, names: readonly string[]): Promise<void> {
  await takeLocks(tx, { names });
}

/** For `lock`: any number of transactions may hold this name together, but none while another has it unshared. */
export function shared(name: string): string {
  return `~${name}`;
}

/** Every transaction that makes or changes a record, a card or a passkey holds its principal's lock. */
export function lockPrincipal(tx: Tx, principalId: string): Promise<void> {
  return lock(tx, [principalId]);
}

export function lockPrincipals(tx: Tx, principalIds: readonly string[]): Promise<void> {
  return lock(tx, [...new Set(principalIds)].toSorted());
}

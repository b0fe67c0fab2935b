import { and, asc, eq, isNull, sql } from 'drizzle-orm';
import { builtOnce } from '../db/built-once.ts';
import { selectForEach } from '../db/bulk.ts';
import type { Db, Tx } from '../db/database.ts';
import { LINKED_IDENTITIES } from '../identity/links.ts';
import type { AccountPolicy, Policy } from '../policy/policy.ts';
import { accountPayers } from './tables.ts';

export type Payer = typeof accountPayers.$inferSelect;

const ACCOUNT_IDS = sql<string[]>`array(
  select account_id from account_payers where principal_id in (select unnest(${LINKED_IDENTITIES})) and removed_at is null)`;

/** The accounts that this principal's agents may ask to pay from: its own, and those of the identity linked to it. */
export async function accountsOf(
  db: Db,
  { accounts }: Pick<Policy, 'accounts'>,
  principalId: string,
): Promise<AccountPolicy[]> {
  if (accounts.size === 0) return [];
  const [ids = []] = await selectForEach(db, { id: 'text' }, [{ id: principalId }], ACCOUNT_IDS);
  return [...accounts.values()].filter(({ source }) => ids.includes(source.id));
}

const membership = builtOnce((db) =>
  db
    .select({})
    .from(accountPayers)
    .where(
      and(
        eq(accountPayers.principalId, sql.placeholder('principalId')),
        eq(accountPayers.accountId, sql.placeholder('accountId')),
        isNull(accountPayers.removedAt),
      ),
    ),
);

/** For signing, a link counts for nothing: the other identity's passkeys were never vouched for. */
export async function isPayer(db: Db, principalId: string, accountId: string): Promise<boolean> {
  return (await membership(db, { principalId, accountId })).length > 0;
}

export function payersOf(db: Db, accountId: string): Promise<Payer[]> {
  return db
    .select()
    .from(accountPayers)
    .where(and(eq(accountPayers.accountId, accountId), isNull(accountPayers.removedAt)))
    .orderBy(asc(accountPayers.addedAt));
}

export async function addPayer(tx: Tx, principalId: string, accountId: string, addedAt: Date): Promise<void> {
  await tx
    .insert(accountPayers)
    .values({ principalId, accountId, addedAt })
    .onConflictDoUpdate({
      target: [accountPayers.principalId, accountPayers.accountId],
      set: { addedAt, removedAt: null },
    });
}

/** From one account, or from all. Gives the ids of those that the principal was a payer of. */
export async function removePayer(
  tx: Tx,
  principalId: string,
  accountId: string | undefined,
  removedAt: Date,
): Promise<string[]> {
  const ofAccount = accountId === undefined ? undefined : eq(accountPayers.accountId, accountId);
  const removed = await tx
    .update(accountPayers)
    .set({ removedAt })
    .where(and(eq(accountPayers.principalId, principalId), ofAccount, isNull(accountPayers.removedAt)))
    .returning();
  return removed.map((payer) => payer.accountId);
}

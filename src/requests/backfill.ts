import { and, asc, eq, isNotNull, sql } from 'drizzle-orm';
import { STANDS } from '../authorizations/expressions.ts';
import { authorizations } from '../authorizations/tables.ts';
import type { TransferTerms } from '../authorizations/terms.ts';
import type { Db, Tx } from '../db/database.ts';
import { lock } from '../db/locks.ts';
import { stamps } from '../db/tables.ts';
import { claimExisting, numberRows } from './claims.ts';
import { invoiceNumbers } from './tables.ts';

const DONE = { name: 'invoice_claims', value: 'complete' };
/** A reference can hold some 70 numbers, and a statement 65,535 values. */
const BATCH_SIZE = 250;

type Cursor = { createdAt: Date; id: string };

/**
 * Gives the transfers that were stored before migration 0003 their claims, and lists the invoices that were paid
 * twice. It is not part of that migration because the invoice key is not written in SQL. It can be stopped and run
 * again, also by two replicas at once, and no replica serves before it is done.
 */
export async function backfillClaims(db: Db): Promise<void> {
  let after: Cursor | undefined;
  do {
    after = await db.transaction(async (tx) => {
      await lock(tx, ['backfill claims']);
      // Asked under the lock, so that a slower replica writes nothing once a quicker one has begun to serve.
      if ((await tx.$count(stamps, eq(stamps.name, DONE.name))) > 0) return undefined;
      const last = await claimBatch(tx, after);
      if (last) return last;
      await listDoublePayments(tx);
      await tx.insert(stamps).values(DONE);
      return undefined;
    });
  } while (after);
}

/** Oldest first, so that the first request for an invoice holds its unique claim. Gives the last one read. */
async function claimBatch(tx: Tx, after: Cursor | undefined): Promise<Cursor | undefined> {
  const { id, principalId, createdAt, amountMinor } = authorizations;
  const batch = await tx
    .select({
      id,
      principalId,
      createdAt,
      terms: sql<TransferTerms>`terms`,
      stands: sql<boolean>`${STANDS}`,
    })
    .from(authorizations)
    .where(
      and(
        isNotNull(amountMinor),
        sql`(finished_at is null or status = 'completed')`,
        after && sql`(${createdAt}, ${id}) > (${after.createdAt.toISOString()}, ${after.id})`,
      ),
    )
    .orderBy(asc(createdAt), asc(id))
    .limit(BATCH_SIZE);

  await claimExisting(
    tx,
    { sharedChecks: true },
    batch.filter(({ stands }) => stands),
  );
  const numbers = batch.flatMap(numberRows);
  if (numbers.length > 0) await tx.insert(invoiceNumbers).values(numbers).onConflictDoNothing();
  return batch.at(-1);
}

/** Pairs each payment with up to five earlier ones of its invoice, its own payer's first. */
async function listDoublePayments(tx: Tx): Promise<void> {
  await tx.execute(sql`set local statement_timeout = 0`);
  await tx.execute(sql`
    insert into double_payments (authorization_id, other_id, found_at)
    select later.id, earlier.id, now()
    from invoice_claims claim
    join authorizations later on later.id = claim.authorization_id and later.processing_at is not null,
    lateral (
      select paid.id from invoice_claims other
      join authorizations paid on paid.id = other.authorization_id and paid.processing_at is not null
      where (other.invoice_key, other.payee_account, other.repeat_of) = (claim.invoice_key, claim.payee_account, claim.repeat_of)
        and (paid.created_at, paid.id) < (later.created_at, later.id)
      order by paid.principal_id <> later.principal_id, paid.created_at limit 5) as earlier
    where claim.unique_within is null`);
}

// Payment files: made once, handed out as often as asked, and never sent by Countersign itself.
import {
  and,
  asc,
  desc,
  eq,
  inArray,
  isNotNull,
  isNull,
  lte,
  or,
  sql,
  type SQL,
  getTableColumns,
} from 'drizzle-orm';
import { hash } from 'node:crypto';
import { recordEvent } from '../audit/events.ts';
import type { Actor } from '../audit/tables.ts';
import type { Core } from '../authorizations/core.ts';
import { transitionAll, type Cause } from '../authorizations/store.ts';
import { AWAITS_RELEASE, STANDS } from '../authorizations/expressions.ts';
import { AUTHORIZATION, authorizations } from '../authorizations/tables.ts';
import { isTransfer, releasedOrderOf, type Transfer } from '../authorizations/terms.ts';
import type { Db, Tx } from '../db/database.ts';
import { releaseIntoFile } from '../payments/release.ts';
import { covers } from '../policy/freezes.ts';
import type { AccountPolicy } from '../policy/policy.ts';
import { freezes } from '../policy/tables.ts';
import { findFileRail } from '../providers/choose.ts';
import { idForBank } from '../values/ids.ts';
import { decimalAmount } from '../values/money.ts';
import { Refusal } from '../values/refusal.ts';
import { totalsOf } from '../values/totals.ts';
import { bankBatches, bankEntries, bankFiles, fileDownloads } from './tables.ts';

/** Every request and release waits while a file is made. What does not fit goes into the next. */
export const MAX_PAYMENTS_IN_FILE = 5000;

const { bytes: _bytes, ...WITHOUT_BYTES } = getTableColumns(bankFiles);
export type BankFile = Omit<typeof bankFiles.$inferSelect, 'bytes'>;
export type Download = typeof fileDownloads.$inferSelect;

export function messageIdOf(fileId: string): string {
  return idForBank(fileId);
}

/** The account's payments that wait for a file, and are due up to and on this day. */
export function waitsForFile(accountId: string, until: string): SQL | undefined {
  const { byFile, sourceAccountId, executeOn } = authorizations;
  return and(
    AWAITS_RELEASE,
    byFile,
    eq(sourceAccountId, accountId),
    or(isNull(executeOn), lte(executeOn, until)),
  );
}

export async function findFile(db: Db, id: string): Promise<BankFile | undefined> {
  return (await db.select(WITHOUT_BYTES).from(bankFiles).where(eq(bankFiles.id, id)))[0];
}

/** Newest first. */
export function filesOf(db: Db, accountId: string, limit: number): Promise<BankFile[]> {
  return db
    .select(WITHOUT_BYTES)
    .from(bankFiles)
    .where(eq(bankFiles.accountId, accountId))
    .orderBy(desc(bankFiles.madeAt))
    .limit(limit);
}

export async function paymentsIn(db: Db, fileId: string): Promise<Transfer[]> {
  return (
    await db.select(AUTHORIZATION).from(authorizations).where(eq(authorizations.fileId, fileId))
  ).filter(isTransfer);
}

export function downloadsOf(db: Db, fileId: string): Promise<Download[]> {
  return db
    .select()
    .from(fileDownloads)
    .where(eq(fileDownloads.fileId, fileId))
    .orderBy(asc(fileDownloads.at));
}

export interface FileRequest {
  id: string;
  account: AccountPolicy;
  until: string;
  /** Whose locks the caller holds. */
  payers: string[];
  actor: Actor;
}

/** The file's bytes commit together with its payments' `processing`. If the release lets none go, there is no file. */
export async function makeFile(
  core: Core,
  tx: Tx,
  { id, account, until, payers, actor }: FileRequest,
): Promise<void> {
  const { source, provider, fileFormat: format } = account;
  const due = await tx
    .select(AUTHORIZATION)
    .from(authorizations)
    .where(and(waitsForFile(source.id, until), inArray(authorizations.principalId, payers)))
    .orderBy(asc(authorizations.dueAt), asc(authorizations.id))
    .limit(MAX_PAYMENTS_IN_FILE);
  const payments = await releaseIntoFile(core, tx, due.filter(isTransfer), id, actor);
  const rail = findFileRail(provider);
  if (payments.length === 0) return;
  if (!rail) throw new Error('The release lets only a file account’s payments into a file');

  const madeAt = core.clock();
  const orders = payments.map(releasedOrderOf);
  const { bytes, batches } = rail.render({
    messageId: messageIdOf(id),
    createdAt: madeAt,
    format,
    from: source,
    orders,
  });
  const totals = totalsOf(orders.map(({ money }) => money)).map((total) => ({
    amount: decimalAmount(total),
    currency: total.currency,
  }));
  const [digest, count] = [hash('sha256', bytes, 'hex'), payments.length];
  await tx
    .insert(bankFiles)
    .values({ id, accountId: source.id, format, bytes, digest, count, totals, madeAt, madeBy: actor });
  await tx.insert(bankBatches).values(batches.map((batch) => ({ ...batch, fileId: id })));
  await recordEvent(tx, {
    at: madeAt,
    type: 'file_made',
    actor,
    data: { file_id: id, account_id: source.id, digest, count, totals },
  });
}

/** Always the same bytes, and audited each time. `onlyIfFirst` gives nothing if anybody has had them before. */
export async function handOut(
  core: Core,
  tx: Tx,
  id: string,
  actor: Actor,
  onlyIfFirst = false,
): Promise<Buffer | undefined> {
  const [file] = await tx.select().from(bankFiles).where(eq(bankFiles.id, id)).for('no key update');
  if (!file) throw new Refusal('not_found', 'There is no such payment file.', 'Check the link.');
  if (file.voidedAt)
    throw new Refusal(
      'file_voided',
      'This file is void, and must not go to the bank.',
      'Have its payments requested again.',
    );
  const isFirst = (await downloadsOf(tx, id)).length === 0;
  if (onlyIfFirst && !isFirst) return undefined;
  if (isFirst && (await holdsStoppedPayment(tx, id)))
    throw new Refusal(
      'file_stopped',
      'A freeze, the removal of a payer or a passkey, or another payment of its invoice has stopped a payment in this file since it was made.',
      'Nobody has the file yet. Void it, and have what is still owed requested again.',
    );
  const at = core.clock();
  await tx.insert(fileDownloads).values({ fileId: id, at, actor });
  await recordEvent(tx, {
    at,
    type: 'file_downloaded',
    actor,
    data: { file_id: id, account_id: file.accountId },
  });
  return file.bytes;
}

/** Or one whose invoice has turned out to be paid, as when the voided file that it replaces is booked after all. */
export async function holdsStoppedPayment(db: Db, fileId: string): Promise<boolean> {
  const isDouble = sql`authorizations.id in (
    select other_id from double_payments join authorizations on authorizations.id = authorization_id
    where resolved_at is null and ${STANDS})`;
  // Its records are marked only after a freeze has committed, and after a crash only by the sweep.
  const isFrozen = sql`exists (select from ${freezes} where ${covers(authorizations)})`;
  const isStopped = or(
    isFrozen,
    isNotNull(authorizations.resendsStoppedAt),
    isNotNull(authorizations.finishedAt),
    isDouble,
  );
  return (await db.$count(authorizations, and(eq(authorizations.fileId, fileId), isStopped))) > 0;
}

/** For a file that never reached the bank. Call under its payers' locks. */
export async function voidFile(core: Core, tx: Tx, id: string, cause: Cause): Promise<void> {
  const at = core.clock();
  const voided = await tx
    .update(bankFiles)
    .set({ voidedAt: at })
    .where(and(eq(bankFiles.id, id), isNull(bankFiles.voidedAt)))
    .returning({ id: bankFiles.id });
  if (voided.length === 0)
    throw new Refusal('state_changed', 'That file is already void.', 'Nothing was done.');
  const payments = await paymentsIn(tx, id);
  await refuseIfBooked(tx, id, payments);
  const event = { type: 'concluded', reason: 'file_voided' } as const;
  await transitionAll(
    core,
    tx,
    payments.map((from) => ({ from, event, cause })),
  );
  await recordEvent(tx, { at, type: 'file_voided', actor: cause.actor, data: { file_id: id } });
}

export async function isFileBooked(
  db: Db,
  fileId: string,
  payments: Pick<Transfer, 'id' | 'status'>[],
): Promise<boolean> {
  const namesIt = sql`authorization_id = any(${sql.param(payments.map(({ id }) => id))}::text[])
    or batch_of = ${fileId} or batch_of = any(array(select id from bank_batches where file_id = ${fileId}))`;
  return payments.some(({ status }) => status === 'completed') || (await db.$count(bankEntries, namesIt)) > 0;
}

export async function refuseIfBooked(db: Db, fileId: string, payments: Transfer[]): Promise<void> {
  if (!(await isFileBooked(db, fileId, payments))) return;
  throw new Refusal(
    'file_booked',
    'The bank has booked a payment of this file, so the file did reach it.',
    'Nothing was done. Settle by hand any payment that the bank did not make.',
  );
}

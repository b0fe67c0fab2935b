// A lump is an entry that names one of our batches or files, and none of the payments in it.
import { and, eq, isNotNull, sql, type SQL } from 'drizzle-orm';
import { readAuthorizations } from '../authorizations/store.ts';
import { authorizations } from '../authorizations/tables.ts';
import { isTransfer, type Transfer } from '../authorizations/terms.ts';
import type { Db, Tx } from '../db/database.ts';
import { groupBy } from '../values/groups.ts';
import { groupsNamed, insertRows } from './entries.ts';
import type { EntryRow } from './match.ts';
import { choicesAmong, splitLump, type Choices } from './split.ts';
import { readingOf, statusesOf } from './statuses.ts';
import { bankEntries } from './tables.ts';

/**
 * Splits each entry that names only a batch or a file, if its sum is that of the payments. Every import tries again,
 * because the report on those that the bank left out may come later. Gives the new rows.
 */
export async function splitBatches(tx: Tx, accountId: string): Promise<EntryRow[]> {
  const made: EntryRow[] = [];
  // A bank that drops our ids but names the file makes a lump of every payment, so each file is read once.
  const choices = new Map<string, Choices>();
  for (const lump of await lumpsOf(tx, accountId)) {
    if (!lump.batchOf || !(lump.isDebit || lump.isReturn)) continue;
    const own = choices.get(lump.batchOf) ?? (await choicesFor(tx, accountId, lump.batchOf));
    choices.set(lump.batchOf, own);
    const rows = splitLump(lump, own);
    if (!rows) continue;
    await tx.delete(bankEntries).where(eq(bankEntries.id, lump.id));
    await insertRows(tx, rows);
    made.push(...rows);
  }
  return made;
}

function lumpsOf(db: Db, accountId: string): Promise<EntryRow[]> {
  return db
    .select()
    .from(bankEntries)
    .where(and(eq(bankEntries.accountId, accountId), isNotNull(bankEntries.batchOf)));
}

/** The open payments among `which` whose batch or file is named by a debit that could not be split. */
export async function openUnderLumps(db: Db, which: SQL): Promise<Set<string>> {
  const rows = await db.select({ id: authorizations.id }).from(authorizations)
    .where(sql`${which} and status = 'processing' and id in (
      select unnest(batch.authorization_ids) from bank_entries lump
      join bank_batches batch on lump.batch_of in (batch.id, batch.file_id)
      where lump.batch_of is not null and lump.is_debit and lump.movement is not null)`);
  return new Set(rows.map(({ id }) => id));
}

/** Who asked for the payments of the batches and files that these entries name, by the entry's id. */
export async function payersUnder(db: Db, entryIds: string[]): Promise<Map<string, string[]>> {
  const rows = await db.selectDistinct({ id: sql<string>`lump.id`, payer: sql<string>`principal_id` })
    .from(sql`
    bank_entries lump
    join bank_batches batch on lump.batch_of in (batch.id, batch.file_id)
    join authorizations payment on payment.id = any(batch.authorization_ids)
    where lump.batch_of is not null and lump.id = any(${sql.param(entryIds)}::text[])`);
  return new Map([...groupBy(rows, ({ id }) => id)].map(([id, own]) => [id, own.map(({ payer }) => payer)]));
}

async function choicesFor(tx: Tx, accountId: string, batchOf: string): Promise<Choices> {
  const groups = await groupsNamed(tx, accountId, [batchOf]);
  const named = groups.get(batchOf) ?? [];
  const payments = (await readAuthorizations(tx, named)).filter(isTransfer);
  const statuses = await statusesOf(tx, named);
  const stands = ({ id }: Transfer): boolean => readingOf(statuses.get(id) ?? []).kind !== 'rejected';
  return choicesAmong(payments, [...groups.values()], stands);
}

// Stores a statement's entries, and keeps the mark on those that are the books.
import { and, eq, sql, getTableColumns } from 'drizzle-orm';
import { readAuthorizations } from '../authorizations/store.ts';
import { isTransfer, type Transfer } from '../authorizations/terms.ts';
import { insertAll, writeTogether } from '../db/bulk.ts';
import type { Db, Tx } from '../db/database.ts';
import type { Detail, Entry } from '../iso20022/documents.ts';
import { groupBy } from '../values/groups.ts';
import { idFromBank } from '../values/ids.ts';
import { isAccount, rowsOf, type EntryRow, type Known, type Place } from './match.ts';
import { movementsAmong } from './movements.ts';
import { bankBatches, bankEntries } from './tables.ts';

const ROWS_AT_ONCE = 10_000;

/** Rows for these entries, each compared with the payment of this account that it names. */
export async function rowsFor(
  db: Db,
  entries: Entry[],
  placeOf: (index: number) => Place,
  accountId: string,
): Promise<EntryRow[]> {
  const details = entries.flatMap((entry) => entry.details.map((detail) => ({ detail, entry })));
  const batchIdsIn = ({ batchId, messageId }: Detail, { batch }: Entry): string[] =>
    [batchId, batch?.batchId, idFromBank('file', messageId), idFromBank('file', batch?.messageId)].filter(
      (id) => id !== undefined,
    );
  const groups = await groupsNamed(
    db,
    accountId,
    details.flatMap(({ detail, entry }) => batchIdsIn(detail, entry)),
  );
  const batchIn = (detail: Detail, entry: Entry): string | undefined =>
    batchIdsIn(detail, entry).find((id) => groups.has(id));

  const groupOf = (detail: Detail, entry: Entry): string[] => groups.get(batchIn(detail, entry) ?? '') ?? [];
  const idsIn = ({ endToEndId, instructionId }: Detail): string[] =>
    [idFromBank('auth', endToEndId), idFromBank('auth', instructionId)].filter((id) => id !== undefined);

  // A whole batch is read only for a detail that names no payment of its own.
  const wanted = new Set(details.flatMap(({ detail }) => idsIn(detail)));
  const unnamed = details.filter(({ detail }) => idsIn(detail).length === 0);
  for (const group of new Set(unnamed.map(({ detail, entry }) => groupOf(detail, entry))))
    for (const id of group) wanted.add(id);
  const records = (await readAuthorizations(db, [...wanted])).filter(isTransfer);
  const own = new Map(records.flatMap((one) => (one.sourceAccountId === accountId ? [[one.id, one]] : [])));

  function toItsAccount(detail: Detail, entry: Entry): Transfer[] {
    const { account } = detail.counterparty;
    if (!account) return [];
    return groupOf(detail, entry)
      .flatMap((id) => own.get(id) ?? [])
      .filter(({ terms }) => isAccount(account, terms.payee));
  }

  /** By its own id, or else as the only payment of its batch or file that it can be. */
  function paymentIn(detail: Detail, entry: Entry): Transfer | undefined {
    const ids = idsIn(detail);
    if (ids.length > 0) return ids.map((id) => own.get(id)).find(Boolean);
    const group = groupOf(detail, entry);
    if (group.length === 1) return own.get(group[0] ?? '');
    const money = detail.instructed ?? detail.money;
    const [only, other] = toItsAccount(detail, entry).filter(
      ({ amountMinor, currency }) => amountMinor === money?.minor && currency === money.currency,
    );
    return other ? undefined : only;
  }

  const known: Known = {
    batchIn,
    paymentIn,
    namesStranger: (detail, entry) =>
      Boolean(detail.counterparty.account && batchIn(detail, entry)) &&
      toItsAccount(detail, entry).length === 0,
  };
  return entries.flatMap((entry, index) => rowsOf(entry, placeOf(index), known));
}

/** The payments of each of this account's batches and files that has one of these ids. */
export async function groupsNamed(db: Db, accountId: string, ids: string[]): Promise<Map<string, string[]>> {
  if (ids.length === 0) return new Map();
  const wanted = sql.param([...new Set(ids)]);
  const batches = await db.select(getTableColumns(bankBatches)).from(bankBatches).where(sql`file_id in (
      select id from bank_files where account_id = ${accountId}
        and (id = any(${wanted}::text[]) or id in (select file_id from bank_batches where id = any(${wanted}::text[]))))`);
  const files = [...groupBy(batches, ({ fileId }) => fileId)];
  return new Map([
    ...batches.map(({ id, authorizationIds }) => [id, authorizationIds] as const),
    ...files.map(([id, own]) => [id, own.flatMap(({ authorizationIds }) => authorizationIds)] as const),
  ]);
}

export async function insertRows(tx: Tx, rows: EntryRow[]): Promise<void> {
  await writeTogether(tx, [insertAll(bankEntries, rows)]);
}

/** Decides anew which rows of this day are the books. */
export async function recount(tx: Tx, accountId: string, day: string): Promise<void> {
  const { id, statementId, isFinal, isDebit, entryMinor, reference, identity, movement } = bankEntries;
  const isOfDay = and(eq(bankEntries.accountId, accountId), eq(bankEntries.day, day));
  const rows = await tx
    .select({
      id,
      statementId,
      isFinal,
      isDebit,
      entryMinor,
      reference,
      identity,
      movement,
      match: bankEntries.match,
      counterpartyAccount: bankEntries.counterpartyAccount,
      isOurs: sql<boolean>`identity like '% auth\\_%'`,
    })
    .from(bankEntries)
    .where(isOfDay);
  const movements = movementsAmong(rows);
  const changes = rows
    .filter((row) => row.movement !== (movements.get(row.id) ?? null))
    .map((row) => ({ id: row.id, movement: movements.get(row.id) }));
  for (let start = 0; start < changes.length; start += ROWS_AT_ONCE) {
    await tx.execute(sql`
      update bank_entries set movement = changed.movement
      from jsonb_to_recordset(${JSON.stringify(changes.slice(start, start + ROWS_AT_ONCE))}::text::jsonb) as changed (id text, movement text)
      where bank_entries.id = changed.id`);
  }
  await applyConfirmedMatches(tx, accountId, day);
}

/** An operator's match belongs to the booking, whichever row now stands for it. */
export async function applyConfirmedMatches(tx: Tx, accountId: string, day: string): Promise<void> {
  await tx.execute(sql`
    update bank_entries entry set authorization_id = decision.authorization_id, match = 'paid'
    from bank_decisions decision
    where decision.account_id = ${accountId} and decision.authorization_id is not null
      and entry.account_id = ${accountId} and entry.day = ${day} and entry.movement = decision.key and entry.authorization_id is null`);
}

import { and, eq, isNotNull, isNull, sql } from 'drizzle-orm';
import { SYSTEM, recordEvent } from '../audit/events.ts';
import type { Core } from '../authorizations/core.ts';
import { authorizations } from '../authorizations/tables.ts';
import { insertAll, writeTogether } from '../db/bulk.ts';
import type { Db, Tx } from '../db/database.ts';
import { lock, lockPrincipals } from '../db/locks.ts';
import { isOutage } from '../db/outage.ts';
import type { Piece, Statement } from '../iso20022/documents.ts';
import { Refusal } from '../values/refusal.ts';
import { applyEvidence } from './apply-evidence.ts';
import { insertRows, recount, rowsFor } from './entries.ts';
import { openUnderLumps, splitBatches } from './lumps.ts';
import { isAccount, type EntryRow, type Place } from './match.ts';
import { statusRowsFor } from './reports.ts';
import { noteRules } from './rules.ts';
import { bankEntries, bankImports, bankStatements, bankStatuses, type ImportSummary } from './tables.ts';
import { findImport, piecesOf, type BankImport } from './uploads.ts';

/** In case the process that began an import dies. */
export const IMPORT_BACKSTOP_SECONDS = 30;

type Head = Pick<BankImport, 'id' | 'accountId' | 'digest' | 'signedBy'>;

interface Content {
  pieces: AsyncIterable<Piece> | Iterable<Piece>;
  /** A file may also hold other accounts' statements. */
  isOwn: (statement: Statement) => boolean;
  tell?: (entries: number) => void;
}

interface Touched {
  days: Set<string>;
  payments: Set<string>;
}

/** Applies a signed import, whole or not at all. It is safe to run twice, and on two replicas at once. */
export async function runImport(
  core: Core,
  id: string,
  onProgress?: (entries: number) => void,
): Promise<void> {
  const upload = await findImport(core.db, id);
  if (!upload?.signedAt || upload.finishedAt) return;
  const account = core.policy.accounts.get(upload.accountId);
  const pieces = await piecesOf(core.db, id);
  const isThis = and(eq(bankImports.id, id), isNull(bankImports.finishedAt));
  function tell(progress: number): void {
    onProgress?.(progress);
    // Outside the transaction, so that it shows. It is not awaited, since the sandbox's database has one connection,
    // and it does not queue behind the commit.
    core.db
      .update(bankImports)
      .set({ progress })
      .where(sql`id in (select id from bank_imports where ${isThis} for no key update skip locked)`)
      .catch(() => {});
  }

  try {
    if (!account)
      throw new Refusal('not_found', 'The policy no longer has this account.', 'Nothing was imported.');
    await core.db.transaction(async (tx) => {
      await lock(tx, [booksLock(upload.accountId)]);
      if ((await findImport(tx, id))?.finishedAt) return;
      const isOwn = (statement: Statement): boolean => isAccount(statement.account, account.source);
      await applyImport(core, tx, upload, { pieces, isOwn, tell });
    });
  } catch (error) {
    if (isOutage(error)) throw error;
    core.log.error({ err: error, importId: id }, 'an import failed, and changed nothing');
    const failure = error instanceof Refusal ? error.message : 'Something went wrong in the server.';
    await core.db.update(bankImports).set({ finishedAt: core.clock(), failure }).where(isThis);
  }
}

/** It is taken before the payers' locks. Its name also sorts before theirs, for those who take all at once. */
export function booksLock(accountId: string): string {
  return `books ${accountId}`;
}

/** Call under the lock on the account's books. */
export async function applyImport(core: Core, tx: Tx, head: Head, content: Content): Promise<void> {
  const { id, accountId, digest, signedBy } = head;
  const summary = await apply(core, tx, head, content);
  const at = core.clock();
  // Another replica's attempt may have noted its failure since this one began.
  await tx.update(bankImports).set({ finishedAt: at, summary, failure: null }).where(eq(bankImports.id, id));
  const data = { import_id: id, account_id: accountId, digest, summary };
  await recordEvent(tx, { at, type: 'bank_file_imported', actor: signedBy ?? SYSTEM, data });
}

async function apply(core: Core, tx: Tx, head: Head, content: Content): Promise<ImportSummary> {
  const { accountId } = head;
  const touched: Touched = { days: new Set(), payments: new Set() };
  const underLumps = (): Promise<Set<string>> =>
    openUnderLumps(tx, eq(authorizations.sourceAccountId, accountId));
  const [before, wereUnderLumps] = [await countMovements(tx, accountId), await underLumps()];
  const counts = await store(tx, head, content, touched);
  touch(touched, await splitBatches(tx, accountId));
  for (const day of touched.days) await recount(tx, accountId, day);
  await noteRules(tx, accountId, touched.days);

  // A rejection that waited for a batch's debit to be explained counts once it is.
  const ids = [...new Set([...touched.payments, ...wereUnderLumps, ...(await underLumps())])].toSorted();
  const payers = await tx
    .selectDistinct({ id: authorizations.principalId })
    .from(authorizations)
    .where(sql`id = any(${sql.param(ids)}::text[])`);
  await lockPrincipals(
    tx,
    payers.map((payer) => payer.id),
  );
  const newMovements = Math.max((await countMovements(tx, accountId)) - before, 0);
  return { ...counts, newMovements, ...(await applyEvidence(core, tx, ids)) };
}

function countMovements(db: Db, accountId: string): Promise<number> {
  return db.$count(bankEntries, and(eq(bankEntries.accountId, accountId), isNotNull(bankEntries.movement)));
}

function touch({ days, payments }: Touched, rows: EntryRow[]): void {
  for (const { day, authorizationId } of rows) {
    days.add(day);
    if (authorizationId) payments.add(authorizationId);
  }
}

async function store(
  tx: Tx,
  { id: importId, accountId }: Head,
  { pieces, isOwn, tell }: Content,
  touched: Touched,
): Promise<Pick<ImportSummary, 'statements' | 'reports' | 'skipped' | 'entries'>> {
  const counts = { statements: 0, reports: 0, skipped: 0, entries: 0 };
  const statements: StoredStatement[] = [];
  let current: StoredStatement | undefined;
  let equals = new Map<string, number>();

  for await (const piece of pieces) {
    if (piece.kind === 'report') {
      const rows = await statusRowsFor(tx, accountId, piece.report);
      const insert = insertAll(bankStatuses, rows, 'on conflict do nothing');
      await writeTogether(tx, [insert]);
      for (const row of rows) touched.payments.add(row.authorizationId);
      counts[insert ? 'reports' : 'skipped'] += 1;
    } else if (piece.kind === 'statement') {
      const id = `${importId.slice(-16)}.${statements.length}`;
      current = isOwn(piece.statement) ? headOf(piece.statement, { id, importId, accountId }) : undefined;
      equals = new Map();
      if (current) statements.push(current);
      counts[current ? 'statements' : 'skipped'] += 1;
    } else if (current) {
      const [{ id: statementId, message }, first] = [current, counts.entries];
      const placeOf = (index: number): Place => ({
        id: `${statementId}.${String(first + index).padStart(7, '0')}`,
        statementId,
        accountId,
        isFinal: message === 'camt.053',
      });
      const rows = await rowsFor(tx, piece.entries, placeOf, accountId);
      // As if no other statement had this day, which spares `recount` from writing most rows twice.
      for (const row of rows) {
        equals.set(row.identity, (equals.get(row.identity) ?? 0) + 1);
        row.movement = `${row.identity} #${equals.get(row.identity)}`;
        widen(current, row);
      }
      await insertRows(tx, rows);
      touch(touched, rows);
      counts.entries += piece.entries.length;
      tell?.(counts.entries);
    }
  }
  await writeTogether(tx, [insertAll(bankStatements, statements)]);
  return counts;
}

type StoredStatement = typeof bankStatements.$inferSelect;

/** An opening balance may carry the date of the day before, so it says nothing of the period. */
function headOf(
  { message, id: name, sequence, period, currency, opening, closing }: Statement,
  ids: Pick<StoredStatement, 'id' | 'importId' | 'accountId'>,
): StoredStatement {
  return {
    ...ids,
    message,
    name,
    sequence: sequence ?? null,
    fromDay: period?.from ?? closing?.day ?? null,
    toDay: closing?.day ?? period?.to ?? null,
    currency: (closing ?? opening)?.currency ?? currency ?? null,
    openingMinor: opening?.minor ?? null,
    closingMinor: closing?.minor ?? null,
  };
}

function widen(statement: StoredStatement, { day, currency }: EntryRow): void {
  statement.currency ??= currency;
  if (!statement.fromDay || day < statement.fromDay) statement.fromDay = day;
  if (!statement.toDay || day > statement.toDay) statement.toDay = day;
}

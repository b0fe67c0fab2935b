import { getTableColumns, isNotNull, sql } from 'drizzle-orm';
import { bankEntries, bankFiles, bankImports } from '../../src/books/tables.ts';
import { doublePayments } from '../../src/requests/tables.ts';
import { readEvidence } from './evidence.ts';
import { endToEndIdOf, ordersIn } from './file-bank.ts';
import { digestOf } from './files.ts';
import type { World } from './world.ts';

/** Both sides' books, for an account that pays by file. */
export async function readFileEvidence(world: World) {
  const { db, fileBank } = world;
  const evidence = await readEvidence(world);
  const files = await db
    .select({ ...getTableColumns(bankFiles), transaction: sql<string>`xmin::text` })
    .from(bankFiles);
  const applied = await db
    .select({ digest: bankImports.digest })
    .from(bankImports)
    .where(isNotNull(bankImports.summary));
  const imported = fileBank.documents.filter((one) => applied.some(({ digest }) => digest === digestOf(one)));
  const movements = await db.select().from(bankEntries).where(isNotNull(bankEntries.movement));

  const histories = evidence.histories.map((history) => {
    const endToEndId = endToEndIdOf(history.record.id);
    const isIts = (order: { endToEndId: string }) => order.endToEndId === endToEndId;
    const adjustments = history.events.filter(({ type }) => type === 'adjusted').map(({ data }) => data.kind);
    return {
      ...history,
      /** By their bytes, once for each time that they hold it. */
      files: files.flatMap((file) =>
        ordersIn(file.bytes.toString())
          .filter(isIts)
          .map(() => file),
      ),
      debits: fileBank.booked.filter(isIts),
      isRejected: fileBank.rejected.has(endToEndId),
      isShownPaid: imported.some(({ showsPaid }) => showsPaid.includes(endToEndId)),
      isBookedLate: adjustments.includes('late_booking'),
      returns: adjustments.filter((kind) => kind === 'return').length,
      movements: movements.filter(({ authorizationId }) => authorizationId === history.record.id),
    };
  });
  return {
    ...evidence,
    histories,
    isAllImported: imported.length === fileBank.documents.length,
    debits: fileBank.booked,
    movements,
    doubles: await db.select().from(doublePayments),
  };
}

export type FileEvidence = Awaited<ReturnType<typeof readFileEvidence>>;
export type FileHistory = FileEvidence['histories'][number];

export function* fileStatesIn({ histories, doubles }: FileEvidence): Generator<string> {
  for (const { record, signatures, isBookedLate, returns, movements } of histories) {
    if (record.fileId) yield `in a file, then ${record.reason ?? 'flagged'}`;
    else if (signatures.length > 0 && record.reason && !record.isRun)
      yield `kept from a file: ${record.reason}`;
    if (isBookedLate) yield 'booked after its file was voided';
    if (returns > 0) yield 'returned by statement';
    if (movements.some(({ id }) => id.includes('-'))) yield 'paid by a batch booking';
  }
  if (doubles.length > 0) yield 'invoice paid twice, and marked';
}

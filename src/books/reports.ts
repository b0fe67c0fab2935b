import { readAuthorizations } from '../authorizations/store.ts';
import type { Db } from '../db/database.ts';
import type { StatusReport, Status } from '../iso20022/documents.ts';
import { canonicalDigestIn } from '../values/digest.ts';
import { groupBy } from '../values/groups.ts';
import { idFromBank } from '../values/ids.ts';
import { groupsNamed } from './entries.ts';
import { isDuplicate, type StatusRow } from './statuses.ts';

type Batch = StatusReport['batches'][number];
type Listed = Batch['payments'][number];

/** What a report says of one payment, and the batch under which it says so. */
interface Said {
  statuses: Status[];
  batch?: Batch;
  isListed?: boolean;
}

/** A row for each payment of this account that the report speaks of. A payment's own status goes before its batch's or file's. */
export async function statusRowsFor(db: Db, accountId: string, report: StatusReport): Promise<StatusRow[]> {
  const fileId = idFromBank('file', report.originalMessageId);
  const named = [fileId, ...report.batches.map(({ batchId }) => batchId)].filter((id) => id !== undefined);
  const groups = await groupsNamed(db, accountId, named);
  const inFile = groups.get(fileId ?? '') ?? [];
  // A report on some other message says nothing of our file, though it may hold a copy of one of its payments.
  const own = new Set(report.originalMessageId ? inFile : await filedAmong(db, accountId, report, groups));

  const said = new Map([...saidIn(report, inFile, groups)].filter(([id]) => own.has(id)));
  const isRejectedUnseen = (id: string): boolean => {
    const one = said.get(id);
    return one !== undefined && !one.isListed && one.statuses.some(isRejection);
  };
  // Some banks give no status for the file, and reject each of its batches.
  const isFileRejected = isRejection(report.status) || [...own].every(isRejectedUnseen);
  const digest = canonicalDigestIn('base64url', report);
  const ofFile = duplicatesIn(isFileRejected ? report.batches : [], report.status);
  const ofBatch = new Map(
    report.batches.map((batch) => [
      batch,
      duplicatesIn(isRejection(batch.status) ? [batch] : [], batch.status),
    ]),
  );

  return [...said].flatMap(([authorizationId, { statuses, batch }]) =>
    [...groupBy(statuses, ({ code }) => code)].map(([code, same]) => {
      // The reason for a rejection may stand only above it, or on another payment that was rejected with it.
      const above = [batch?.status, report.status].filter(isRejection);
      const parts =
        code === 'RJCT' ? [...same, ...above, ...ofFile, ...((batch && ofBatch.get(batch)) ?? [])] : same;
      const reasons = [...new Set(parts.flatMap((one) => one.reasons))];
      const text = [...new Set(parts.flatMap((one) => one.text || []))].join(' ');
      return { authorizationId, accountId, report: digest, code, reasons, text, isFileRejected };
    }),
  );
}

function saidIn(report: StatusReport, inFile: string[], groups: Map<string, string[]>): Map<string, Said> {
  const said = new Map<string, Said>();
  const listsAny = report.batches.some(({ payments }) => payments.length > 0);
  if (report.status && !(listsAny && isNameCheck(report.status)))
    for (const id of inFile) said.set(id, { statuses: [report.status] });

  for (const batch of report.batches) {
    const { batchId, status, payments } = batch;
    // A rejection that lists its payments is of those alone, and a name check's sum says nothing of any one name.
    const isOfListed = payments.length > 0 && (isRejection(status) || isNameCheck(status));
    if (status && !isOfListed)
      for (const id of groups.get(batchId ?? '') ?? []) said.set(id, { statuses: [status], batch });
  }

  for (const batch of report.batches) {
    for (const payment of batch.payments) {
      const [id, status] = [idOf(payment), payment.status ?? batch.status ?? report.status];
      if (!id || !status) continue;
      const earlier = said.get(id);
      said.set(id, {
        statuses: [...(earlier?.isListed ? earlier.statuses : []), status],
        batch,
        isListed: true,
      });
    }
  }
  return said;
}

/** For a report that names no message: this account's payments that are in a file, among those that it may mean. */
async function filedAmong(
  db: Db,
  accountId: string,
  { batches }: StatusReport,
  groups: Map<string, string[]>,
): Promise<string[]> {
  const listed = batches.flatMap(({ payments }) => payments.flatMap((payment) => idOf(payment) ?? []));
  const records = await readAuthorizations(db, listed);
  const filed = records.filter(({ sourceAccountId, fileId }) => sourceAccountId === accountId && fileId);
  return [...filed.map(({ id }) => id), ...[...groups.values()].flat()];
}

/** The first status, of `top` or within these batches, that speaks of a duplicate. */
function duplicatesIn(batches: Batch[], top: Status | undefined): Status[] {
  const within = batches.flatMap(({ status, payments }) => [status, ...payments.map((one) => one.status)]);
  return [top, ...within]
    .filter((one) => one !== undefined)
    .filter(isDuplicate)
    .slice(0, 1);
}

function idOf({ endToEndId, instructionId }: Listed): string | undefined {
  return idFromBank('auth', endToEndId) ?? idFromBank('auth', instructionId);
}

function isRejection(status: Status | undefined): status is Status & { code: 'RJCT' } {
  return status?.code === 'RJCT';
}

function isNameCheck(status: Status | undefined): boolean {
  return /^(?:RCVC|RV[A-Z]{2})$/.test(status?.code ?? '');
}

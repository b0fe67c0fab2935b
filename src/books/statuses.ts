// What a bank's status reports say of each payment. They come late, twice and out of order, so all are kept, and
// read together.
import { sql } from 'drizzle-orm';
import type { Db } from '../db/database.ts';
import type { RejectionCause } from '../providers/contract.ts';
import { REJECTION_CAUSES } from '../providers/rejection-causes.ts';
import { groupBy } from '../values/groups.ts';
import { bankStatuses } from './tables.ts';

export type StatusRow = typeof bankStatuses.$inferSelect;

/** None of these is settlement. */
const ACCEPTED = ['ACTC', 'ACCP', 'ACFC', 'ACSP', 'ACWC', 'ACWP', 'ACPD', 'PATC', 'PART', 'PDNG', 'RCVD'];
const SETTLED = ['ACSC', 'ACCC'];
const DUPLICATE = /^(?:DU0[1-5]|AM05|DUPL)$/;
const DUPLICATE_IN_WORDS = /dupli|doppel|doublon|dubbel|already|bereits|déjà/i;

export type Reading =
  | { kind: 'none' | 'accepted' | 'settled' }
  | { kind: 'rejected'; cause: RejectionCause }
  /** Rejected, in a way that does not mean that nothing was paid. */
  | { kind: 'doubtful' };

export function isDuplicate({ reasons, text }: Pick<StatusRow, 'reasons' | 'text'>): boolean {
  return reasons.some((one) => DUPLICATE.test(one)) || DUPLICATE_IN_WORDS.test(text);
}

export function readingOf(rows: readonly StatusRow[]): Reading {
  if (rows.some(({ code }) => SETTLED.includes(code))) return { kind: 'settled' };
  const rejections = rows.filter(({ code }) => code === 'RJCT');
  // Merely received is not accepted: a file is often rejected a moment later.
  const wasAccepted = rows.some(({ code }) => ACCEPTED.includes(code) && code !== 'RCVD');
  // A file that is refused as a duplicate, or after it was accepted, may be the second upload of one that is running.
  const wasUploadedTwice = wasAccepted || rejections.some(isDuplicate);
  const certain = rejections.filter((row) => !isDuplicate(row) && !(row.isFileRejected && wasUploadedTwice));
  if (certain.length > 0) {
    const [cause = 'provider_rejected'] = certain
      .flatMap(({ reasons }) => reasons.flatMap((one) => REJECTION_CAUSES.get(one) ?? []))
      .toSorted();
    return { kind: 'rejected', cause };
  }
  if (rejections.length > 0) return { kind: 'doubtful' };
  return { kind: rows.some(({ code }) => ACCEPTED.includes(code)) ? 'accepted' : 'none' };
}

export async function statusesOf(db: Db, authorizationIds: string[]): Promise<Map<string, StatusRow[]>> {
  const rows = await db
    .select()
    .from(bankStatuses)
    .where(sql`authorization_id = any(${sql.param(authorizationIds)}::text[])`);
  return groupBy(rows, (row) => row.authorizationId);
}

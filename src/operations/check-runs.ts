// A row can be added to a run with events that agree with it. Only the run's terms and signatures give it away.
import { isDeepStrictEqual } from 'node:util';
import { and, inArray } from 'drizzle-orm';
import type { AuditEvent } from '../audit/events.ts';
import { coveringLines } from '../authorizations/run-terms.ts';
import { linesOf } from '../authorizations/runs.ts';
import { authorizations, type Authorization } from '../authorizations/tables.ts';
import type { Tx } from '../db/database.ts';
import { FailedCheck } from '../receipts/checks.ts';
import { assertionSchema, type ReceiptTerms } from '../receipts/format.ts';
import { termsSignedFor } from '../receipts/runs.ts';

type Row = Pick<Authorization, 'id' | 'terms' | 'isRun' | 'runId'>;

export function isOfRun({ isRun, runId }: Row): boolean {
  return isRun || Boolean(runId);
}

/** The ids of those runs that exist. */
export async function runsNamedBy(tx: Tx, rows: Row[]): Promise<Set<string>> {
  const named = new Set(rows.flatMap(({ runId }) => runId ?? []));
  if (named.size === 0) return named;
  const found = await tx
    .select({ id: authorizations.id })
    .from(authorizations)
    .where(and(inArray(authorizations.id, [...named]), authorizations.isRun));
  return new Set(found.map(({ id }) => id));
}

/** A run's terms cover every line that it was requested with, whatever became of them. */
export async function faultInRun(
  tx: Tx,
  { id, terms, runId }: Row,
  runs: Set<string>,
): Promise<string | undefined> {
  if (runId && !runs.has(runId)) return 'it is a line of a run that does not exist';
  if (terms.kind !== 'run') return undefined;
  const lines = await linesOf(tx, id, 'all');
  try {
    const { covering } = coveringLines(lines.map((line) => line.terms));
    if (isDeepStrictEqual(terms, { ...terms, ...covering })) return undefined;
    return 'its lines are not the ones that its terms cover';
  } catch {
    return 'its lines cannot be read';
  }
}

export function faultInSignings(
  record: Row,
  events: Pick<AuditEvent, 'id' | 'type' | 'data'>[],
): string | undefined {
  if (!isOfRun(record)) return undefined;
  for (const { id, type, data } of events) {
    if (type !== 'signed' && type !== 'approved') continue;
    try {
      termsSignedFor(
        { ...record.terms } as ReceiptTerms,
        { run: assertionSchema.shape.run.parse(data.run) },
        type,
      );
    } catch (error) {
      if (error instanceof FailedCheck) return `the signature in event ${id} does not cover it`;
      throw error;
    }
  }
  return undefined;
}

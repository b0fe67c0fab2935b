import type { Evidence } from './evidence.ts';
import type { FileEvidence } from './file-evidence.ts';
import * as company from './judgements/company.ts';
import * as files from './judgements/files.ts';
import { nothingSentWhileFrozen } from './judgements/freezes.ts';
import { invoicePaidOnce } from './judgements/invoices.ts';
import {
  approvedAboveThreshold,
  withinBudgetsByDay,
  withinLinkedBudgets,
  withinOwnBudgets,
} from './judgements/limits.ts';
import * as record from './judgements/record.ts';
import * as runs from './judgements/runs.ts';
import * as signatures from './judgements/signatures.ts';

const OF_EVERY_RECORD = [
  ...Object.values(record),
  ...Object.values(signatures),
  ...Object.values(company),
  ...Object.values(runs),
  nothingSentWhileFrozen,
];
const OF_EVERY_PAYMENT = [
  invoicePaidOnce,
  withinOwnBudgets,
  withinLinkedBudgets,
  withinBudgetsByDay,
  approvedAboveThreshold,
];
const OF_EVERY_RECORD_BY_FILE = [
  ...Object.values(files),
  ...Object.values(signatures),
  ...Object.values(runs),
  record.oneEventForEachWrite,
  company.signedByAPayer,
  nothingSentWhileFrozen,
];

export const JUDGEMENTS = [...OF_EVERY_RECORD, ...OF_EVERY_PAYMENT, ...OF_EVERY_RECORD_BY_FILE].map(
  ({ name }) => name,
);

/** The first failure of each judgement that broke, so that one cannot hide another. */
export class Verdict extends AggregateError {
  readonly broken: string[];

  constructor(failures: Map<string, unknown>) {
    super(failures.values(), `Broken: ${[...failures.keys()].join(', ')}`);
    this.broken = [...failures.keys()];
  }
}

/** What must hold after any schedule. The bank's books say what really happened. */
export function judge(evidence: Evidence, unexpectedErrors: unknown[]): void {
  const { histories, paid, payments } = evidence;
  const failures = new Map([
    ...failuresOf(OF_EVERY_RECORD, histories, evidence),
    ...failuresOf(OF_EVERY_PAYMENT, paid, evidence),
  ]);
  if (paid.length !== payments.length)
    failures.set('oneRecordForEachPayment', new Error('a payment has no record of its own'));
  conclude(failures, evidence, unexpectedErrors);
}

/** The same for an account that pays by file. */
export function judgeFiles(evidence: FileEvidence, unexpectedErrors: unknown[]): void {
  const { histories, debits, movements, isAllImported } = evidence;
  const failures = failuresOf(OF_EVERY_RECORD_BY_FILE, histories, evidence);
  if (histories.flatMap((history) => history.debits).length !== debits.length)
    failures.set('oneRecordForEachPayment', new Error('a payment has no record of its own'));
  if (isAllImported && movements.some(({ authorizationId }) => !authorizationId))
    failures.set('everyMovementMatched', new Error('a movement belongs to no payment'));
  conclude(failures, evidence, unexpectedErrors);
}

function failuresOf<Subject, Books>(
  judgements: ((subject: Subject, books: Books) => void)[],
  subjects: Subject[],
  books: Books,
) {
  const failures = new Map<string, unknown>();
  for (const judgement of judgements) {
    try {
      for (const subject of subjects) judgement(subject, books);
    } catch (error) {
      failures.set(judgement.name, error);
    }
  }
  return failures;
}

function conclude(failures: Map<string, unknown>, { auditFindings }: Evidence, unexpectedErrors: unknown[]) {
  if (auditFindings.length > 0) failures.set('auditFindsNothing', new Error(auditFindings[0]));
  if (unexpectedErrors.length > 0) failures.set('noUnexpectedError', unexpectedErrors[0]);
  if (failures.size > 0) throw new Verdict(failures);
}

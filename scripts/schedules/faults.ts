import { readFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import { packagePath } from '../../src/values/package-path.ts';
import type { Edit } from '../guards/guards.ts';
import { replaceOnce } from '../guards/remove.ts';

export interface Fault {
  name: string;
  /** The function in test/model/judgements that must find it. */
  judgement: string;
  edit: Edit;
}

const fault = (name: string, judgement: string, edit: Edit): Fault => ({ name, judgement, edit });

export const FAULTS: Fault[] = [
  fault('Duplicates: leading zeros make another invoice', 'invoicePaidOnce', [
    'src/values/invoice-number.ts',
    `partsOf(externalId ?? '').map(withoutLeadingZeros)`,
    `partsOf(externalId ?? '')`,
  ]),
  fault('Approvals: an approver may decide on their own request', 'approvedBySomeoneElse', [
    'src/operations/act.ts',
    'plan.concerns.some((id) => self.includes(id))',
    'false',
  ]),
  fault('Release: it overlooks a freeze', 'nothingSentWhileFrozen', [
    'src/payments/verdict.ts',
    'facts.isFrozen',
    'false',
  ]),
  fault('Release: what a removed payer signed stays scheduled', 'signedByAPayer', [
    'src/operations/payers.ts',
    'record.sourceAccountId === accountId',
    'false',
  ]),
  fault('Release: a payment falls due an hour before its day', 'neverBeforeItsDay', [
    'src/requests/source.ts',
    'startOfDay(day, from.time_zone)',
    'new Date(startOfDay(day, from.time_zone).getTime() - 3_600_000)',
  ]),
  fault('Runs: the lines that an approver rejects are approved', 'rejectedLineNeverLeaves', [
    'src/operations/approve.ts',
    'without: [...reasons.keys()]',
    'without: []',
  ]),
  fault('Resending: it goes on after the bank has forgotten the key', 'paidAtMostOnce', [
    'src/payments/reconcile.ts',
    'core.providerDeadlineSeconds < windowSeconds',
    'core.providerDeadlineSeconds < Infinity',
  ]),
  fault('Resending: a refused resend is told as unpaid', 'endedAsTheBankSays', [
    'src/authorizations/lifecycle.ts',
    'from.sends === 1',
    'true',
  ]),
  fault('Relay: an order lacks its approval', 'backendAcceptsEveryOrder', [
    'src/providers/relay/backend.ts',
    '...mandate',
    '...mandate, approval: null',
  ]),
  fault('Imports: a refused second upload fails its payments', 'toldAsTheImportsShow', [
    'src/books/statuses.ts',
    '!isDuplicate(row) && !(row.isFileRejected && wasUploadedTwice)',
    'true',
  ]),
  fault('Imports: a booking counts once for each statement that has it', 'booksAreTheBanks', [
    'src/books/movements.ts',
    'mostTelling(fullestOf(equals), equals)',
    'equals',
  ]),
];

/** The module that the fault changes, with its new text. Writes nothing. */
export function plant({ name, edit: [file, text, replacement] }: Fault): { url: string; source: string } {
  const url = pathToFileURL(packagePath(file));
  try {
    return { url: url.href, source: replaceOnce(readFileSync(url, 'utf8'), text, replacement) };
  } catch (error) {
    const cause = (error as Error).message;
    throw new Error(
      `The fault "${name}" has moved. In ${file}, ${cause}. Update scripts/schedules/faults.ts.`,
    );
  }
}

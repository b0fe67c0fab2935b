// Each payment in a file was signed and approved already, so an approver may handle a file that holds their own.
import { and, eq, isNull } from 'drizzle-orm';
import { setTimeout as sleep } from 'node:timers/promises';
import { outliveRequest, type Core } from '../authorizations/core.ts';
import { authorizations } from '../authorizations/tables.ts';
import type { Transfer } from '../authorizations/terms.ts';
import {
  downloadsOf,
  findFile,
  makeFile,
  paymentsIn,
  refuseIfBooked,
  voidFile,
  waitsForFile,
} from '../books/files.ts';
import { IMPORT_BACKSTOP_SECONDS, runImport } from '../books/import.ts';
import { statusesOf } from '../books/statuses.ts';
import { bankImports } from '../books/tables.ts';
import { findImport } from '../books/uploads.ts';
import type { Db } from '../db/database.ts';
import { findFileRail } from '../providers/choose.ts';
import { displayDay, parseCalendarDate } from '../values/calendar-date.ts';
import { parseId } from '../values/ids.ts';
import { Refusal } from '../values/refusal.ts';
import type { ActionOf } from './actions.ts';
import type { Plan } from './plan.ts';
import { causeOf, requireKnownAccount } from './targets.ts';

/** So that a usual statement's summary is on the first page. */
const WAIT_FOR_IMPORT_MS = 3000;

export async function planFile(core: Core, action: ActionOf<'make_file'>): Promise<Plan> {
  const account = requireKnownAccount(core, action.account_id);
  const [id, until] = [
    parseId('file', 'file_id', action.file_id),
    parseCalendarDate('The day', action.until),
  ];
  if (!findFileRail(account.provider))
    throw new Refusal('not_by_file', 'This account does not pay by file.', 'Nothing was done.');
  async function refuseIfMade(db: Db): Promise<void> {
    if (await findFile(db, id))
      throw new Refusal(
        'state_changed',
        'This form has already made its payment file.',
        'Reload the page to see it.',
      );
  }
  await refuseIfMade(core.db);
  const found = await core.db
    .selectDistinct({ id: authorizations.principalId })
    .from(authorizations)
    .where(waitsForFile(account.source.id, until));
  if (found.length === 0)
    throw new Refusal(
      'nothing_due',
      `No signed payment is due up to ${displayDay(until)}.`,
      'No file was made. Choose a later day.',
    );

  const payers = found.map((payer) => payer.id);
  return {
    concerns: [],
    alsoLocks: payers,
    async run(tx, { actor }) {
      await refuseIfMade(tx);
      await makeFile(core, tx, { id, account, until, payers, actor });
    },
  };
}

export async function planVoiding(core: Core, action: ActionOf<'void_file'>): Promise<Plan> {
  const file = await findFile(core.db, action.file_id);
  if (file?.accountId !== action.account_id)
    throw new Refusal('not_found', 'There is no such payment file.', 'Check its id.');
  if (file.voidedAt) throw new Refusal('state_changed', 'That file is already void.', 'Nothing was done.');
  const payments = await paymentsIn(core.db, file.id);
  await refuseIfBooked(core.db, file.id, payments);
  return {
    concerns: [],
    alsoLocks: payments.map(({ principalId }) => principalId),
    warning: await voidingWarning(core.db, file.id, payments),
    run: (tx, authority) => voidFile(core, tx, file.id, causeOf(authority)),
  };
}

/** Voiding frees the invoices, so a file that the bank does have would get them paid twice. */
export async function voidingWarning(
  db: Db,
  fileId: string,
  payments: Transfer[],
): Promise<string | undefined> {
  const ids = payments.map(({ id }) => id);
  if ((await statusesOf(db, ids)).size > 0)
    return 'The bank has sent a report on this file, so it did arrive. Go on only if the bank has confirmed that it will pay none of it.';
  if ((await downloadsOf(db, fileId)).length > 0)
    return 'This file has been downloaded. Go on only if the bank does not have it, and nobody will upload a copy.';
  return undefined;
}

/** The signature starts it. It then runs on its own, because a large statement takes longer than a page can wait. */
export async function planImport(core: Core, action: ActionOf<'import'>): Promise<Plan> {
  const upload = await findImport(core.db, action.import_id);
  if (upload?.accountId !== action.account_id || upload.digest !== action.digest)
    throw new Refusal('not_found', 'That upload is gone.', 'Choose the file again.');
  const { id } = upload;
  return {
    concerns: [],
    async run(tx, { actor }) {
      const start = { signedAt: core.clock(), signedBy: actor, finishedAt: null, failure: null, progress: 0 };
      await tx
        .update(bankImports)
        .set(start)
        .where(and(eq(bankImports.id, id), isNull(bankImports.summary)));
      await core.jobs.enqueue(tx, 'import', id, IMPORT_BACKSTOP_SECONDS);
    },
    // The host's command runs it for itself, and shows its progress.
    async afterwards({ kind }) {
      if (kind === 'host') return;
      const importing = runImport(core, id).catch((error: unknown) =>
        core.log.warn({ err: error, importId: id }, 'an import is left to its job'),
      );
      await Promise.race([outliveRequest(core, importing), sleep(WAIT_FOR_IMPORT_MS, null, { ref: false })]);
    },
  };
}

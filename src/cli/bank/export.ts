import { access, constants } from 'node:fs/promises';
import type { Core } from '../../authorizations/core.ts';
import { findFile, MAX_PAYMENTS_IN_FILE } from '../../books/files.ts';
import { observeMaking } from '../../console/bank/making.ts';
import { contentsInWords, makingInWords } from '../../console/bank/messages.ts';
import { undownloadedFiles } from '../../console/bank/queries.ts';
import { actAsHost } from '../../operations/act.ts';
import { openProposals } from '../../operations/proposals.ts';
import type { AccountPolicy } from '../../policy/policy.ts';
import { findFileRail } from '../../providers/choose.ts';
import { addDays } from '../../values/calendar-date.ts';
import { newId } from '../../values/ids.ts';
import { Refusal } from '../../values/refusal.ts';
import { dayIn } from '../../values/time-zone.ts';
import { hostUser, withCore, withDeployment } from '../host.ts';
import { publish, stage, stagedIn, type Staged } from './outbox.ts';
import { attempt, chosenAccounts, complain, tell } from './task.ts';

export interface ExportOptions {
  account?: string[];
  daysAhead: number;
  /** False to carry only the files that approvers have made. */
  make: boolean;
}

export function exportFiles(folder: string, options: ExportOptions): Promise<void> {
  return withDeployment((deployment) => withCore(deployment, (core) => exportWith(core, folder, options)));
}

async function exportWith(core: Core, folder: string, options: ExportOptions): Promise<void> {
  const chosen = chosenAccounts(core, options.account);
  const accounts = chosen.filter(({ provider }) => findFileRail(provider));
  if (accounts.length === 0 || (options.account && accounts.length < chosen.length))
    throw new Error('Only an account with provider: bank-file has payment files. Nothing was done.');
  // Before any payment goes into a file that could not be written.
  await access(folder, constants.W_OK);

  for (const staged of await stagedIn(folder))
    await attempt(staged.fileId, () => finish(core, folder, staged));
  for (const account of accounts) {
    const accountId = account.source.id;
    if (options.make) await attempt(accountId, () => makeFiles(core, account, options.daysAhead));
    for (const { id } of (await undownloadedFiles(core.db)).filter((file) => file.accountId === accountId)) {
      await attempt(id, async () => {
        if (await isToBeVoided(core, id)) return tell(id, 'Not written while a proposal to void it is open.');
        const staged = await stage(core, folder, id, hostUser());
        if (staged) await finish(core, folder, staged);
      });
    }
  }
}

async function makeFiles(core: Core, { source }: AccountPolicy, daysAhead: number): Promise<void> {
  const until = addDays(dayIn(source.time_zone, core.clock()), daysAhead);
  try {
    for (let isFull = true; isFull;) {
      const action = { type: 'make_file', account_id: source.id, file_id: newId('file'), until } as const;
      const making = await observeMaking(core.db, action, () => actAsHost(core, hostUser(), { action }));
      tell(source.id, makingInWords(making));
      isFull =
        making.left > 0 && (making.file?.count ?? 0) + making.held + making.stopped >= MAX_PAYMENTS_IN_FILE;
    }
  } catch (error) {
    if (!(error instanceof Refusal && error.code === 'nothing_due')) throw error;
    tell(source.id, error.message);
  }
}

async function isToBeVoided({ db, clock }: Core, fileId: string): Promise<boolean> {
  const open = await openProposals(db, clock());
  return open.some(({ action }) => action.type === 'void_file' && action.file_id === fileId);
}

async function finish(core: Core, folder: string, staged: Staged): Promise<void> {
  const publication = await publish(core, folder, staged);
  if (publication.kind === 'withheld') complain(staged.fileId, `Not written. ${publication.why}`);
  if (publication.kind !== 'published') return;
  const file = await findFile(core.db, staged.fileId);
  if (file)
    tell(file.accountId, `Wrote ${publication.name}: ${contentsInWords(file)}, SHA-256 ${file.digest}`);
}

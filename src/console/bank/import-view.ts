import type { Core } from '../../authorizations/core.ts';
import { findImport, type BankImport } from '../../books/uploads.ts';
import type { Db } from '../../db/database.ts';
import type { Badge } from '../../pages/badge.ts';
import { displayTime } from '../../values/time-zone.ts';
import { isId } from '../../values/ids.ts';
import { Refusal } from '../../values/refusal.ts';
import { actorInWords } from '../messages/events.ts';
import { loadNames } from '../names.ts';
import { accountPath, booksLinks, importPath } from '../paths.ts';
import { code, say } from '../phrase.ts';
import { summaryInWords } from './messages.ts';

/** An upload that nobody has signed for is no import yet. */
export async function requireImport(db: Db, id: string): Promise<BankImport> {
  const upload = isId('import', id) ? await findImport(db, id) : undefined;
  if (upload?.signedAt) return upload;
  throw new Refusal('not_found', 'There is no such import.', 'Its account’s page lists the recent ones.');
}

export function importBadgeOf({ summary, failure }: BankImport): Badge {
  if (summary) return { label: 'Imported', tone: 'success' };
  return failure ? { label: 'Failed', tone: 'danger' } : { label: 'Running', tone: 'warning' };
}

export async function importPageView(core: Core, id: string): Promise<object> {
  const upload = await requireImport(core.db, id);
  const { accountId, name, digest, signedAt, signedBy, summary, failure, progress, total } = upload;
  const names = await loadNames(core, [signedBy]);
  return {
    ...booksLinks(accountId),
    accountHref: accountPath(accountId),
    statusHref: `${importPath(id)}/status`,
    name,
    badge: importBadgeOf(upload),
    progress,
    total,
    failure,
    summary: summary && summaryInWords(summary),
    isAlarming: summary && summary.bookedLate > 0,
    facts: [
      { label: 'Account', words: [names.account(accountId)] },
      {
        label: 'Started',
        words: say`${signedAt && displayTime(signedAt)}, by ${signedBy && actorInWords(signedBy, names)}`,
      },
      { label: 'SHA-256', words: [code(digest)] },
    ],
  };
}

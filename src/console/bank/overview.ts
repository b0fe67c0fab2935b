import type { Core } from '../../authorizations/core.ts';
import { displayTime, dayIn } from '../../values/time-zone.ts';
import { groupBy } from '../../values/groups.ts';
import { accountPath, filePath } from '../paths.ts';
import { say, type Phrase } from '../phrase.ts';
import { isDueBy, waitingInWords } from './account-view.ts';
import { contentsInWords } from './messages.ts';
import { undownloadedFiles, waitingByDay } from './queries.ts';

/** Nothing in a file goes by itself, so the overview names what waits for somebody to carry it. */
export async function fileTasks({ db, policy, clock }: Core): Promise<Phrase[]> {
  const nameOf = (id: string): string => policy.accounts.get(id)?.source.name ?? id;
  const due = (await waitingByDay(db)).filter((day) =>
    isDueBy(dayIn(policy.accounts.get(day.accountId)?.source.time_zone ?? 'UTC', clock()), day),
  );
  return [
    ...[...groupBy(due, ({ accountId }) => accountId)].map(
      ([id, days]) =>
        say`Signed, due and waiting for a payment file of ${{ text: nameOf(id), href: accountPath(id) }}: ${waitingInWords(days)}.`,
    ),
    ...(await undownloadedFiles(db)).map(
      (file) =>
        say`Nobody has downloaded ${{ text: `the file of ${displayTime(file.madeAt)}`, href: filePath(file.id) }} for ${{ text: nameOf(file.accountId) }}: ${contentsInWords(file)}.`,
    ),
  ];
}

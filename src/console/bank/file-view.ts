import type { Core } from '../../authorizations/core.ts';
import { readAuthorizations } from '../../authorizations/store.ts';
import type { Authorization } from '../../authorizations/tables.ts';
import {
  downloadsOf,
  findFile,
  holdsStoppedPayment,
  isFileBooked,
  messageIdOf,
  type BankFile,
} from '../../books/files.ts';
import type { Db } from '../../db/database.ts';
import { voidingWarning } from '../../operations/bank-files.ts';
import { displayTime } from '../../values/time-zone.ts';
import { counted } from '../../values/counted.ts';
import { groupBy } from '../../values/groups.ts';
import { isId } from '../../values/ids.ts';
import { Refusal } from '../../values/refusal.ts';
import { displayTotals } from '../../values/totals.ts';
import { actorInWords } from '../messages/events.ts';
import { consoleBadgeOf } from '../messages/records.ts';
import { loadNames } from '../names.ts';
import { pagingOf } from '../paging.ts';
import { filePath, withQuery } from '../paths.ts';
import { code, say } from '../phrase.ts';
import type { WhyNot } from '../standing.ts';
import { proposalViews } from '../views/proposals.ts';
import { recordRows } from '../views/rows.ts';
import { exactTime, shortDay } from '../zone.ts';
import { fileNameOf, totalsInWords } from './messages.ts';
import { standingsIn, type Standing } from './queries.ts';

const PAGE_SIZE = 100;

export async function requireFile(db: Db, id: string): Promise<BankFile> {
  const file = isId('file', id) ? await findFile(db, id) : undefined;
  if (file) return file;
  throw new Refusal(
    'not_found',
    'There is no such payment file.',
    'Its account’s page lists the recent ones.',
  );
}

export async function filePageView(core: Core, whyNot: WhyNot, id: string, page: number): Promise<object> {
  const { db } = core;
  const file = await requireFile(db, id);
  const payments = (await standingsIn(db, id)).toSorted(troubleFirst);
  const downloads = await downloadsOf(db, id);
  const names = await loadNames(core, [file.madeBy, ...downloads.map(({ actor }) => actor)]);
  const { offset, links } = pagingOf(payments.length, PAGE_SIZE, page, (other) =>
    withQuery(filePath(id), { page: String(other) }),
  );

  return {
    target: { account_id: file.accountId, file_id: id },
    total: totalsInWords(file),
    headline: say`${counted(file.count, 'payment')} from ${names.account(file.accountId)}`,
    voidedAt: file.voidedAt && displayTime(file.voidedAt),
    isBooked: await isFileBooked(db, id, payments),
    isStopped: downloads.length === 0 && (await holdsStoppedPayment(db, id)),
    isStoppedSince: payments.some(
      ({ status, resendsStoppedAt }) => status === 'processing' && resendsStoppedAt,
    ),
    downloadHref: withQuery(`${filePath(id)}/download`, { seen: String(downloads.length) }),
    statusHref: `${filePath(id)}/status`,
    downloads: downloads.map(({ actor, at }) => ({ by: actorInWords(actor, names), at: exactTime(at) })),
    facts: [
      { label: 'Made', words: say`${displayTime(file.madeAt)}, by ${actorInWords(file.madeBy, names)}` },
      { label: 'Name', words: [code(fileNameOf(file))] },
      { label: 'Message id', words: [code(messageIdOf(id))] },
      { label: 'Format', words: [file.format] },
      { label: 'SHA-256', words: [code(file.digest)] },
    ],
    tallies: [...groupBy(payments, (payment) => consoleBadgeOf(payment).label)].map(([label, some]) => ({
      label,
      count: some.length,
      sum: displayTotals(
        some.map(({ amountMinor, currency }) => ({ minor: amountMinor ?? 0n, currency: currency ?? '' })),
      ),
    })),
    rows: await recordRows(
      core,
      await inFull(db, payments.slice(offset, offset + PAGE_SIZE)),
      ({ executeOn }) => (executeOn ? shortDay(executeOn) : 'As soon as possible'),
    ),
    paging: links,
    proposals: file.voidedAt ? [] : await proposalViews(core, whyNot, id),
    voidingWarning: await voidingWarning(db, id, payments),
    whyNot: whyNot(),
  };
}

/** One rejected payment among thousands must be on the first page. */
function troubleFirst(a: Standing, b: Standing): number {
  const rank = ({ status, flaggedAt, returnedMinor }: Standing): number => {
    if (status === 'completed') return returnedMinor > 0n ? 0 : 2;
    return status === 'processing' && !flaggedAt ? 1 : 0;
  };
  return rank(a) - rank(b) || Number(a.dueAt) - Number(b.dueAt) || a.id.localeCompare(b.id);
}

async function inFull(db: Db, payments: Standing[]): Promise<Authorization[]> {
  const records = await readAuthorizations(
    db,
    payments.map(({ id }) => id),
  );
  return records.toSorted(troubleFirst);
}

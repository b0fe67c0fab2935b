import type { Core } from '../../authorizations/core.ts';
import { filesOf } from '../../books/files.ts';
import { importsOf, type BankImport } from '../../books/uploads.ts';
import { MAX_FILE_BYTES } from '../../iso20022/limits.ts';
import { displayTime, dayIn } from '../../values/time-zone.ts';
import type { AccountPolicy } from '../../policy/policy.ts';
import { findFileRail } from '../../providers/choose.ts';
import { counted } from '../../values/counted.ts';
import { newId } from '../../values/ids.ts';
import { displayMoney } from '../../values/money.ts';
import { displayTotals } from '../../values/totals.ts';
import { accountPath, booksLinks, filePath, importPath, scheduledPath } from '../paths.ts';
import { shortDay } from '../zone.ts';
import { importBadgeOf } from './import-view.ts';
import { contentsInWords } from './messages.ts';
import { undownloadedFiles, waitingByDay, type WaitingDay } from './queries.ts';
import { tooLarge } from './upload.ts';

const RECENT = 10;

/** The part of an account's page that deals with its bank. One that has left the policy keeps its lists. */
export async function accountBankView(core: Core, id: string, account?: AccountPolicy): Promise<object> {
  const undownloaded = new Set((await undownloadedFiles(core.db)).map((file) => file.id));
  return {
    ...booksLinks(id),
    waiting: account && findFileRail(account.provider) && (await waitingView(core, account)),
    upload: account && { path: `${accountPath(id)}/uploads`, maxBytes: MAX_FILE_BYTES, tooLarge: tooLarge() },
    files: (await filesOf(core.db, id, RECENT)).map((file) => ({
      href: filePath(file.id),
      contents: contentsInWords(file),
      madeAt: displayTime(file.madeAt),
      badge: file.voidedAt
        ? { label: 'Void', tone: '' }
        : undownloaded.has(file.id) && { label: 'Not downloaded', tone: 'warning' },
    })),
    imports: (await importsOf(core.db, id, RECENT)).map(importRow),
  };
}

export function isDueBy(today: string, { day }: WaitingDay): boolean {
  return day === null || day <= today;
}

export function waitingInWords(days: WaitingDay[]): string {
  const count = days.reduce((sum, { payments }) => sum + payments, 0);
  return `${counted(count, 'payment')}, ${displayTotals(days)}`;
}

async function waitingView({ db, clock }: Core, { source }: AccountPolicy): Promise<object> {
  const today = dayIn(source.time_zone, clock());
  const days = await waitingByDay(db, source.id);
  const isPast = ({ day }: WaitingDay): boolean => day !== null && day < today;
  const group = (some: WaitingDay[]): object | false =>
    some.length > 0 && {
      total: waitingInWords(some),
      days: some.map((one) => ({
        label: one.day ? shortDay(one.day) : 'As soon as possible',
        href: one.day && scheduledPath(source.id, one.day, one.currency),
        sum: displayMoney(one),
        payments: one.payments,
        isPast: isPast(one),
      })),
    };
  return {
    today,
    fileId: newId('file'),
    due: group(days.filter((one) => isDueBy(today, one))),
    later: group(days.filter((one) => !isDueBy(today, one))),
    past: days.some(isPast) && waitingInWords(days.filter(isPast)),
  };
}

function importRow(upload: BankImport): object {
  return {
    href: importPath(upload.id),
    name: upload.name,
    at: displayTime(upload.signedAt ?? upload.uploadedAt),
    badge: importBadgeOf(upload),
  };
}

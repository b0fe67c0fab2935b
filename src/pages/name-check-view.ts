import type { NameStatus } from '../payees/name-checks.ts';
import { displayTime } from '../values/time-zone.ts';

export interface NameCheckView {
  label: string;
  tone: string;
  note: string;
  /** The name that was checked, where the page shows another. */
  otherName?: string | undefined;
  holder?: string | undefined;
}

/** In the order in which a preview counts them. */
export const NAME_BADGES: Record<NameStatus['result'], { label: string; tone: string }> = {
  no_match: { label: 'Name does not match', tone: 'danger' },
  close_match: { label: 'Name nearly matches', tone: 'warning' },
  not_checked: { label: 'Name could not be checked', tone: '' },
  waiting: { label: 'Name not checked yet', tone: '' },
  never_asked: { label: 'Name not checked', tone: '' },
  match: { label: 'Name matches', tone: 'success' },
};

export function nameCheckView(status: NameStatus | undefined, shownName: string): NameCheckView | undefined {
  if (!status) return undefined;
  const badge = NAME_BADGES[status.result];
  if (status.result === 'waiting') return { ...badge, note: 'The bank has not answered yet.' };
  if (status.result === 'never_asked')
    return { ...badge, note: 'The bank is asked only when an operator adds or changes a payee.' };
  return {
    ...badge,
    note: `${status.bank} answered on ${displayTime(new Date(status.at))}.`,
    otherName: status.name === shownName ? undefined : status.name,
    holder: status.holder,
  };
}

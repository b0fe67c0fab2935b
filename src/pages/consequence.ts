import { isStoppable, lacksApproval } from '../authorizations/lifecycle.ts';
import type { Authorization } from '../authorizations/tables.ts';
import { displayDay } from '../values/calendar-date.ts';
import { dayIn } from '../values/time-zone.ts';
import type { RecordView } from './record-view.ts';

/** What the button does. It stands right above it. */
export function consequenceOf(
  record: Authorization,
  { visitsProvider, provider }: RecordView,
  now: Date,
): string {
  const { terms, dueAt, executeOn } = record;
  const from = terms.kind === 'transfer' && terms.from_account;
  if (!from) {
    if (lacksApproval(record)) return 'No money moves yet.';
    return visitsProvider ? `You will finish at ${provider}.` : 'Confirming charges the card at once.';
  }
  const day = executeOn && dueAt && dueAt > now && displayDay(executeOn);
  const pays = `Confirming is final: you will not be asked again. ${lacksApproval(record) ? 'Once it is approved, ' : ''}${from.name} pays this`;
  if (record.byFile)
    return `${pays} through a payment file${day ? `, on ${day}` : ''}. You can cancel it until that file is made.`;
  return day ? `${pays} on ${day}. You can cancel it until that day begins.` : `${pays} at once.`;
}

/** For whoever is about to sign or approve a payment whose day has passed. */
export function latenessOf(record: Authorization, now: Date): string[] {
  const { terms, executeOn, status } = record;
  const from = terms.kind === 'transfer' && terms.from_account;
  if (!from || !executeOn || !isStoppable(record) || status === 'scheduled') return [];
  if (executeOn >= dayIn(from.time_zone, now)) return [];
  return [
    `Its day, ${displayDay(executeOn)}, has passed. It will be paid as soon as it can be, so check that it was not paid another way.`,
  ];
}

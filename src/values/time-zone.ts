import { Temporal } from 'temporal-polyfill';
import { Refusal } from './refusal.ts';

/** `Intl` takes BST for Bangladesh, NST for New Zealand, and EST for Panama, which has no summer time. */
const ABBREVIATION = /^(?!UTC|GMT|[CEW]ET)[A-Z]{3}$/i;

export function parseZone(typed: string): string {
  if (ABBREVIATION.test(typed)) {
    throw new Refusal(
      'invalid_zone',
      'An abbreviation can mean more than one zone.',
      'Write it like Europe/London or +01:00.',
    );
  }
  try {
    const timeZone = typed.replace(/^(?:UTC|GMT) ?(?=[+-])/i, '').replace(/^([+-])(\d)\b/, '$10$2');
    return new Intl.DateTimeFormat('en', { timeZone: timeZone.replaceAll(' ', '_') }).resolvedOptions()
      .timeZone;
  } catch {
    throw new Refusal('invalid_zone', 'That is not a time zone.', 'Write it like Europe/Berlin or +01:00.');
  }
}

/** From the day's first instant up to the next day's. Where clocks change at midnight, that may not be 00:00. */
export function spanOfDay(day: string, timeZone: string): { start: Date; end: Date } {
  const date = Temporal.PlainDate.from(day);
  return { start: startOf(date, timeZone), end: startOf(date.add({ days: 1 }), timeZone) };
}

function startOf(date: Temporal.PlainDate, timeZone: string): Date {
  return new Date(date.toZonedDateTime(timeZone).epochMilliseconds);
}

const dayFormats = new Map<string, Intl.DateTimeFormat>();

/** `YYYY-MM-DD`. Through `Intl`, which is many times quicker than the Temporal polyfill. */
export function dayIn(timeZone: string, time: Date): string {
  const format = dayFormats.get(timeZone) ?? new Intl.DateTimeFormat('sv-SE', { timeZone });
  dayFormats.set(timeZone, format);
  return format.format(time);
}

export function startOfDay(day: string, timeZone: string): Date {
  return startOf(Temporal.PlainDate.from(day), timeZone);
}

const TIME_FORMAT = new Intl.DateTimeFormat('en-GB', {
  dateStyle: 'medium',
  timeStyle: 'short',
  timeZone: 'UTC',
});

export function displayTime(time: Date): string {
  return `${TIME_FORMAT.format(time)} UTC`;
}

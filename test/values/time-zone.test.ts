import { expect, test } from 'vitest';
import { parseZone, spanOfDay } from '../../src/values/time-zone.ts';
import { refusalOf } from './refusal-of.ts';

test.each([
  ['utc', 'UTC'],
  ['america/new york', 'America/New_York'],
  ['UTC+1', '+01:00'],
  ['GMT -3:30', '-03:30'],
  ['+0545', '+05:45'],
])('%j is the zone %s', (typed, zone) => {
  expect(parseZone(typed)).toBe(zone);
});

test.each([
  ['BST', 'An abbreviation can mean more than one zone.'],
  ['Mars', 'That is not a time zone.'],
  ['+24:00', 'That is not a time zone.'],
  ['2027-03-28T00:00Z', 'That is not a time zone.'],
])('%j is refused', (typed, message) => {
  expect(refusalOf(() => parseZone(typed))).toMatchObject({ code: 'invalid_zone', message });
});

test.each([
  ['an ordinary day', 'UTC', '2024-02-29', '2024-02-29T00:00Z', 24],
  ['an offset between quarter hours', '+01:07', '2024-07-01', '2024-06-30T22:53Z', 24],
  ['clocks go forward', 'Europe/Berlin', '2024-03-31', '2024-03-30T23:00Z', 23],
  ['clocks go back', 'Europe/Berlin', '2024-10-27', '2024-10-26T22:00Z', 25],
  ['clocks go forward half an hour', 'Australia/Lord_Howe', '2024-10-06', '2024-10-05T13:30Z', 23.5],
  ['the next day has no midnight', 'America/Santiago', '2024-09-07', '2024-09-07T04:00Z', 24],
  ['the day has no midnight', 'America/Santiago', '2024-09-08', '2024-09-08T04:00Z', 23],
  ['clocks go back at midnight', 'America/Santiago', '2024-04-06', '2024-04-06T03:00Z', 25],
  ['midnight comes twice', 'America/Havana', '2024-11-03', '2024-11-03T04:00Z', 25],
  ['the whole day is skipped', 'Pacific/Apia', '2011-12-30', '2011-12-30T10:00Z', 0],
])('the span when %s: %s, %s', (_name, zone, day, first, hours) => {
  const start = new Date(first);
  expect(spanOfDay(day, zone)).toEqual({ start, end: new Date(start.getTime() + hours * 3_600_000) });
});

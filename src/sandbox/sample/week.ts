import { randomInt } from 'node:crypto';
import { addDays } from '../../values/calendar-date.ts';
import { dayIn } from '../../values/time-zone.ts';
import { BANK_ZONE } from '../bank/booking.ts';
import { ACME, ATELIER, COURIER, FALSE_ACME, HOSTING, MUSTER } from './payees.ts';

type Invoice = [payee: object, prefix: string, euros: number, reference: string, workingDaysAhead: number];

const INVOICES: Invoice[] = [
  [ACME, 'AC', 84, 'Printer paper', 0],
  [ACME, 'AC', 132, 'Toner', 0],
  [ACME, 'AC', 46, 'Whiteboard markers', 0],
  [ACME, 'AC', 219, 'Monitor arms', 1],
  [ACME, 'AC', 61, 'Coffee', 2],
  [ACME, 'AC', 97, 'Cleaning supplies', 2],
  [ACME, 'AC', 158, 'Keyboards', 3],
  [ACME, 'AC', 38, 'Envelopes', 4],
  [HOSTING, 'EH', 310, 'Servers', 0],
  [HOSTING, 'EH', 74, 'Backups', 0],
  [HOSTING, 'EH', 29, 'Domain renewals', 1],
  [HOSTING, 'EH', 145, 'Managed database', 2],
  [HOSTING, 'EH', 52, 'Mail delivery', 3],
  [HOSTING, 'EH', 118, 'Support plan', 4],
  [MUSTER, 'MB', 240, 'Translation of the catalogue', 0],
  [MUSTER, 'MB', 95, 'Proofreading', 0],
  [MUSTER, 'MB', 180, 'Translation of the terms', 1],
  [MUSTER, 'MB', 66, 'Subtitles', 2],
  [MUSTER, 'MB', 124, 'Interpreting', 3],
  [MUSTER, 'MB', 88, 'Glossary', 4],
  [COURIER, 'VK', 43, 'Deliveries', 0],
  [COURIER, 'VK', 57, 'Express parcel', 3],
  [ATELIER, 'AE', 1480, 'Trade fair stand', 4],
  [FALSE_ACME, 'AC', 890, 'Our bank details have changed', 1],
];

/** The arguments of `request_payment_run`. Numbers and cents are new each time, so it can be requested again. */
export function sampleWeek(accountId: string): Record<string, unknown> {
  // The bank's tomorrow is in no zone's past.
  const today = dayIn(BANK_ZONE, new Date());
  const firstNumber = randomInt(100_000, 900_000);
  const payments = INVOICES.map(([payee, prefix, euros, reference, ahead], place) => ({
    amount: `${euros}.${randomInt(10, 100)}`,
    currency: 'EUR',
    payee,
    reference,
    external_id: `${prefix}-${firstNumber + place}`,
    ...(ahead > 0 && { execute_on: workingDayAfter(today, ahead) }),
  }));
  // A supplier's reminder, which the agent took for another invoice. Countersign refuses this line.
  const reminder = { ...payments[1], reference: 'Reminder: toner' };
  return { from_account: accountId, label: 'This week’s invoices', payments: [...payments, reminder] };
}

function workingDayAfter(day: string, ahead: number): string {
  if (ahead === 0) return day;
  const next = addDays(day, 1);
  const isWeekend = [0, 6].includes(new Date(next).getUTCDay());
  return workingDayAfter(next, isWeekend ? ahead : ahead - 1);
}

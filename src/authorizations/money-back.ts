import { decimalAmount, type Money } from '../values/money.ts';
import type { Authorization } from './tables.ts';

export interface MoneyBack {
  /** Only `returned` undoes the payment: it frees the invoice and the budget. */
  extent: 'returned' | 'all' | 'part';
  money: Money;
}

/** What came back from a completed transfer and stayed back, if anything did. */
export function moneyBackOf(record: Authorization): MoneyBack | undefined {
  const { amountMinor, currency, adjustedMinor, returnedMinor } = record;
  if (!amountMinor || !currency || adjustedMinor === 0n) return undefined;
  const money = { minor: adjustedMinor, currency };
  if (returnedMinor >= amountMinor) return { extent: 'returned', money };
  return { extent: adjustedMinor >= amountMinor ? 'all' : 'part', money };
}

/** Open, or paid and not returned in full: it holds its invoice and its share of the budgets. */
export function stands(record: Authorization): boolean {
  return (
    !record.finishedAt ||
    record.isBookedLate ||
    (record.status === 'completed' && moneyBackOf(record)?.extent !== 'returned')
  );
}

/** For a refusal that names a record, where `completed` alone would hide that money came back. */
export function idAndStatus(record: Authorization): string {
  if (record.isBookedLate) return `${record.id} (${record.status}, but the bank paid it all the same)`;
  const back = moneyBackOf(record);
  const amount = back && `, but ${decimalAmount(back.money)} ${back.money.currency} came back`;
  return `${record.id} (${record.status}${amount ?? ''})`;
}

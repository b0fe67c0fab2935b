import { displayMoney, type Money } from './money.ts';

/** One sum for each currency. */
export function totalsOf(amounts: readonly Money[]): Money[] {
  const totals = new Map<string, bigint>();
  for (const { minor, currency } of amounts) totals.set(currency, (totals.get(currency) ?? 0n) + minor);
  return [...totals].map(([currency, minor]) => ({ minor, currency }));
}

/** "1 200.00 EUR and 50.00 USD". */
export function displayTotals(amounts: readonly Money[]): string {
  return totalsOf(amounts).map(displayMoney).join(' and ');
}

export function sumOf(amounts: bigint[]): bigint {
  return amounts.reduce((sum, amount) => sum + amount, 0n);
}

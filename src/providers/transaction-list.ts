import type { BankTransaction, Span, TransactionPage } from './bank-services.ts';

/** Far above one company's day. It ends a list that never does. */
const MAX_PAGES = 10_000;

/** All that was booked in the span, each once, though pages may overlap or reach beyond it. */
export async function readTransactions(
  { start, end }: Span,
  readPage: (cursor: string | undefined) => Promise<TransactionPage | undefined> | undefined,
): Promise<Omit<TransactionPage, 'next'>> {
  const found = new Map<string, BankTransaction>();
  let cursor: string | undefined;
  for (let pages = 0; pages < MAX_PAGES; pages++) {
    const page = await readPage(cursor);
    if (!page) throw new Error('The provider has no transaction list');
    for (const one of page.transactions)
      if (one.bookedAt >= start && one.bookedAt < end) found.set(one.id, one);
    if (!page.next) return { currency: page.currency, transactions: [...found.values()] };
    cursor = page.next;
  }
  throw new Error('The transaction list does not end');
}

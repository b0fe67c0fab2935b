import { and, asc, desc, inArray, isNotNull } from 'drizzle-orm';
import type { EntryRow } from '../../books/match.ts';
import { bankEntries } from '../../books/tables.ts';
import type { Db } from '../../db/database.ts';
import { inFours } from '../../payees/payee.ts';
import { displayMoney } from '../../values/money.ts';
import { shortDay } from '../zone.ts';

/** What the books have of these payments, oldest first. */
export function entriesOfPayments(db: Db, ids: string[]): Promise<EntryRow[]> {
  return db
    .select()
    .from(bankEntries)
    .where(and(inArray(bankEntries.authorizationId, ids), isNotNull(bankEntries.movement)))
    .orderBy(asc(bankEntries.day), desc(bankEntries.isDebit), asc(bankEntries.movement));
}

export function entryView(entry: EntryRow): object {
  const { isDebit, isReturn, amountMinor, chargesMinor, currency } = entry;
  return {
    what: isDebit ? (isReturn ? 'Reversal' : 'Debit') : isReturn ? 'Return' : 'Credit',
    day: shortDay(entry.day),
    amount: displayMoney({ minor: amountMinor, currency }),
    charges: chargesMinor > 0n && displayMoney({ minor: chargesMinor, currency }),
    direction: isDebit ? 'to' : 'from',
    name: entry.counterpartyName,
    // Grouped as the signed account is, so that the two can be compared.
    account: entry.counterpartyAccount?.replace(/^[A-Z]{2}\d\d[A-Z\d]{11,}$/, inFours),
    text: entry.text,
    reference: entry.reference,
    isDifferent: entry.match === 'differs',
  };
}

/** For a payment's own page. */
export async function bankEntryViews(db: Db, id: string): Promise<object[]> {
  return (await entriesOfPayments(db, [id])).map(entryView);
}

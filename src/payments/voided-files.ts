import { sql } from 'drizzle-orm';
import { authorizations } from '../authorizations/tables.ts';
import type { Transfer } from '../authorizations/terms.ts';
import { builtOnce } from '../db/built-once.ts';
import type { Db } from '../db/database.ts';
import { DAY_SECONDS, addSeconds } from '../values/clock.ts';
import { invoiceKeyOf } from '../values/invoice-number.ts';
import { dayIn } from '../values/time-zone.ts';

/** After a payment's day in its file. The bank may rightly take that long, over a weekend and a bank holiday. */
export const OVERDUE_AT_BANK_DAYS = 5;

const stillPayable = builtOnce((db) => {
  const isBooked = sql`exists (
    select from authorizations sibling join bank_entries on authorization_id = sibling.id where sibling.file_id = file.id)`;
  const isAccepted = sql`(
    select bool_and(code <> 'RJCT') from authorizations sibling join bank_statuses on authorization_id = sibling.id
    where sibling.file_id = file.id)`;
  return db
    .select({
      account: authorizations.payeeAccount,
      amount: authorizations.amountMinor,
      invoice: sql<string | null>`terms ->> 'external_id'`,
    })
    .from(authorizations)
    .where(
      sql`file_id = any(array(select id from bank_files file where voided_at is not null and (${isBooked} or ${isAccepted})))
      and reason = 'file_voided' and greatest(processing_at::date, execute_on) >= ${sql.placeholder('since')}`,
    );
});

/**
 * A voided file that turns out to be at the bank may pay its other payments too, each on its day. Gives the test of
 * whether a payment could be a second one for any of them.
 */
export async function loadVoidedAtBank(db: Db, now: Date): Promise<(payment: Transfer) => boolean> {
  const since = dayIn('UTC', addSeconds(now, -OVERDUE_AT_BANK_DAYS * DAY_SECONDS));
  const pending = await stillPayable(db, { since });
  const keys = new Set(
    pending.map(({ account, amount, invoice }) => `${account} ${invoiceKeyOf(invoice) ?? amount}`),
  );
  return ({ payeeAccount, amountMinor, terms }) =>
    [invoiceKeyOf(terms.external_id), amountMinor].some((what) => keys.has(`${payeeAccount} ${what}`));
}

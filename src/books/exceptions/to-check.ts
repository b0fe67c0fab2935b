// Nearly every company payment is completed and booked once, as signed, and can be no exception until the books
// change. So the queries look only at the others. Triggers list a payment when it completes and whenever an entry of
// it changes, and the sweep strikes out those that are in order. A row too many costs time, and changes no result.
import { sql, type SQL } from 'drizzle-orm';
import type { Db } from '../../db/database.ts';
import { paymentsToCheck } from '../tables.ts';

const AT_ONCE = 10_000;

/** Without those that were paid before the account's first statement, and that no entry names. */
const WITHIN_STATEMENTS = sql`
  (select account_id, coalesce(min(from_day), 'infinity') as first_day from bank_statements group by 1) as account,
  lateral (
    select ctid, authorization_id from payments_to_check
    where account_id = account.account_id and latest_day >= first_day offset 0) as listed`;

export function isToCheck(id: SQL, others: string[] = []): SQL {
  return sql`${id} = any(array(select authorization_id from ${WITHIN_STATEMENTS}) || ${sql.param(others)}::text[])`;
}

/** A change that this statement can't see yet brings a row of its own, which it can't see either. */
export async function strikeOutPaymentsInOrder(db: Db): Promise<void> {
  const isInOrder = sql`(
    select case when (select status = 'completed' from authorizations where id = listed.authorization_id)
      then count(*) = 1 and bool_and(is_debit and match = 'paid' and returned_minor is null)
      else count(*) = 0 end
    from bank_entries where authorization_id = listed.authorization_id and movement is not null)`;
  let struck: unknown[];
  do {
    struck = await db
      .delete(paymentsToCheck)
      .where(
        sql`ctid = any(array(select listed.ctid from ${WITHIN_STATEMENTS} where ${isInOrder} limit ${AT_ONCE}))`,
      )
      .returning({ one: sql`1` });
  } while (struck.length === AT_ONCE);
}

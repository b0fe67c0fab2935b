import { readAuthorization } from '../../authorizations/store.ts';
import { isTransfer, moneyOf, type Transfer } from '../../authorizations/terms.ts';
import type { Db } from '../../db/database.ts';
import { displayAccount } from '../../payees/payee.ts';
import { endToEndId } from '../../values/ids.ts';
import { displayMoney } from '../../values/money.ts';
import { quoted } from './task.ts';

export async function findTransfer(db: Db, typedId = ''): Promise<Transfer> {
  const record = await readAuthorization(db, typedId.trim().toLowerCase());
  if (!record) throw new Error('There is no such record. Its id starts with auth_.');
  if (record.isRun)
    throw new Error(
      `That record is a payment run. Give the id of one of its payments, which /console/authorizations?run=${record.id} lists.`,
    );
  if (!isTransfer(record)) throw new Error('That record links a card, and is no payment.');
  return record;
}

export function paymentInWords({ terms }: Transfer): string {
  const details = [
    terms.from_account && `from ${terms.from_account.id}`,
    terms.execute_on && `due ${terms.execute_on}`,
    terms.run_id && `in run ${terms.run_id}`,
    `end-to-end id ${endToEndId(terms)}`,
  ].filter(Boolean);
  return `${displayMoney(moneyOf(terms))} to ${quoted(terms.payee.name)}, ${displayAccount(terms.payee)} (${details.join(', ')})`;
}

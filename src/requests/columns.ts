import type { Authorization } from '../authorizations/tables.ts';
import { moneyOf } from '../authorizations/terms.ts';
import { nameKey } from '../payees/name-key.ts';
import { accountKey } from '../payees/payee.ts';
import type { Payable } from './duplicates.ts';
import { externalKeyOf } from '../values/invoice-number.ts';

export type Columns = Pick<
  Authorization,
  | 'amountMinor'
  | 'currency'
  | 'payeeAccount'
  | 'payeeNameKey'
  | 'externalKey'
  | 'repeatOf'
  | 'sourceAccountId'
  | 'executeOn'
>;

/** What a record stores beside its terms, for indexes. A card link has none of it. */
export function columnsOf(transfer: Payable | undefined): Columns {
  return { ...exactColumnsOf(transfer), payeeNameKey: transfer ? nameKey(transfer.payee.name) : null };
}

/** Without the name's key, which only finds look-alikes, and may be tuned from one release to the next. */
export function exactColumnsOf(transfer: Payable | undefined): Omit<Columns, 'payeeNameKey'> {
  return {
    amountMinor: transfer ? moneyOf(transfer).minor : null,
    currency: transfer?.currency ?? null,
    payeeAccount: transfer ? accountKey(transfer.payee) : null,
    externalKey: transfer?.external_id ? externalKeyOf(transfer.external_id) : null,
    repeatOf: transfer?.repeat_of ?? null,
    sourceAccountId: transfer?.from_account?.id ?? null,
    executeOn: transfer?.execute_on ?? null,
  };
}

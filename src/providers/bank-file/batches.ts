import type { BankPayee } from '../../payees/payee.ts';
import { addTo } from '../../values/groups.ts';
import type { TransferOrder } from '../contract.ts';
import type { FileOrder } from '../file-rail.ts';
import { isSepa } from './route.ts';

export type BankOrder = TransferOrder & { payee: BankPayee; executeOn: string };

/** One `PmtInf`. */
export interface Batch {
  id: string;
  day: string;
  isSepa: boolean;
  orders: BankOrder[];
}

/** An id has 35 characters, of which the file's own takes 32. */
const SUFFIX_LENGTH = 3;

/** One batch for each day, currency and service level, earliest first. */
export function batchesOf({ messageId, orders }: FileOrder, debtor: BankPayee): Batch[] {
  const groups = new Map<string, BankOrder[]>();
  const isSepaOrder = ({ money, payee }: BankOrder): boolean => isSepa(money.currency, debtor, payee);
  for (const order of orders) {
    if (!isBankOrder(order)) throw new Error('A payment in a file has a bank account and a day');
    addTo(groups, `${order.executeOn} ${order.money.currency} ${isSepaOrder(order)}`, order);
  }
  if (groups.size === 0 || groups.size >= 36 ** SUFFIX_LENGTH)
    throw new Error(`A payment file can't have ${groups.size} batches`);

  return [...groups]
    .toSorted(([a], [b]) => (a < b ? -1 : 1))
    .map(([key, group], index) => ({
      id: messageId + (index + 1).toString(36).padStart(SUFFIX_LENGTH, '0'),
      day: key.slice(0, key.indexOf(' ')),
      isSepa: group.some(isSepaOrder),
      orders: group,
    }));
}

function isBankOrder(order: TransferOrder): order is BankOrder {
  return order.executeOn !== undefined && !('destination' in order.payee);
}

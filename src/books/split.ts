// Decides which payments a lump is for, by its sum. All of it is pure.
import { moneyOf, type Transfer } from '../authorizations/terms.ts';
import { sumOf } from '../values/totals.ts';
import { identityOf, isAccount, type EntryRow } from './match.ts';

interface Choice {
  payments: Transfer[];
  total: bigint;
}

/** What an entry that names one batch or file may be for. */
export interface Choices {
  sets: Choice[];
  /** Each payment that no report rejects. */
  singles: Choice[];
}

/**
 * An entry that names a file may be for all of it or for one batch, with or without what the bank rejected. `named` are
 * the payments of what it names, and `groups` the ids in each batch and file.
 */
export function choicesAmong(
  named: Transfer[],
  groups: string[][],
  stands: (payment: Transfer) => boolean,
): Choices {
  const payments = named.toSorted((a, b) => (a.id < b.id ? -1 : 1));
  const isWithin = new Set(named.map(({ id }) => id));
  const choiceOf = (some: Transfer[]): Choice => ({ payments: some, total: totalOf(some) });

  const sets = new Map<string, Choice>();
  for (const ids of groups.filter((group) => group.every((id) => isWithin.has(id)))) {
    const members = new Set(ids);
    const all = payments.filter(({ id }) => members.has(id));
    for (const some of [all, all.filter(stands)])
      if (some.length > 0) sets.set(some.map(({ id }) => id).join(), choiceOf(some));
  }
  return { sets: [...sets.values()], singles: payments.filter(stands).map((one) => choiceOf([one])) };
}

/** One row for each payment, of which the first bears the charges. */
export function splitLump(lump: EntryRow, choices: Choices): EntryRow[] | undefined {
  const payments = paymentsAddingUpTo(lump, choices);
  return payments?.map(({ id, terms }, part) => {
    const { minor } = moneyOf(terms);
    const row: EntryRow = {
      ...lump,
      id: `${lump.id}-${part}`,
      amountMinor: minor + (part === 0 ? lump.amountMinor - totalOf(payments) : 0n),
      chargesMinor: part === 0 ? lump.chargesMinor : 0n,
      batchOf: null,
      authorizationId: id,
      match: lump.isDebit ? 'paid' : 'returned',
      returnedMinor: lump.isDebit ? null : minor,
      movement: null,
    };
    return { ...row, identity: identityOf(row) };
  });
}

/** If two readings fit, neither is taken. */
function paymentsAddingUpTo(lump: EntryRow, { sets, singles }: Choices): Transfer[] | undefined {
  const [only, other] = sets.filter((set) => fits(lump, set));
  if (!only || other) return undefined;
  // It may as well be the single booking, or the return, of any one payment of that amount.
  const taken = new Set(only.payments);
  const hasRival = singles.some((one) => fits(lump, one) && !one.payments.some((each) => taken.has(each)));
  return hasRival ? undefined : only.payments;
}

function fits(
  { isDebit, amountMinor, chargesMinor, currency, counterpartyAccount }: EntryRow,
  { payments, total }: Choice,
): boolean {
  const isPayee = ({ terms }: Transfer): boolean =>
    !isDebit || !counterpartyAccount || isAccount({ number: counterpartyAccount }, terms.payee);
  return (
    [amountMinor, isDebit ? amountMinor - chargesMinor : amountMinor].includes(total) &&
    payments.every((one) => one.currency === currency && isPayee(one))
  );
}

function totalOf(payments: Transfer[]): bigint {
  return sumOf(payments.map(({ amountMinor }) => amountMinor ?? 0n));
}

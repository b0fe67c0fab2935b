// One booking arrives in a camt.052, a camt.054 and a camt.053, as a batch and in detail, with and without the bank's
// reference. And two equal bookings on one day can both be real. This decides which rows are the books. It depends
// only on what was imported, and not on the order.
import { groupBy } from '../values/groups.ts';
import type { EntryRow } from './match.ts';

export type Seen = Pick<
  EntryRow,
  | 'id'
  | 'statementId'
  | 'isFinal'
  | 'isDebit'
  | 'entryMinor'
  | 'reference'
  | 'identity'
  | 'match'
  | 'counterpartyAccount'
> & {
  /** The bank itself named a payment of ours. */
  isOurs: boolean;
};

/** Takes all rows of one account and day. Gives the name of each real booking, by the id of the row that stands for it. */
export function movementsAmong(unordered: readonly Seen[]): Map<string, string> {
  const rows = unordered.toSorted((a, b) => Number(b.isFinal) - Number(a.isFinal) || (a.id < b.id ? -1 : 1));
  const { vague, detailed } = explainedByDetails(rows);
  // What a camt.053 says of a day replaces the notices, which may have grouped it otherwise. Our ids need no such care.
  const hasFinal = rows.some(({ isFinal }) => isFinal);
  const eligible = rows.filter(
    (row) => !vague.has(row) && (row.isFinal || row.isOurs || !hasFinal || detailed.has(entryOf(row))),
  );

  const movements = new Map<string, string>();
  for (const [identity, equals] of groupBy(eligible, (row) => row.identity))
    for (const [place, { id }] of mostTelling(fullestOf(equals), equals).entries())
      movements.set(id, `${identity} #${place + 1}`);
  return movements;
}

const entryOf = ({ id }: Seen): string => id.slice(0, id.lastIndexOf('.'));

const agree = (a: string | null, b: string | null): boolean => !a || !b || a === b;

/** Rows that name no payment, where another statement has the same entry with our ids. */
function explainedByDetails(rows: Seen[]): { vague: Set<Seen>; detailed: Set<string> } {
  const [vague, detailed] = [new Set<Seen>(), new Set<string>()];
  const ours = rows.filter(({ isOurs }) => isOurs);
  const byAmount = groupBy(
    groupBy(ours, entryOf).values(),
    ([first]) => `${first?.isDebit} ${first?.entryMinor}`,
  );
  const entriesWithOurs = new Set(ours.map(entryOf));
  // Each payment explains at most one entry of a statement, and none of a statement that names it already.
  const named = new Set(ours.map(({ statementId, identity }) => `${statementId} ${identity}`));

  for (const row of rows) {
    if (entriesWithOurs.has(entryOf(row))) continue;
    const sameEntry = byAmount
      .get(`${row.isDebit} ${row.entryMinor}`)
      ?.find((parts) =>
        parts.every(
          ({ reference, counterpartyAccount, identity }) =>
            agree(reference, row.reference) &&
            agree(counterpartyAccount, row.counterpartyAccount) &&
            !named.has(`${row.statementId} ${identity}`),
        ),
      );
    for (const part of sameEntry ?? []) {
      vague.add(row);
      named.add(`${row.statementId} ${part.identity}`);
      if (row.isFinal) detailed.add(entryOf(part));
    }
  }
  return { vague, detailed };
}

/**
 * No statement lists a booking twice, so there were at least as many as any one statement has. There were more if
 * statements of one kind give different references.
 */
function fullestOf(equals: Seen[]): Seen[] {
  if (equals.length === 1) return equals;
  const byStatement = (some: Seen[]): Seen[][] => [
    ...groupBy(some, ({ statementId }) => statementId).values(),
  ];
  const referenced = equals.filter(({ reference }) => reference);
  // A notice of a batch and one of its details give one booking two references, and the camt.053 settles the matter.
  const kinds = equals.some(({ isFinal }) => isFinal)
    ? [referenced.filter(({ isFinal }) => isFinal)]
    : [...groupBy(referenced, ({ entryMinor }) => entryMinor).values()];
  const byReference = kinds.map((ofKind) =>
    [...groupBy(ofKind, ({ reference }) => reference).values()].flatMap((same) => longest(byStatement(same))),
  );
  return longest([...byStatement(equals), ...byReference]);
}

/** A row that names no payee must not hide one that shows the same booking to differ. */
function mostTelling(chosen: Seen[], equals: Seen[]): Seen[] {
  if (chosen.some(({ match }) => match === 'differs')) return chosen;
  const differing = equals.find(
    ({ match, counterpartyAccount }) => match === 'differs' && counterpartyAccount,
  );
  const silent = chosen.findIndex(({ counterpartyAccount }) => !counterpartyAccount);
  return differing && silent >= 0 ? chosen.with(silent, differing) : chosen;
}

function longest(lists: Seen[][]): Seen[] {
  return lists.reduce((best, list) => (list.length > best.length ? list : best), []);
}

import type { ProviderAdjustment } from '../../src/providers/contract.ts';

export const WAYS_BACK = ['return', 'part return', 'refund', 'reversal'] as const;
export type WayBack = (typeof WAYS_BACK)[number];

export interface Entry {
  authorizationId: string;
  reference: string;
  kind: 'return' | 'refund' | 'reversed_return';
  cents: number;
  /** Who tells the server. */
  via: 'operator' | 'provider';
  reversal?: Entry;
}

export const centsOf = (amount: string) => Math.round(Number(amount) * 100);

/** The model's own books of what came back. The server may hear of an entry late, or never. */
export function createMoneyBack() {
  const entries: Entry[] = [];

  function add(entry: Omit<Entry, 'reference'>): Entry {
    entries.push({ ...entry, reference: `back-${entries.length}` });
    return entries.at(-1)!;
  }

  return {
    entries,
    book(payment: { authorization_id: string; amount: string }, way: WayBack, via: Entry['via']) {
      const { authorization_id: authorizationId, amount } = payment;
      if (way !== 'reversal') {
        const cents = centsOf(amount) / (way === 'part return' ? 2 : 1);
        return add({ authorizationId, kind: way === 'refund' ? 'refund' : 'return', cents, via });
      }
      const undone = entries.findLast(
        (entry) => entry.authorizationId === authorizationId && entry.kind === 'return' && !entry.reversal,
      );
      // By the way that the return came: a provider lists a reversal only under its own return.
      if (undone) undone.reversal = add({ ...undone, kind: 'reversed_return' });
      return undone?.reversal;
    },
    listedByProvider: (authorizationId: string): ProviderAdjustment[] =>
      entries.flatMap(({ kind, reversal, ...entry }) =>
        entry.authorizationId === authorizationId && entry.via === 'provider' && kind !== 'reversed_return'
          ? [{ ...bookingOf(entry), kind, reversals: reversal && [bookingOf(reversal)] }]
          : [],
      ),
  };
}

function bookingOf({ reference, cents }: Pick<Entry, 'reference' | 'cents'>) {
  return { reference, amountMinor: BigInt(cents), bookingDate: '2030-01-01' };
}

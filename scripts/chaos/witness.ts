import type { Status } from '../../src/authorizations/status.ts';

/** What people and agents did and saw, kept apart from both the database and the bank. */
export function createWitness() {
  return {
    /** By amount. No two invoices have the same, so the bank's ledger alone shows one that was paid twice. */
    invoices: new Map<string, { needsApproval: boolean }>(),
    /** Every status that an agent was told, by record id. */
    told: new Map<string, Set<Status>>(),
    /** The records for which an assertion was sent, whether or not an answer came. */
    signed: new Set<string>(),
    approved: new Set<string>(),
    /** Payments that were seen scheduled before their day began, which only a job can release. */
    dueAtMidnight: new Set<string>(),
    /** The imports that the console said it had begun. */
    imports: new Set<string>(),
    duplicatesRefused: 0,
    bankFaults: 0,
    internalErrors: [] as string[],
  };
}

export type Witness = ReturnType<typeof createWitness>;

export function newInvoice({ invoices }: Witness, needsApproval = false) {
  const number = 1000 + invoices.size;
  const amount = (number / 100).toFixed(2);
  invoices.set(amount, { needsApproval });
  return { amount, currency: 'EUR', external_id: `INV-${number}` };
}

import { randomUUID } from 'node:crypto';
import type { Mandate, TransferOrder } from '../../src/providers/contract.ts';
import type { OrderVerdict } from '../../src/receipts/order.ts';
import type { Booking } from '../../src/sandbox/bank/booking.ts';
import {
  openLedger,
  type Faults,
  type PaymentRequest,
  type PayResult,
} from '../../src/sandbox/bank/ledger.ts';
import type { PutOptions, SandboxStore } from '../../src/sandbox/store.ts';
import { addSeconds, HOUR_SECONDS, secondsBetween } from '../../src/values/clock.ts';
import { createMoneyBack } from './money-back.ts';
import type { Time } from './time.ts';

/** No key could protect against a request that outlives the bank's memory of it. */
const MAX_IN_FLIGHT_SECONDS = 2 * HOUR_SECONDS;

export interface Grant {
  authorizationId: string;
  account: string;
}

/** The sandbox bank's real ledger, with its consents and the network in front of it. */
export function createBank(time: Time, note: (what: string) => void) {
  const store = memoryStore();
  const ledger = openLedger(store, time.clock);
  /** By code, which also serves as the token. */
  const grants = new Map<string, Grant>();
  const firstContacts = new Map<string, Date>();
  const inFlight: { request: PaymentRequest; landsBy: Date }[] = [];

  async function landOne() {
    const late = inFlight.shift();
    if (!late) return;
    note('late request');
    await ledger.pay(late.request);
  }

  return {
    ledger,
    grants,
    firstContacts,
    /** Every order to pay from the company's account, repeats too. */
    orders: [] as { order: TransferOrder; mandate: Mandate }[],
    /** What `verifyOrder` said of each order that reached the relay's backend. */
    verdicts: [] as { id: string; verdict: OrderVerdict }[],
    landOne,
    moneyBack: createMoneyBack(),
    bookings: () => store.list<Booking>('booking'),
    approve(grant: Grant) {
      const code = randomUUID();
      grants.set(code, grant);
      return code;
    },
    async pay(request: PaymentRequest, fault: Faults['next_payment'] | 'late'): Promise<PayResult> {
      if (fault === 'late') {
        inFlight.push({ request, landsBy: addSeconds(time.clock(), MAX_IN_FLIGHT_SECONDS) });
        return { answer: 'hang' };
      }
      ledger.setFaults({ next_payment: fault });
      const result = await ledger.pay(request);
      ledger.takeFault('next_payment');
      return result;
    },
    /** Moves the clock, landing each delayed request at its last moment. */
    async passTime(seconds: number) {
      const until = addSeconds(time.clock(), seconds);
      while (inFlight[0] && inFlight[0].landsBy <= until) {
        time.advance(secondsBetween(time.clock(), inFlight[0].landsBy));
        await landOne();
      }
      time.advance(secondsBetween(time.clock(), until));
    },
  };
}

export type Bank = ReturnType<typeof createBank>;

/** Only what the ledger uses. */
function memoryStore() {
  const entries = new Map<string, { kind: string; value: unknown; tag: string | undefined }>();
  return {
    get: async (kind: string, id: string) => entries.get(`${kind} ${id}`)?.value,
    async put(kind: string, id: string, value: unknown, options?: PutOptions) {
      entries.set(`${kind} ${id}`, { kind, value, tag: options?.tag });
    },
    list: async (kind: string, tag?: string) =>
      [...entries.values()]
        .filter((entry) => entry.kind === kind && (tag === undefined || entry.tag === tag))
        .map(({ value }) => value),
  } as SandboxStore;
}

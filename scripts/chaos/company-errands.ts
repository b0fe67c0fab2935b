import { randomInt } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { newPayee } from '../../test/support/requests.ts';
import { FILES, INSTANT, SUPPLIER, type Midnight } from './accounts.ts';
import { chance } from './habits.ts';
import type { Payer } from './payer.ts';
import { newInvoice, type Witness } from './witness.ts';

const RECENT = 20;
/** More than one release takes at a time. */
const LINES_AT_MIDNIGHT = 25;
const NOTICE_MS = { least: 5000, most: 50_000 };

const recentOf = <Item>(items: Item[]) => items.at(-1 - randomInt(Math.min(items.length, RECENT)))!;

/** Colleagues work from one inbox, so they ask for invoices that are open, paid or failed, and from either account. */
export function colleaguesErrands(witness: Witness, payers: Payer[]): (() => Promise<void>)[] {
  const inbox: object[] = [];

  function takeInvoice(): object {
    if (inbox.length > 0 && chance(30)) return recentOf(inbox);
    const isUnlisted = chance(12);
    inbox.push({ ...newInvoice(witness, isUnlisted), payee: isUnlisted ? newPayee() : SUPPLIER });
    return inbox.at(-1)!;
  }

  return payers.map((payer) => {
    const requests: string[] = [];
    return async () => {
      const payments = Array.from({ length: chance(60) ? 1 : randomInt(2, 15) }, takeInvoice);
      const id = await payer.pay(chance(50) ? INSTANT.id : FILES.id, payments);
      if (id) requests.push(id);
      if (requests.length > 0) await payer.read(recentOf(requests));
      await sleep(randomInt(2000));
    };
  });
}

/** Before each account's midnight, schedules a run for the day that then begins. */
export function midnightErrand(witness: Witness, payer: Payer, midnights: Midnight[]): () => Promise<void> {
  const served = new Set<Midnight>();
  return async () => {
    await sleep(1000);
    const next = midnights.find((one) => !served.has(one) && one.at - Date.now() > NOTICE_MS.least);
    if (!next || next.at - Date.now() > NOTICE_MS.most) return;

    const newLine = () => ({ ...newInvoice(witness), payee: SUPPLIER, execute_on: next.day });
    const id = await payer.pay(next.id, Array.from({ length: LINES_AT_MIDNIGHT }, newLine));
    const scheduled = (id ? await payer.read(id) : []).filter(({ status }) => status === 'scheduled');
    if (scheduled.length === 0 || Date.now() >= next.at) return;
    served.add(next);
    for (const line of scheduled) witness.dueAtMidnight.add(line.id);
  };
}

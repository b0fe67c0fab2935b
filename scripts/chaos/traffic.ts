import { randomInt } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { PAYMENT_FAULTS } from '../../src/sandbox/bank/ledger.ts';
import type { Cluster } from '../../test/support/cluster.ts';
import { WITH_STATEMENTS, type Midnight } from './accounts.ts';
import { createClerk } from './clerk.ts';
import { colleaguesErrands, midnightErrand } from './company-errands.ts';
import { createPayer } from './payer.ts';
import { hireStaff } from './staff.ts';
import { createUser } from './user.ts';
import type { Witness } from './witness.ts';

const FAULT_EVERY_MS = 2500;

/** Keeps everybody at their errands, and the bank misbehaving now and then, until `stop`. */
export async function startTraffic(cluster: Cluster, witness: Witness, midnights: Midnight[]) {
  cluster.proxy.events.on('response', ({ path }, status) => {
    if (status === 500) witness.internalErrors.push(`${path} answered 500`);
  });

  async function upsetTheBank(): Promise<void> {
    await sleep(FAULT_EVERY_MS);
    await cluster.fault({ next_payment: PAYMENT_FAULTS[randomInt(PAYMENT_FAULTS.length)] });
    witness.bankFaults += 1;
  }

  const staff = await hireStaff(cluster);
  const clerk = createClerk(cluster, witness, staff.clerk);
  const payerOf = async (accounts: { id: string }[]) =>
    createPayer(cluster, witness, await staff.newPayer(accounts), staff.approver);
  const errands = [
    await createUser(cluster, witness),
    await createUser(cluster, witness),
    ...colleaguesErrands(witness, [await payerOf(WITH_STATEMENTS), await payerOf(WITH_STATEMENTS)]),
    midnightErrand(witness, await payerOf(midnights), midnights),
    () => clerk.fileErrand(),
    () => clerk.statementErrand(),
    upsetTheBank,
  ];

  const stopping = new AbortController();
  const running = Promise.all(
    errands.map(async (errand) => {
      while (!stopping.signal.aborted) await errand();
    }),
  );
  return {
    clerk,
    operator: staff.approver,
    async stop(): Promise<void> {
      stopping.abort();
      await running;
      await clerk.sendLastFile();
    },
  };
}

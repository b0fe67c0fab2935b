import { randomInt } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { RecordView } from '../../src/mcp/record.ts';
import { visitBank } from '../../test/support/bank-visit.ts';
import type { Cluster } from '../../test/support/cluster.ts';
import { createPerson } from '../../test/support/person.ts';
import { newAccount } from '../../test/support/sandbox.ts';
import { SUPPLIER } from './accounts.ts';
import { createAgent } from './agent.ts';
import { chance, persist, signAt, unlessTrouble } from './habits.ts';
import { newInvoice, type Witness } from './witness.ts';

/** A person who pays from their own bank account or card. Gives their errand. */
export async function createUser(cluster: Cluster, witness: Witness): Promise<() => Promise<void>> {
  const account = newAccount('user');
  const [person, agent] = [createPerson(cluster, account), await createAgent(cluster, witness, account)];
  await person.arrive();
  let cardId: string | undefined;

  const reloadUntilShown = (url: string) => persist(async () => unlessTrouble(await person.open(url)));

  function confirm({ id }: RecordView): Promise<void> {
    return persist(async () => {
      unlessTrouble(await person.open(`/confirm/${id}`));
      const signed = await signAt(person, `/confirm/${id}`, { onAssertion: () => witness.signed.add(id) });
      if (!signed) return;
      const next = new URL(signed.next, cluster.origin).href;
      const back = next.startsWith(cluster.origin) ? next : await visitBank(next, { account });
      await Promise.all([reloadUntilShown(back), chance(15) && reloadUntilShown(back)]);
    });
  }

  return async () => {
    if (!cardId || chance(3)) {
      cardId = (await agent.seeThrough('link_card', {}, confirm))?.card?.id ?? cardId;
      return;
    }
    const invoice = { ...newInvoice(witness), payee: SUPPLIER, card_id: chance(30) ? cardId : undefined };
    // Told not to, the agent asks again anyway. If a payment was wrongly called failed, this pays it twice.
    for (let round = 0; round < 3; round++) {
      const outcome = await agent.seeThrough('request_transfer', invoice, confirm);
      if (outcome?.status === 'completed' && chance(80)) break;
    }
    await sleep(randomInt(1500));
  };
}

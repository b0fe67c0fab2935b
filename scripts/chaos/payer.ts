import type { Person } from '../../src/crossing/actors/person.ts';
import type { RecordView } from '../../src/mcp/record.ts';
import type { Cluster } from '../../test/support/cluster.ts';
import { createAgent } from './agent.ts';
import { chance, persist, signAt, unlessTrouble } from './habits.ts';
import type { Witness } from './witness.ts';

/** Somebody who pays from the company's accounts, with their agent and their approver. */
export async function createPayer(cluster: Cluster, witness: Witness, person: Person, approver: Person) {
  const agent = await createAgent(cluster, witness, person.account);

  async function signAndHaveApproved({ id, kind }: RecordView): Promise<void> {
    const work = kind === 'run' ? 'run' : undefined;
    await persist(async () => {
      unlessTrouble(await person.open(`/confirm/${id}`));
      await signAt(person, `/confirm/${id}`, { work, onAssertion: () => witness.signed.add(id) });
    });
    // The approver overlooks some, which must then expire unpaid.
    if ((await agent.call('get_authorization', { id }))?.status !== 'awaiting_approval' || chance(10)) return;
    await persist(async () => {
      unlessTrouble(await approver.open(`/console/authorizations/${id}`));
      const fields = { action: { type: 'approve', authorization_id: id } };
      await signAt(approver, '/console/actions', {
        fields,
        work,
        onAssertion: () => witness.approved.add(id),
      });
    });
  }

  return {
    /** Alone or as a run. Gives the request's id, unless it was refused. */
    async pay(accountId: string, payments: object[]): Promise<string | undefined> {
      const [tool, args] =
        payments.length === 1 ? ['request_transfer', payments[0]] : ['request_payment_run', { payments }];
      return (await agent.seeThrough(tool, { from_account: accountId, ...args }, signAndHaveApproved))?.id;
    },
    /** Gives the payments of a request as they now stand. */
    async read(id: string): Promise<RecordView[]> {
      const record = await agent.call('get_authorization', { id });
      if (!record) return [];
      return record.kind === 'run' ? agent.linesOf(id) : [record];
    },
  };
}

export type Payer = Awaited<ReturnType<typeof createPayer>>;

// Sets the company's people up as a host and its operators would, before any kill.
import type { Person } from '../../src/crossing/actors/person.ts';
import { principalOf } from '../../src/identity/principal.ts';
import type { Cluster } from '../../test/support/cluster.ts';
import { runCommand } from '../../test/support/command.ts';
import { createPerson } from '../../test/support/person.ts';
import { newAccount } from '../../test/support/sandbox.ts';

const NOTE = 'Setting up';

export async function hireStaff(cluster: Cluster) {
  const idOf = ({ account }: Person) => principalOf(cluster.identityUrl, account).id;

  async function enrol(stem: string): Promise<Person> {
    const person = createPerson(cluster, newAccount(stem));
    await person.arrive();
    return person;
  }

  async function newOperator(): Promise<Person> {
    const operator = await enrol('operator');
    const [passkeyId = ''] = /key_[0-9a-f]+/.exec((await operator.open('/account')).text) ?? [];
    const activate = ['admin', 'activate', idOf(operator), passkeyId, '--note', NOTE];
    const { code, output } = await runCommand(activate, cluster.environment);
    if (code !== 0) throw new Error(output);
    return operator;
  }

  const [approver, clerk] = await Promise.all([newOperator(), newOperator()]);

  async function newPayer(accounts: { id: string }[]): Promise<Person> {
    const payer = await enrol('payer');
    for (const { id } of accounts) {
      await clerk.operate({ type: 'add_payer', principal_id: idOf(payer), account_id: id }, NOTE);
      const [proposalId] = /prop_[0-9a-f]+/.exec((await approver.open('/console')).text) ?? [];
      await approver.operate({ type: 'second', proposal_id: proposalId }, NOTE);
    }
    return payer;
  }

  return { approver, clerk, newPayer };
}

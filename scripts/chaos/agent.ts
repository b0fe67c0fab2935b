import { randomInt, randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Status } from '../../src/authorizations/status.ts';
import type { RecordView } from '../../src/mcp/record.ts';
import { postCall } from '../../test/replicas/call.ts';
import type { Cluster } from '../../test/support/cluster.ts';
import { chance, persist } from './habits.ts';
import type { Witness } from './witness.ts';

type Answer = RecordView & { authorizations?: RecordView[] };

/** A person's agent, which notes all that it is told. */
export async function createAgent(cluster: Cluster, witness: Witness, account: string) {
  let token = await cluster.token(account);

  /** Gives nothing for a refusal. A request gets a new key on each try, as models invent them. */
  function call(tool: string, args: object): Promise<Answer | undefined> {
    return persist(async () => {
      const key = tool.startsWith('request_') ? { idempotency_key: randomUUID() } : {};
      const { status, result } = await postCall(cluster.mcpUrl, token, tool, { ...args, ...key });
      if (status === 401) token = await cluster.token(account);
      if (!result) throw new Error('No answer');
      if (result.code === 'internal_error') witness.internalErrors.push(`${tool} gave internal_error`);
      if (result.code === 'already_requested') witness.duplicatesRefused += 1;
      if (result.isError) return undefined;
      const answer: Answer = result.record;
      for (const { id, status: told } of answer.authorizations ?? [answer])
        witness.told.set(id, (witness.told.get(id) ?? new Set<Status>()).add(told));
      return answer;
    });
  }

  return {
    call,
    linesOf: async (runId: string) =>
      (await call('list_authorizations', { run_id: runId, limit: 100 }))?.authorizations ?? [],

    /** Asks, has the person do their part, now and then cancels meanwhile, and gives the record as it then stands. */
    async seeThrough(tool: string, args: object, personsPart: (asked: RecordView) => Promise<unknown>) {
      const asked = await call(tool, args);
      // Nobody opens some links, so only the sweep can end those records.
      if (!asked?.confirm_url || chance(3)) return asked;
      const { id } = asked;
      await Promise.all([
        personsPart(asked),
        chance(5) && sleep(randomInt(500)).then(() => call('cancel_authorization', { id })),
      ]);
      return call('get_authorization', { id, wait_seconds: 1 });
    },
  };
}

import { z } from 'zod';
import { createPerson, type Person } from '../../crossing/actors/person.ts';
import type { Faults } from '../bank/ledger.ts';
import { asAgent, type AgentEndpoints, type AgentTask } from '../playground/agent.ts';
import { textOf } from '../playground/exchange.ts';

const TIMEOUT_MS = 30_000;

const record = z.object({
  id: z.string(),
  confirm_url: z.string().default(''),
  card: z.object({ id: z.string() }).optional(),
});

export interface Stage extends AgentEndpoints {
  bankUrl: string;
}

/** A person, with an agent that acts for them through a real MCP client. */
export interface Member extends Person {
  agent(tool: string, args: Record<string, unknown>): Promise<z.infer<typeof record>>;
}

export interface Cast extends Record<'ana' | 'ben' | 'chiyo' | 'stranger' | 'operator', Member> {
  /** Pays as `payer`, with a bank that misbehaves once. */
  payThrough(fault: Faults['next_payment'], payer: Person, confirmUrl: string): Promise<void>;
}

export function createCast(stage: Stage, suffix: string): Cast {
  return {
    ana: createMember(stage, `sample-ana${suffix}`),
    ben: createMember(stage, `sample-ben${suffix}`),
    chiyo: createMember(stage, `sample-chiyo${suffix}`),
    stranger: createMember(stage, `sample-stranger${suffix}`),
    operator: createMember(stage, `operator-sample${suffix}`),

    async payThrough(fault, payer, confirmUrl) {
      const returnUrl = await payer.passBank(confirmUrl);
      // At the last moment, because the fault strikes whoever pays next.
      await fetch(new URL('/sandbox/faults', stage.bankUrl), {
        method: 'POST',
        headers: { 'content-type': 'application/json' },
        body: JSON.stringify({ next_payment: fault }),
      });
      await payer.open(returnUrl);
    },
  };
}

function createMember(stage: Stage, account: string): Member {
  return {
    ...createPerson(new URL(stage.mcpUrl), account),
    async agent(name, args) {
      const task: AgentTask = {
        account,
        clientId: 'sandbox-agent',
        signal: AbortSignal.timeout(TIMEOUT_MS),
      };
      const result = await asAgent(stage, task, (callTool) => callTool({ name, arguments: args }));
      if (result.isError) throw new Error(textOf(result));
      return record.parse(result.structuredContent);
    },
  };
}

import { z } from 'zod';
import type { Books } from '../bank/ledger.ts';
import { type AgentEndpoints, type AgentTask, asAgent } from './agent.ts';

const TIMEOUT_MS = 10_000;

const cardList = z.object({
  cards: z.array(z.object({ id: z.string(), brand: z.string(), last4: z.string() })),
});

export async function listCards(
  endpoints: AgentEndpoints,
  account: string,
): Promise<z.infer<typeof cardList>> {
  const task: AgentTask = { account, signal: AbortSignal.timeout(TIMEOUT_MS) };
  const result = await asAgent(endpoints, task, (callTool) =>
    callTool({ name: 'list_cards', arguments: {} }),
  );
  return cardList.parse(result.structuredContent);
}

/** The bank's own account of what happened. No agent can see this. */
export async function readLedger(bankUrl: string): Promise<Books> {
  const response = await fetch(new URL('/sandbox/ledger', bankUrl), {
    signal: AbortSignal.timeout(TIMEOUT_MS),
  });
  return (await response.json()) as Books;
}

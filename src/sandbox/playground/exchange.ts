import { randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import type { CallToolResult } from '@modelcontextprotocol/client';
import { z } from 'zod';
import { OPEN_STATUSES } from '../../authorizations/status.ts';
import {
  type AgentEndpoints,
  type Answer,
  asAgent,
  type CallTool,
  type ToolCall,
  type UrlPrompt,
  webUrl,
} from './agent.ts';

const WAIT_SECONDS = 20;
const PAUSE_MS = 500;
const GIVE_UP_MS = 30 * 60_000;

const record = z.object({
  id: z.string(),
  status: z.string(),
  adjusted_amount: z.string().optional(),
  confirm_url: webUrl.optional().catch(undefined),
});

export type Step =
  | { type: 'call'; call: ToolCall }
  | { type: 'elicitation'; message: string; url: string }
  | { type: 'answer'; action: Answer }
  | { type: 'result'; text: string; structured: unknown; isError: boolean }
  | { type: 'failure'; message: string };

/** One request to the agent, and all that passed between the agent and Countersign because of it. */
export interface Exchange {
  readonly id: string;
  readonly title: string;
  readonly account: string;
  readonly steps: Step[];
  /** The record's status, or the playground's own word while there is none. */
  status: string;
  link?: string;
  /** Set while an elicitation waits for the person. */
  answer?: (action: Answer) => void;
  ended: boolean;
  /** Only the agent stops. The record is left as it is. */
  stop(): void;
}

export function startExchange(
  endpoints: AgentEndpoints,
  account: string,
  title: string,
  call: ToolCall,
): Exchange {
  const stopping = new AbortController();
  const { signal } = stopping;
  const exchange: Exchange = {
    id: randomUUID(),
    title,
    account,
    steps: [{ type: 'call', call }],
    status: 'calling',
    ended: false,
    stop: () => stopping.abort(new Error('The playground stopped waiting')),
  };
  const deadline = setTimeout(() => exchange.stop(), GIVE_UP_MS);
  signal.addEventListener('abort', () => exchange.answer?.('cancel'));

  void asAgent(endpoints, { account, signal, ask: (prompt) => ask(exchange, prompt) }, (callTool) =>
    callAndFollow(exchange, callTool, call, signal),
  )
    .catch((error: unknown) => {
      // The agent lost sight of the record, which says nothing about the payment.
      exchange.status = 'unknown';
      exchange.steps.push({ type: 'failure', message: error instanceof Error ? error.message : 'No answer' });
    })
    .finally(() => {
      clearTimeout(deadline);
      exchange.answer = undefined;
      exchange.ended = true;
    });
  return exchange;
}

function ask(exchange: Exchange, prompt: UrlPrompt): Promise<Answer> {
  exchange.steps.push({ type: 'elicitation', ...prompt });
  exchange.link = prompt.url;
  exchange.status = 'asking';
  return new Promise((resolve) => {
    exchange.answer = (action) => {
      exchange.answer = undefined;
      exchange.status = 'waiting';
      exchange.steps.push({ type: 'answer', action });
      resolve(action);
    };
  });
}

/** Does as a good agent does: it never repeats the request, and waits on an open record by its id. */
async function callAndFollow(
  exchange: Exchange,
  callTool: CallTool,
  call: ToolCall,
  signal: AbortSignal,
): Promise<void> {
  let result = await callTool(call);
  show(exchange, result);

  while (OPEN_STATUSES.some((open) => open === exchange.status)) {
    const { id } = record.parse(result.structuredContent);
    const wait = { name: 'get_authorization', arguments: { id, wait_seconds: WAIT_SECONDS } };
    exchange.steps.push({ type: 'call', call: wait });
    // A wait that brings no news isn't shown.
    do {
      await delay(PAUSE_MS, undefined, { signal });
      result = await callTool(wait);
    } while (statusOf(result) === exchange.status);
    show(exchange, result);
  }
}

function show(exchange: Exchange, result: CallToolResult): void {
  const text = result.content.flatMap((part) => (part.type === 'text' ? [part.text] : [])).join('\n');
  const { structuredContent: structured, isError = false } = result;
  exchange.steps.push({ type: 'result', text, structured, isError });
  exchange.status = statusOf(result);
  exchange.link ??= record.safeParse(structured).data?.confirm_url;
}

function statusOf(result: CallToolResult): string {
  if (result.isError) return 'refused';
  const { status = 'done', adjusted_amount: cameBack } =
    record.safeParse(result.structuredContent).data ?? {};
  return cameBack ? 'money_came_back' : status;
}

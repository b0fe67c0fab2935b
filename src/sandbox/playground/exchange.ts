import { randomUUID } from 'node:crypto';
import type { CallToolResult } from '@modelcontextprotocol/client';
import { z } from 'zod';
import { OPEN_STATUSES } from '../../authorizations/status.ts';
import { type Answer, type ToolCall, type UrlPrompt, webUrl } from './agent.ts';
import type { Errand } from './errands.ts';

/** The only refusals after which a call may have taken effect. */
const UNCERTAIN = /^(temporarily_unavailable|internal_error):/;

const record = z.object({
  id: z.string(),
  status: z.string(),
  next_step: z.string(),
  adjusted_amount: z.string().optional(),
  confirm_url: webUrl.optional().catch(undefined),
});

type Step =
  | { type: 'call'; call: ToolCall }
  | { type: 'elicitation'; message: string; url: string }
  | { type: 'answer'; action: Answer }
  | { type: 'result'; text: string; structured: unknown; isError: boolean };

/** One errand, and all that passed between the agent and Countersign because of it. Stored as JSON. */
export interface Exchange extends Errand {
  readonly id: string;
  /** What the person sent, by which a second press is recognised. */
  readonly form: string;
  readonly steps: Step[];
  /** The record's status as the agent last read it, or the playground's own word for its first call. */
  status: string;
  nextStep?: string | undefined;
  recordId?: string | undefined;
  /** There while the person can sign. */
  link?: string | undefined;
  /** Why the agent's last attempt got no answer. It says nothing about the payment. */
  trouble?: string | undefined;
  ended: boolean;
}

export function newExchange(errand: Errand, form: string): Exchange {
  const steps: Step[] = [{ type: 'call', call: errand.call }];
  return { ...errand, id: randomUUID(), form, steps, status: 'calling', ended: false };
}

export function addPrompt(exchange: Exchange, { message, url }: UrlPrompt): void {
  exchange.steps.push({ type: 'elicitation', message, url });
  exchange.status = 'asking';
  exchange.link = url;
  // The link ends in the id, so the record can be followed even if nobody ever answers the prompt.
  exchange.recordId = new URL(url).pathname.split('/').at(-1);
  exchange.trouble = undefined;
}

export function addAnswer(exchange: Exchange, action: Answer): void {
  exchange.steps.push({ type: 'answer', action });
  exchange.status = 'waiting';
}

/** A refusal ends the exchange only if it shows that there is no record. */
export function addResult(exchange: Exchange, result: CallToolResult): void {
  const { structuredContent: structured, isError = false } = result;
  const text = textOf(result);
  if (isError && (exchange.recordId || UNCERTAIN.test(text))) throw new Error(text);

  const found = record.safeParse(structured).data;
  exchange.steps.push({ type: 'result', text, structured, isError });
  exchange.status = isError
    ? 'refused'
    : found?.adjusted_amount
      ? 'money_came_back'
      : (found?.status ?? 'done');
  exchange.nextStep = found?.next_step;
  exchange.recordId = found?.id;
  exchange.link = found?.confirm_url;
  exchange.trouble = undefined;
  exchange.ended = !OPEN_STATUSES.some((open) => open === exchange.status);
}

export function addTrouble(exchange: Exchange, error: unknown): void {
  exchange.trouble = error instanceof Error ? error.message : 'No answer';
}

export function textOf({ content }: CallToolResult): string {
  return content.flatMap((part) => (part.type === 'text' ? [part.text] : [])).join('\n');
}

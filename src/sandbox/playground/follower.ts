import { z } from 'zod';
import { type AgentEndpoints, asAgent, type CallTool } from './agent.ts';
import type { Calls } from './calls.ts';
import { addResult, addTrouble, type Exchange, textOf } from './exchange.ts';
import type { Journal } from './journal.ts';

/** However many tabs ask, this keeps the agent well within its rate limit. */
const PAUSE_MS = 500;
const TIMEOUT_MS = 10_000;

const record = z.object({ id: z.string(), status: z.string(), next_step: z.string() });
const recordList = z.object({ authorizations: z.array(record) });

/**
 * Brings every open exchange up to date by reading its record. It needs nothing but the journal, so neither a
 * restart, nor the hours that an approval takes, nor the way in which the person paid makes any difference.
 */
export interface Follower {
  /** Begins a round, unless one is under way or has just ended. */
  refresh(): void;
  close(): Promise<void>;
}

export function createFollower(endpoints: AgentEndpoints, journal: Journal, calls: Calls): Follower {
  const closing = new AbortController();
  let round: Promise<void> | undefined;
  let nextRoundAtMs = 0;

  /** A call that the server holds gets the outcome by itself. */
  const needsReading = (exchange: Exchange): boolean =>
    !exchange.ended && (calls.isAsking(exchange) || !calls.isUnderWay(exchange));

  /** A payment that is held keeps its status, as does a run whose lines move on. Only the next step says so. */
  function isKnown(exchange: Exchange, read: z.infer<typeof record> | undefined): boolean {
    const status = calls.isAsking(exchange) ? 'pending' : exchange.status;
    const changesWithin = status === 'scheduled' || status === 'active';
    return read?.status === status && (!changesWithin || read.next_step === exchange.nextStep);
  }

  async function followAll(): Promise<void> {
    const waiting = journal.exchanges.filter(needsReading);
    // Its answer was lost, so the call is repeated unchanged, which is safe.
    for (const exchange of waiting) if (!exchange.recordId) calls.start(exchange);

    const withRecord = waiting.filter(({ recordId }) => recordId);
    for (const account of new Set(withRecord.map((exchange) => exchange.account))) {
      const own = withRecord.filter((exchange) => exchange.account === account);
      const signal = AbortSignal.any([closing.signal, AbortSignal.timeout(TIMEOUT_MS)]);
      await asAgent(endpoints, { account, signal }, (callTool) => follow(own, callTool)).catch(
        (error: unknown) => own.filter(needsReading).forEach((exchange) => addTrouble(exchange, error)),
      );
    }
  }

  /** One call covers all of an account's records. Only a read that finds a change is shown. */
  async function follow(exchanges: Exchange[], callTool: CallTool): Promise<void> {
    const listed = await callTool({ name: 'list_authorizations', arguments: { status: 'open', limit: 100 } });
    if (listed.isError) throw new Error(textOf(listed));
    const open = recordList.parse(listed.structuredContent).authorizations;

    for (const exchange of exchanges) {
      exchange.trouble = undefined;
      const listing = open.find(({ id }) => id === exchange.recordId);
      if (isKnown(exchange, listing)) continue;

      const call = { name: 'get_authorization', arguments: { id: exchange.recordId } };
      const result = await callTool(call);
      if (result.isError) throw new Error(textOf(result));
      if (!needsReading(exchange) || isKnown(exchange, record.parse(result.structuredContent))) continue;

      // The request went on without an answer to its prompt, which would now mislead.
      await calls.stop(exchange);
      exchange.steps.push({ type: 'call', call });
      addResult(exchange, result);
      await journal.save(exchange);
    }
  }

  return {
    refresh() {
      if (round || closing.signal.aborted || performance.now() < nextRoundAtMs) return;
      round = followAll().finally(() => {
        round = undefined;
        nextRoundAtMs = performance.now() + PAUSE_MS;
      });
    },

    async close() {
      closing.abort();
      await round;
    },
  };
}

import { afterAll, expect, onTestFinished, vi } from 'vitest';
import type { Core } from '../../src/authorizations/core.ts';
import type { RecordView } from '../../src/mcp/record.ts';
import { connectAgent, type Agent, type AgentOptions } from '../support/agent.ts';
import { createPerson } from '../support/person.ts';
import { newAccount, startTestSandbox } from '../support/sandbox.ts';

export const PAYEE = { name: 'Müller & Söhne', iban: 'NL91ABNA0417164300' };
export const TRANSFER = { amount: '12.50', currency: 'EUR', payee: PAYEE };

/** A sandbox for one test file. */
export async function useSandbox(options?: Parameters<typeof startTestSandbox>[0]) {
  const sandbox = await startTestSandbox(options);
  afterAll(() => sandbox.close());

  /** Someone with no history, and a way to connect agents that act for them. */
  async function newUser() {
    const account = newAccount('user');
    const token = await sandbox.token(account);

    async function connect(overrides: Partial<AgentOptions> = {}): Promise<Agent> {
      const agent = await connectAgent({ mcpUrl: sandbox.mcpUrl, token, delivery: 'link', ...overrides });
      onTestFinished(() => agent.close());
      return agent;
    }
    return { account, token, connect, person: createPerson(sandbox, account) };
  }

  /** Until the test ends. */
  function advanceClock(seconds: number): void {
    sandbox.advanceClock(seconds);
    onTestFinished(() => sandbox.advanceClock(-seconds));
  }

  return { sandbox, newUser, advanceClock };
}

export async function recordsOf(agent: Agent, filter: Record<string, unknown> = {}): Promise<RecordView[]> {
  return (await agent.call<{ authorizations: RecordView[] }>('list_authorizations', filter)).record
    .authorizations;
}

/** Resolves once exactly this many calls are being held. */
export function whenWaiting(core: Core, calls: number): Promise<void> {
  return vi.waitFor(() => expect(core.changes.subscribers).toBe(calls), { timeout: 60_000 });
}

/** One POST with no SDK in the way. A string is sent as it is. */
export function post(
  url: string,
  token: string | undefined,
  body: unknown,
  headers: Record<string, string> = {},
  signal?: AbortSignal,
): Promise<Response> {
  return fetch(url, {
    method: 'POST',
    headers: {
      accept: 'application/json, text/event-stream',
      'content-type': 'application/json',
      ...(token && { authorization: `Bearer ${token}` }),
      ...headers,
    },
    body: typeof body === 'string' ? body : JSON.stringify(body),
    signal,
  });
}

export function toolCall(name: string, args: object = {}, id = 1) {
  return { jsonrpc: '2.0', id, method: 'tools/call', params: { name, arguments: args } };
}

/** One round of a 2026-07-28 call, from a client that opens links. Gives the result. */
export async function round(url: string, token: string, name: string, args: object, retry: object = {}) {
  const _meta = {
    'io.modelcontextprotocol/protocolVersion': '2026-07-28',
    'io.modelcontextprotocol/clientInfo': { name: 'by-hand', version: '1.0.0' },
    'io.modelcontextprotocol/clientCapabilities': { elicitation: { url: {} } },
  };
  const body = { ...toolCall(name), params: { name, arguments: args, _meta, ...retry } };
  const headers = { 'mcp-protocol-version': '2026-07-28', 'mcp-method': 'tools/call', 'mcp-name': name };
  return (await (await post(url, token, body, headers)).json()).result;
}

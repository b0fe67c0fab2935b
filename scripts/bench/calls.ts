import { randomUUID } from 'node:crypto';
import { Agent, request } from 'node:http';
import { text } from 'node:stream/consumers';

const REVISION = '2026-07-28';
const META = {
  'io.modelcontextprotocol/protocolVersion': REVISION,
  'io.modelcontextprotocol/clientInfo': { name: 'bench', version: '1' },
  'io.modelcontextprotocol/clientCapabilities': {},
};

// Plain node:http, because the load shares two cores with the server and fetch costs several times as much.
const agent = new Agent({ keepAlive: true });

export interface Answer {
  status: number;
  body: string;
}

/** One tool call, as the SDK's client sends it. */
export function callTool(port: number, token: string, name: string, args: object): Promise<Answer> {
  const params = { name, arguments: args, _meta: META };
  const body = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params });
  return post(port, token, body, { 'mcp-method': 'tools/call', 'mcp-name': name });
}

interface Authorization {
  id: string;
  status: string;
  confirm_url: string;
}

/** For a call that has to give a record. */
export async function recordFrom(...call: Parameters<typeof callTool>): Promise<Authorization> {
  const { status, body } = await callTool(...call);
  // A call that is held answers as a stream of events.
  const message = status === 200 && JSON.parse(/^data: (.+)$/m.exec(body)?.[1] ?? body);
  if (!message?.result?.structuredContent?.id) throw new Error(`${call[2]} answered ${status}: ${body}`);
  return message.result.structuredContent;
}

export function post(
  port: number,
  token: string,
  body: string,
  more: Record<string, string> = {},
): Promise<Answer> {
  const headers = {
    host: 'localhost',
    authorization: `Bearer ${token}`,
    accept: 'application/json, text/event-stream',
    'content-type': 'application/json',
    'mcp-protocol-version': REVISION,
    ...more,
  };
  return new Promise((resolve, reject) => {
    request({ agent, host: '127.0.0.1', port, path: '/mcp', method: 'POST', headers }, (response) => {
      text(response).then(
        (received) => resolve({ status: response.statusCode ?? 0, body: received }),
        reject,
      );
    })
      .on('error', reject)
      .end(body);
  });
}

/** A call as a careful agent makes it: with a reference, an invoice number and a key. */
export function newTransfer() {
  const key = randomUUID();
  return {
    amount: (1 + Math.random() * 99).toFixed(2),
    currency: 'EUR',
    payee: { name: 'Acme Supplies GmbH', iban: 'DE89370400440532013000' },
    reference: 'Office supplies',
    external_id: `INV-${key.slice(0, 8)}X${key.slice(-8)}`,
    idempotency_key: key,
  };
}

/** A refusal or a repeat is no call served. */
export function madeRecord({ status, body }: Answer): boolean {
  return status === 200 && body.includes('"existing":false');
}

export function hangUp(): void {
  agent.destroy();
}

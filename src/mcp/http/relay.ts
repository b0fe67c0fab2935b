import { Readable } from 'node:stream';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Exchange } from '../exchange.ts';
import { unavailable } from './rejection.ts';

/** All that the SDK reads. It never sees a token or a cookie. */
const PROTOCOL_HEADERS = ['content-type', 'mcp-protocol-version', 'mcp-method', 'mcp-name'];

/** Without the body, which the SDK is given already parsed. */
export function webRequestOf(request: FastifyRequest, url: string): Request {
  // The SDK insists on both. `takesStreams` decides which the client gets.
  const headers: Record<string, string> = { accept: 'application/json, text/event-stream' };
  for (const name of PROTOCOL_HEADERS) {
    const value = request.headers[name];
    if (typeof value === 'string') headers[name] = value;
  }
  return new Request(url, { method: 'POST', headers });
}

/** The specification has clients list both types. One that asks for JSON or for anything is likely to read only JSON. */
export function takesStreams(request: FastifyRequest): boolean {
  return request.headers.accept?.toLowerCase().includes('text/event-stream') ?? false;
}

export function disconnectionOf({ raw }: FastifyReply): AbortSignal {
  if (raw.destroyed) return AbortSignal.abort();
  const controller = new AbortController();
  raw.once('close', () => {
    if (!raw.writableFinished) controller.abort();
  });
  return controller.signal;
}

/** Holds the status line back until there is something to say, so that an outage can still be a 503. */
export async function relay(
  response: Response,
  exchange: Exchange,
  reply: FastifyReply,
): Promise<FastifyReply> {
  const type = response.headers.get('content-type');
  if (!response.body || !type) return reply.code(response.status).send();

  const body = type === 'text/event-stream' ? await onceBegun(response.body) : await response.text();
  if (exchange.metOutage) {
    if (body instanceof Readable) body.destroy();
    throw unavailable();
  }
  // A proxy that buffered the stream would hold the prompt back until the call was over.
  if (body instanceof Readable) reply.header('x-accel-buffering', 'no');
  return reply.code(response.status).type(type).send(body);
}

async function onceBegun(events: ReadableStream<Uint8Array>): Promise<Readable> {
  const reader = events.getReader();
  const first = await reader.read();
  reader.releaseLock();
  const stream = Readable.from(events, { objectMode: false });
  if (first.value) stream.unshift(first.value);
  return stream;
}

import { EventEmitter, once } from 'node:events';
import {
  createServer,
  request as httpRequest,
  type IncomingHttpHeaders,
  type IncomingMessage,
  type ServerResponse,
} from 'node:http';
import { connect, type Socket } from 'node:net';
import { pipeline } from 'node:stream';

/** Names the port that answered. */
export const REPLICA_HEADER = 'x-replica';

/** One request on its way through. */
export interface Passage {
  port: number;
  path: string;
  headers: IncomingHttpHeaders;
}

export interface Balancer {
  events: EventEmitter<{ request: [Passage]; response: [Passage, status: number]; end: [Passage] }>;
  close(): Promise<void>;
}

/**
 * A loopback load balancer: each request goes to the next port that takes a connection. It streams both
 * ways and never sends a request twice, so a replica that dies mid-request shows as a 502.
 */
export async function startProxy(port: number, replicaPorts: number[]): Promise<Balancer> {
  const events: Balancer['events'] = new EventEmitter();
  let turn = 0;

  async function connectToNext(): Promise<Socket | undefined> {
    const first = turn++ % replicaPorts.length;
    for (const candidate of [...replicaPorts.slice(first), ...replicaPorts.slice(0, first)]) {
      const socket = connect(candidate, '127.0.0.1');
      if (await once(socket, 'connect').catch(() => undefined)) return socket;
    }
    return undefined;
  }

  async function forward(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const fail = () => (response.headersSent ? response.destroy() : response.writeHead(502).end());
    const socket = await connectToNext();
    if (!socket?.remotePort || response.closed) {
      socket?.destroy();
      fail();
      return;
    }

    const { method, url = '/', headers } = request;
    const passage = { port: socket.remotePort, path: url.replace(/\?.*/, ''), headers };
    const upstream = httpRequest({ method, path: url, headers, createConnection: () => socket });
    upstream.on('error', fail);
    upstream.on('response', (answer) => {
      const { statusCode = 502 } = answer;
      events.emit('response', passage, statusCode);
      response.writeHead(statusCode, { ...answer.headers, [REPLICA_HEADER]: passage.port }).flushHeaders();
      pipeline(answer, response, () => {});
    });
    response.on('close', () => {
      events.emit('end', passage);
      socket.destroy();
    });
    request.pipe(upstream);
    events.emit('request', passage);
  }

  // Only clients end idle connections, so that none sends a request into one that is closing.
  const server = createServer(
    { keepAliveTimeout: 0 },
    (request, response) => void forward(request, response),
  );
  await once(server.listen(port, '127.0.0.1'), 'listening');

  return {
    events,
    async close() {
      server.close().closeAllConnections();
      await once(server, 'close');
    },
  };
}

import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import { vi } from 'vitest';
import { freePorts } from '../support/ports.ts';

interface Delivery {
  path: string;
  headers: Record<string, string>;
  body: string;
}

export const newWebhookSecret = () => `whsec_${randomBytes(32).toString('base64')}`;

/** A ledger's endpoint. It answers 200, after using up `nextAnswers`. */
export async function startReceiver() {
  const deliveries: Delivery[] = [];
  const nextAnswers: ((response: ServerResponse) => void)[] = [];
  const server = createServer((request, response) => {
    void text(request).then((body) => {
      deliveries.push({ path: request.url!, headers: request.headers as Delivery['headers'], body });
      (nextAnswers.shift() ?? (() => response.end()))(response);
    });
  });
  const port = await freePorts(1);
  await once(server.listen(port, '127.0.0.1'), 'listening');

  return {
    url: `http://127.0.0.1:${port}/ledger`,
    deliveries,
    nextAnswers,
    /** Waits for that many deliveries that hold `part`. */
    received: (part: string, count = 1) =>
      vi.waitUntil(
        () => {
          const found = deliveries.filter(({ body }) => body.includes(part));
          return found.length >= count && (found as [Delivery, ...Delivery[]]);
        },
        { timeout: 45_000 },
      ),
    close: () => server.close().closeAllConnections(),
  };
}

export type Receiver = Awaited<ReturnType<typeof startReceiver>>;

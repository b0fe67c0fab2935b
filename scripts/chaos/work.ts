// What each replica is doing at this moment, as the proxy and the bank see it. Both run in this process.
import { subscribe } from 'node:diagnostics_channel';
import { EventEmitter } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Balancer, Passage } from '../../test/support/proxy.ts';

/** The work at which kills are aimed, in the report's words. */
export const WORK = {
  callback: 'while a person came back from the bank’s page',
  payment: 'while the bank held a person’s payment',
  run: 'during a run’s signature or approval',
  release: 'during the release that follows a signature',
  releaseJob: 'during a release job',
  file: 'during the making of a payment file',
  report: 'during the import of a status report',
  statement: 'during the import of a statement',
};

export type Kind = keyof typeof WORK;
export const KINDS = Object.keys(WORK) as Kind[];

/** Many kinds of signature share one path, so the browser names the kind. */
export const WORK_HEADER = 'x-work';

/** Replicas need these for the bank to tell them apart. */
export const SENDER_SETTINGS = { NODE_OPTIONS: `--import ${import.meta.resolve('./name-sender.js')}` };

export interface Work {
  kind: Kind;
  port: number;
  /** The replica got its answer out, so a kill came too late to interrupt it. */
  isAnswered: boolean;
}

export interface Watch {
  underWay: ReadonlySet<Work>;
  /** How long each kind took when it last ended. */
  lastMs: ReadonlyMap<Kind, number>;
  events: EventEmitter<{ start: [Work] }>;
}

export function watchWork(proxy: Balancer, dueAtMidnight: ReadonlySet<string>): Watch {
  const [underWay, lastMs] = [new Set<Work>(), new Map<Kind, number>()];
  const events: Watch['events'] = new EventEmitter();

  function begin(kind: Kind, port: number) {
    const [work, start] = [{ kind, port, isAnswered: false }, performance.now()];
    underWay.add(work);
    events.emit('start', work);
    return { work, end: () => underWay.delete(work) && lastMs.set(kind, performance.now() - start) };
  }

  const begun = new WeakMap<Passage, ReturnType<typeof begin>>();
  proxy.events.on('request', (passage) => {
    const kind = passage.path.startsWith('/return/') ? 'callback' : passage.headers[WORK_HEADER];
    if (kind) begun.set(passage, begin(kind as Kind, passage.port));
  });
  proxy.events.on('response', (passage) => {
    const work = begun.get(passage)?.work;
    if (work) work.isAnswered = true;
  });
  proxy.events.on('end', (passage) => begun.get(passage)?.end());

  const ordered = new Set<string>();
  function kindAtBank({ url = '', headers }: IncomingMessage): Kind | undefined {
    if (/^\/api\/(card-)?payments$/.test(url)) return 'payment';
    const id = String(headers['webhook-id']);
    // Only a payment's first order comes from its release. Any other is the reconciler's.
    if (url !== '/relay/payments' || ordered.has(id)) return undefined;
    ordered.add(id);
    return dueAtMidnight.has(id) ? 'releaseJob' : 'release';
  }
  subscribe('http.server.request.start', (message) => {
    const { request, response } = message as { request: IncomingMessage; response: ServerResponse };
    const kind = request.method === 'POST' && kindAtBank(request);
    if (kind) response.on('close', begin(kind, Number(request.headers['x-sender'])).end);
  });

  return { underWay, lastMs, events };
}

import type { Readable } from 'node:stream';
import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import { render, sessionOf, type Site } from '../../pages/site.ts';
import { Refusal } from '../../values/refusal.ts';
import { readSearch } from '../search-form.ts';
import { listView } from '../views/list.ts';
import { fileNameOf } from './file-name.ts';
import { csv, JSON_LINES, type DecimalMark, type Format } from './formats.ts';
import { startExport } from './stream.ts';

type Route = { Querystring: Record<string, unknown> };

export function exportRoutes(app: FastifyInstance, site: Site): void {
  onExport(app, '/console/export', csv, async (request, reply, format) => {
    const { typed, filter, search } = await readSearch(site, request.query);
    if (!filter || !search) {
      const list = await listView(site, request.query, undefined);
      return render(reply.code(400), 'console/list', { ...list, wasExport: true });
    }
    return sendFile(reply, fileNameOf(filter, site.core.clock()), format, () =>
      startExport(site.core, sessionOf(request), { typed, search, format }),
    );
  });
}

/** Serves `path` with the extension of each format. */
export function onExport<Line extends object>(
  app: FastifyInstance,
  path: string,
  csvWith: (decimalMark: DecimalMark) => Format<Line>,
  send: (request: FastifyRequest<Route>, reply: FastifyReply, format: Format<Line>) => Promise<FastifyReply>,
): void {
  app.get<Route>(`${path}.csv`, (request, reply) =>
    send(request, reply, csvWith(request.query.decimal === 'comma' ? ',' : '.')),
  );
  app.get<Route>(`${path}.jsonl`, (request, reply) => send(request, reply, JSON_LINES));
}

/** A `HEAD` request exports nothing, so it is not audited either. */
export async function sendFile(
  reply: FastifyReply,
  name: string,
  { contentType, extension }: Pick<Format, 'contentType' | 'extension'>,
  start: () => Promise<Readable>,
): Promise<FastifyReply> {
  refuseOtherSites(reply.request);
  const body = reply.request.method === 'HEAD' ? undefined : await start();
  return reply
    .type(contentType)
    .header('content-disposition', `attachment; filename="${name}.${extension}"`)
    .send(body);
}

/** A link elsewhere could otherwise put an export in the audit log under the operator's name. */
function refuseOtherSites(request: FastifyRequest): void {
  if (!/^(cross|same)-site$/.test(String(request.headers['sec-fetch-site']))) return;
  throw new Refusal(
    'cross_site',
    'That link came from another site, so nothing was exported.',
    'Export from the console’s own page.',
  );
}

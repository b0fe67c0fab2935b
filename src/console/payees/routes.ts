import { buffer } from 'node:stream/consumers';
import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import { previewChanges } from '../../operations/payees/check-names.ts';
import { withNotice } from '../../pages/notice.ts';
import { render, sessionOf, type Site } from '../../pages/site.ts';
import { sendFile } from '../export/routes.ts';
import { streamAudited } from '../export/stream.ts';
import { pageNumber } from '../paging.ts';
import { draftPath, PAYEES_PATH } from '../paths.ts';
import { requireStanding, standingOf } from '../standing.ts';
import { changeInForm } from './form.ts';
import { readImport } from './import.ts';
import { fileTooLarge, MAX_FILE_BYTES } from './read-csv.ts';
import { directoryView, draftView, entryView } from './views.ts';
import { PAYEES_CSV, directoryRows } from './write-csv.ts';

type Route = { Params: { digest: string }; Querystring: Record<string, unknown> };

const text = z
  .string()
  .max(500)
  .transform((typed) => typed.replaceAll(/\p{Cc}/gu, ' ').trim())
  .default('');

export function payeeRoutes(app: FastifyInstance, site: Site): void {
  const { core } = site;

  app.get<Route>(PAYEES_PATH, async (request, reply) => {
    const [query, cursor] = [text.parse(request.query.q), text.parse(request.query.after) || undefined];
    return render(
      reply,
      'console/payees',
      await directoryView(core, await standingOf(core, request), query, cursor),
    );
  });
  // An id is any text, such as "..", so it can't be a part of the path.
  app.get<Route>(`${PAYEES_PATH}/entry`, async (request, reply) => {
    const id = text.parse(request.query.id).toLowerCase();
    return render(reply, 'console/payee', await entryView(core, await standingOf(core, request), id));
  });
  app.get<Route>(`${PAYEES_PATH}/drafts/:digest`, async (request, reply) => {
    const [digest, page] = [text.parse(request.params.digest), pageNumber.parse(request.query.page)];
    return render(
      reply,
      'console/payee-draft',
      await draftView(core, await standingOf(core, request), digest, page),
    );
  });

  app.post(`${PAYEES_PATH}/drafts`, async (request, reply) => {
    await requireStanding(core, request);
    const change = await changeInForm(core, request.body);
    return reply.redirect(draftPath(await previewChanges(core, [change])), 303);
  });

  app.post(`${PAYEES_PATH}/import`, async (request, reply) => {
    await requireStanding(core, request);
    if (!(Number(request.headers['content-length']) <= MAX_FILE_BYTES)) throw fileTooLarge();
    const read = await readImport(core, await buffer(request.raw));
    if (read.kind === 'refused') return { problems: read.problems };
    const { changes, report } = read;
    const next = changes.length > 0 ? draftPath(await previewChanges(core, changes)) : PAYEES_PATH;
    return { next: withNotice(site, reply, next, { tone: 'neutral', text: report }) };
  });

  app.get(`${PAYEES_PATH}/export.csv`, (request, reply) =>
    sendFile(reply, 'payees', PAYEES_CSV, () =>
      streamAudited(core, sessionOf(request), { list: 'payees' }, PAYEES_CSV, directoryRows(core)),
    ),
  );
}

import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import { downloadsOf } from '../../books/files.ts';
import { requireKnownAccount } from '../../operations/targets.ts';
import { withNotice } from '../../pages/notice.ts';
import { displayTime } from '../../values/time-zone.ts';
import { render, sessionOf, type Site } from '../../pages/site.ts';
import { Refusal } from '../../values/refusal.ts';
import { pageNumber } from '../paging.ts';
import { filePath, importPath } from '../paths.ts';
import { requireStanding, standingOf } from '../standing.ts';
import { downloadFile, isUnasked } from './download.ts';
import { filePageView, requireFile } from './file-view.ts';
import { importPageView, requireImport } from './import-view.ts';
import { fileNameOf } from './messages.ts';
import { receiveUpload } from './upload.ts';

type Route = { Params: { id: string }; Querystring: Record<string, unknown> };

const seen = z.coerce.number().int().min(0).catch(0);
const fileName = z.string().trim().min(1).catch('Bank file');

export function bankRoutes(app: FastifyInstance, site: Site): void {
  const { core } = site;

  app.get<Route>('/console/files/:id', async (request, reply) => {
    const [{ id }, page] = [request.params, pageNumber.parse(request.query.page)];
    return render(reply, 'console/file', await filePageView(core, await standingOf(core, request), id, page));
  });
  app.get<Route>('/console/files/:id/status', async ({ params }) => {
    const { id } = await requireFile(core.db, params.id);
    return { shows: String((await downloadsOf(core.db, id)).length) };
  });
  app.get<Route>('/console/files/:id/download', { exposeHeadRoute: false }, async (request, reply) => {
    await requireStanding(core, request);
    const file = await requireFile(core.db, request.params.id);
    // An error, which a browser does not keep for the click that may follow.
    if (isUnasked(request.headers))
      return render(
        reply.code(403),
        'console/file',
        await filePageView(core, await standingOf(core, request), file.id, 1),
      );
    try {
      const operatorId = sessionOf(request).principal.id;
      const bytes = await downloadFile(core, file.id, operatorId, seen.parse(request.query.seen));
      return reply
        .type('application/xml')
        .header('content-disposition', `attachment; filename="${fileNameOf(file)}"`)
        .send(bytes);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      const text = `${error.message} ${error.remedy}`;
      return reply.redirect(withNotice(site, reply, filePath(file.id), { tone: 'warning', text }), 303);
    }
  });

  // Answers with the action to sign, or with the page of the import that this file already is.
  app.post<Route>('/console/accounts/:id/uploads', async (request, reply) => {
    await requireStanding(core, request);
    const account = requireKnownAccount(core, request.params.id);
    const upload = await receiveUpload(core, account, fileName.parse(request.query.name), request.raw);
    const { id, accountId, digest, signedAt, finishedAt, failure } = upload;
    if (!signedAt || failure)
      return { action: { type: 'import', account_id: accountId, import_id: id, digest } };
    const text = finishedAt
      ? `This file was imported before, on ${displayTime(finishedAt)}, so nothing changed now. This is what it did then.`
      : 'The import of this file had already begun.';
    return { next: withNotice(site, reply, importPath(id), { tone: 'neutral', text }) };
  });
  app.get<Route>('/console/imports/:id', async ({ params }, reply) =>
    render(reply, 'console/import', await importPageView(core, params.id)),
  );
  app.get<Route>('/console/imports/:id/status', async ({ params }) => {
    const { progress, finishedAt } = await requireImport(core.db, params.id);
    return { progress, hasEnded: finishedAt !== null };
  });
}

import type { FastifyInstance } from 'fastify';
import { render, sessionOf, type Site } from '../../pages/site.ts';
import { movementBatches, movementsCsv } from '../export/movements.ts';
import { onExport, sendFile } from '../export/routes.ts';
import { streamAudited } from '../export/stream.ts';
import { PERIODS_PATH } from '../paths.ts';
import { readPeriodForm } from './form.ts';
import { periodView } from './view.ts';

export function periodRoutes(app: FastifyInstance, { core }: Site): void {
  app.get<{ Querystring: Record<string, unknown> }>(PERIODS_PATH, async ({ query }, reply) => {
    const form = await readPeriodForm(core, query);
    return render(reply.code(form.chosen ? 200 : 400), 'console/periods', await periodView(core, form));
  });

  onExport(app, `${PERIODS_PATH}/export`, movementsCsv, async (request, reply, format) => {
    const form = await readPeriodForm(core, request.query);
    if (!form.chosen) return render(reply.code(400), 'console/periods', await periodView(core, form));
    const { account, scope, period } = form.chosen;
    const filter = {
      report: 'month end',
      ...(account && { account: account.id }),
      from: period.first,
      to: period.last,
    };
    const name = `countersign-movements-${account?.id ?? 'all'}-${period.first}-to-${period.last}`;
    return sendFile(reply, name, format, () =>
      streamAudited(core, sessionOf(request), filter, format, movementBatches(core.db, scope, period)),
    );
  });
}

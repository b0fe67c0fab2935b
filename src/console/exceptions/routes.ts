import type { FastifyInstance } from 'fastify';
import { z } from 'zod';
import { KINDS } from '../../books/exceptions/kinds.ts';
import { render, type Site } from '../../pages/site.ts';
import { tidy } from '../../search/filter.ts';
import { pageNumber } from '../paging.ts';
import { EXCEPTIONS_PATH } from '../paths.ts';
import { standingOf } from '../standing.ts';
import { exceptionsView } from './views.ts';

const query = z.object({
  account: z.string().max(500).transform(tidy).optional(),
  kind: z.enum(KINDS).optional().catch(undefined),
  show: z.literal('explained').optional().catch(undefined),
  page: pageNumber,
});

export function exceptionRoutes(app: FastifyInstance, { core }: Site): void {
  app.get(EXCEPTIONS_PATH, async (request, reply) => {
    const { account, kind, show, page } = query.parse(request.query);
    const scope = { accountId: account || undefined, kind, isExplained: Boolean(show) };
    const whyNot = await standingOf(core, request);
    return render(reply, 'console/exceptions', await exceptionsView(core, whyNot, scope, page));
  });
}

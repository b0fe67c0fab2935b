import type { Core } from '../../authorizations/core.ts';
import { withQuery } from '../paths.ts';
import { crossings, operations } from '../queries/events.ts';
import { eventViews } from '../messages/events.ts';

const PAGE_SIZE = 50;

export async function activityView(
  core: Core,
  show: 'crossings' | undefined,
  before: number | undefined,
): Promise<object> {
  const { items, nextCursor } = await (show ? crossings : operations)(core.db, { before, size: PAGE_SIZE });
  return {
    isCrossings: show === 'crossings',
    events: await eventViews(core, items),
    older: nextCursor && withQuery('/console/activity', { show, before: nextCursor }),
  };
}

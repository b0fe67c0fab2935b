import type { Core } from '../../authorizations/core.ts';
import { readAuthorizations } from '../../authorizations/store.ts';
import type { Authorization } from '../../authorizations/tables.ts';
import { displayTime } from '../../values/time-zone.ts';
import { openDoublePayments } from '../../requests/double-payments.ts';
import type { Related } from '../../requests/duplicates.ts';
import { RELATION_LABELS } from '../messages/records.ts';
import { recordRows } from './rows.ts';

const requestedAt = ({ createdAt }: Authorization): string => displayTime(createdAt);

/** One table for each way in which other payments are like this one. */
export async function relatedViews(core: Core, related: Related[]): Promise<object[]> {
  const tables = [];
  for (const relation of new Set(related.map((one) => one.relation))) {
    const records = related.filter((one) => one.relation === relation).map(({ record }) => record);
    tables.push({ heading: RELATION_LABELS[relation], rows: await recordRows(core, records, requestedAt) });
  }
  return tables;
}

/** Each as its two rows, the earlier request first. */
export async function doublePaymentViews(
  core: Core,
  which: Parameters<typeof openDoublePayments>[2],
): Promise<object[][]> {
  const views = [];
  for (const { authorizationId, otherId } of await openDoublePayments(core.db, core.policy, which)) {
    const pair = await readAuthorizations(core.db, [authorizationId, otherId]);
    pair.sort((a, b) => a.createdAt.getTime() - b.createdAt.getTime());
    views.push(await recordRows(core, pair, requestedAt));
  }
  return views;
}

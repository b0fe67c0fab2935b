import { isDeepStrictEqual } from 'node:util';
import { asc, between, gt, isNotNull, sql, type Column, type SQL } from 'drizzle-orm';
import { PAGE_SIZE, type Inspection } from '../audit/inspection.ts';
import { auditEvents } from '../audit/tables.ts';
import type { Tx } from '../db/database.ts';
import { manyRows, type RowOf } from '../db/many-rows.ts';
import { readAhead } from '../db/read-ahead.ts';
import { principalOf } from '../identity/principal.ts';
import { findFileRail } from '../providers/choose.ts';
import { disagreement, isTransition } from '../receipts/history.ts';
import { groupBy } from '../values/groups.ts';
import { decimalAmount } from '../values/money.ts';
import type { Adjustment } from '../payments/adjustments.ts';
import { exactColumnsOf } from '../requests/columns.ts';
import { adjustments, authorizations, columnsNamed } from '../authorizations/tables.ts';
import { faultInRun, faultInSignings, isOfRun, runsNamedBy } from './check-runs.ts';

const RECORDS = manyRows(
  columnsNamed(
    'id',
    'principalId',
    'clientId',
    'terms',
    'amountMinor',
    'currency',
    'payeeAccount',
    'externalKey',
    'repeatOf',
    'sourceAccountId',
    'executeOn',
    'needsApproval',
    'isRun',
    'runId',
    'byFile',
    'status',
    'reason',
    'createdAt',
    'signedAt',
    'approvedAt',
    'processingAt',
    'finishedAt',
    'providerRef',
    'fileId',
    'statement',
    'linkedCard',
  ),
);
const EVENTS = manyRows({
  id: auditEvents.id,
  at: auditEvents.at,
  type: auditEvents.type,
  authorizationId: auditEvents.authorizationId,
  data: auditEvents.data,
});

type StoredRow = RowOf<typeof RECORDS>;
type Event = RowOf<typeof EVENTS>;

interface Page {
  ids: string[];
  records: StoredRow[];
  events: Event[];
  adjusted: Adjustment[];
}

/** Records are not sealed, but their events are. So every record must be what its events make it. */
export async function checkRecords({ tx, report, progress }: Inspection, total: number): Promise<number> {
  let seen = 0;
  for await (const { ids, records, events, adjusted } of readAhead(recordPages(tx))) {
    const recordOf = new Map(records.map((record) => [record.id, record]));
    const eventsOf = groupBy(events, (event) => event.authorizationId);
    const adjustmentsOf = groupBy(adjusted, (adjustment) => adjustment.authorizationId);
    const checked = ids.map((id) => {
      const record = recordOf.get(id);
      const fault = record
        ? faultOf(record, eventsOf.get(id) ?? [], adjustmentsOf.get(id) ?? [])
        : 'it is gone, though its events remain';
      return { id, record, fault };
    });

    // These queries come last, because they wait behind those for the next page.
    const runs = await runsNamedBy(tx, records);
    for (const { id, record, fault: own } of checked) {
      const fault = own ?? (record && isOfRun(record) ? await faultInRun(tx, record, runs) : undefined);
      if (fault) report('record', `Record ${id}: ${fault}.`);
    }
    progress('Records', (seen += ids.length), total);
  }
  return seen;
}

/** One round trip each. A page's ids have no other between them, so its rows are a range of each index. */
async function* recordPages(tx: Tx): AsyncGenerator<Page> {
  const { id, authorizationId } = auditEvents;
  let ids = await idsAfter(tx, undefined);
  while (ids.length > 0) {
    const [first, last] = [ids[0], ids.at(-1)];
    const inPage = (column: Column): SQL => between(column, first, last);
    const [records, events, adjusted, next] = await Promise.all([
      RECORDS.read(tx, tx.select(RECORDS.fields).from(authorizations).where(inPage(authorizations.id))),
      EVENTS.read(
        tx,
        tx
          .select(EVENTS.fields)
          .from(auditEvents)
          .where(inPage(authorizationId))
          .orderBy(asc(authorizationId), asc(id)),
      ),
      tx.select().from(adjustments).where(inPage(adjustments.authorizationId)),
      idsAfter(tx, last),
    ]);
    yield { ids, records, events, adjusted };
    ids = next;
  }
}

/** From both tables, so that neither a record without events nor events without a record go unseen. */
async function idsAfter(tx: Tx, bound: string | undefined): Promise<string[]> {
  const isAfter = (id: SQL): SQL => (bound === undefined ? isNotNull(id) : gt(id, bound));
  const [page] = await tx.select({ ids: sql<string[] | null>`json_agg(id order by id)` }).from(sql`(
    (select id from authorizations where ${isAfter(sql`id`)} order by 1 limit ${PAGE_SIZE})
    union (select distinct authorization_id from audit_events where ${isAfter(sql`authorization_id`)} order by 1 limit ${PAGE_SIZE})
    order by 1 limit ${PAGE_SIZE}) as page`);
  return page?.ids ?? [];
}

function faultOf(record: StoredRow, events: Event[], adjusted: Adjustment[]): string | undefined {
  const { terms, status, reason, statement, linkedCard: card } = record;
  try {
    const fault = disagreement({ terms, status, reason, statement, card }, events);
    if (fault) return fault;
    const fromTerms = differing(record, columnsOfTerms(record));
    if (fromTerms) return `its ${fromTerms} disagrees with its terms`;
    const fromEvents = differing(record, columnsOfEvents(record, events));
    if (fromEvents) return `its ${fromEvents} disagrees with its events`;
    if (!hasLoggedAdjustments(record, events, adjusted)) return 'its adjustments disagree with its events';
    return faultInSignings(record, events);
  } catch {
    return 'its terms or events cannot be read';
  }
}

function columnsOfTerms({ terms }: StoredRow): Partial<StoredRow> {
  const transfer = terms.kind === 'transfer' ? terms : undefined;
  return {
    id: terms.id,
    principalId: principalOf(terms.principal.issuer, terms.principal.subject).id,
    clientId: terms.client,
    ...exactColumnsOf(transfer),
    sourceAccountId: ('from_account' in terms && terms.from_account?.id) || null,
    needsApproval: transfer?.second_approval ?? false,
    isRun: terms.kind === 'run',
    byFile: findFileRail(terms.provider) !== undefined,
    runId: transfer?.run_id ?? null,
  };
}

function columnsOfEvents({ reason }: StoredRow, events: Event[]): Partial<StoredRow> {
  const timeOf = (type: string): Date | null => events.findLast((event) => event.type === type)?.at ?? null;
  const sent = events.findLast(({ type }) => type === 'sent_to_provider');
  return {
    providerRef: (sent?.data.provider_ref as string | undefined) ?? null,
    fileId: (events.findLast(({ type }) => type === 'committed')?.data.file_id as string | undefined) ?? null,
    createdAt: events.find(isTransition)?.at,
    signedAt: timeOf('signed'),
    approvedAt: timeOf('approved'),
    processingAt: timeOf('committed'),
    finishedAt: reason ? events.findLast(isTransition)?.at : null,
  };
}

/** Gives the SQL name of the first column that differs. None of them holds JSON. */
function differing(record: StoredRow, expected: Partial<StoredRow>): string | undefined {
  const keys = Object.keys(expected) as (keyof StoredRow)[];
  const key = keys.find((one) => record[one]?.valueOf() !== expected[one]?.valueOf());
  return key && authorizations[key].name;
}

function hasLoggedAdjustments({ currency }: StoredRow, events: Event[], adjusted: Adjustment[]): boolean {
  const logged = events.filter(({ type }) => type === 'adjusted');
  return (
    logged.length === adjusted.length &&
    adjusted.every(({ id, kind, amountMinor: minor, bookingDate, reference }) => {
      const amount = currency && decimalAmount({ minor, currency });
      const row = { id, kind, amount, currency, booking_date: bookingDate, reference };
      return logged.some(({ data }) => isDeepStrictEqual(data, row));
    })
  );
}

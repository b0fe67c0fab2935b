import { isDeepStrictEqual } from 'node:util';
import { asc, gt, isNotNull, sql, type Column, type SQL } from 'drizzle-orm';
import type { AuditEvent } from '../audit/events.ts';
import { type Inspection } from '../audit/inspection.ts';
import { auditEvents } from '../audit/tables.ts';
import type { Tx } from '../db/database.ts';
import { readAhead } from '../db/read-ahead.ts';
import { principalOf } from '../identity/principal.ts';
import { findFileRail } from '../providers/choose.ts';
import { disagreement, isTransition } from '../receipts/history.ts';
import { groupBy } from '../values/groups.ts';
import { decimalAmount } from '../values/money.ts';
import type { Adjustment } from '../payments/adjustments.ts';
import { exactColumnsOf } from '../requests/columns.ts';
import { adjustments, authorizations, columnsNamed, type Authorization } from '../authorizations/tables.ts';
import { faultInRun, faultInSignings, isOfRun, runsNamedBy } from './check-runs.ts';

/** With their events, larger pages outlive the young generation, and collecting them costs a fifth of the time. */
const RECORDS_A_PAGE = 200;

const COMPARED = columnsNamed(
  'id', 'principalId', 'clientId', 'terms', 'amountMinor', 'currency', 'payeeAccount', 'externalKey', 'repeatOf', 'sourceAccountId',
  'executeOn', 'needsApproval', 'isRun', 'runId', 'byFile', 'status', 'reason', 'createdAt', 'signedAt', 'approvedAt', 'processingAt',
  'finishedAt', 'providerRef', 'fileId', 'statement', 'linkedCard',
);

type StoredRow = Pick<Authorization, keyof typeof COMPARED>;
type Event = Pick<AuditEvent, 'id' | 'at' | 'type' | 'data' | 'authorizationId'>;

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
  const { id, at, type, data, authorizationId } = auditEvents;
  const [first, last] = [sql.placeholder('first'), sql.placeholder('last')];
  const inPage = (column: Column): SQL => sql`${column} between ${first} and ${last}`;
  const ofRecords = tx.select(COMPARED).from(authorizations).where(inPage(authorizations.id)).prepare('records');
  const ofEvents = tx
    .select({ id, at, type, authorizationId, data })
    .from(auditEvents)
    .where(inPage(authorizationId))
    .orderBy(asc(authorizationId), asc(id))
    .prepare('events');
  const ofAdjustments = tx.select().from(adjustments).where(inPage(adjustments.authorizationId)).prepare('adjustments');
  const ofNextIds = idsWhere(tx, (column) => gt(column, last));

  let [{ ids } = NO_IDS] = await idsWhere(tx, isNotNull).execute();
  while (ids) {
    const range = { first: ids[0], last: ids.at(-1) };
    const [records, events, adjusted, [next = NO_IDS]] = await Promise.all([
      ofRecords.execute(range),
      ofEvents.execute(range),
      ofAdjustments.execute(range),
      ofNextIds.execute(range),
    ]);
    yield { ids, records, events, adjusted };
    ({ ids } = next);
  }
}

type Ids = { ids: string[] | null };
const NO_IDS: Ids = { ids: null };

/** From both tables, so that neither a record without events nor events without a record go unseen. */
function idsWhere(tx: Tx, holds: (id: Column) => SQL): { execute(values?: Record<string, unknown>): Promise<Ids[]> } {
  const [own, named] = [authorizations.id, auditEvents.authorizationId];
  const records = tx.select({ own }).from(authorizations).where(holds(own)).orderBy(own).limit(RECORDS_A_PAGE);
  const events = tx.selectDistinct({ named }).from(auditEvents).where(holds(named)).orderBy(named).limit(RECORDS_A_PAGE);
  return tx
    .select({ ids: sql<Ids['ids']>`json_agg(id order by id)` })
    .from(sql`(${records} union ${events} order by 1 limit ${RECORDS_A_PAGE}) as page`)
    .prepare('ids');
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

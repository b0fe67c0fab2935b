import { eq, getTableColumns, sql, type Table } from 'drizzle-orm';
import { bigint, doublePrecision, integer, pgTable, text } from 'drizzle-orm/pg-core';
import { auditEvents } from '../../src/audit/tables.ts';
import { authorizations } from '../../src/authorizations/tables.ts';
import type { Db } from '../../src/db/database.ts';
import { checkRecords } from '../../src/operations/check-records.ts';
import { debtOf } from './invoices.ts';
import { centsOf } from './money-back.ts';
import type { World } from './world.ts';

const modelWrites = pgTable('model_writes', {
  position: integer(),
  authorizationId: text('authorization_id'),
  status: text(),
  reason: text(),
  stage: integer(),
});

const modelCommits = pgTable('model_commits', {
  eventId: bigint('event_id', { mode: 'number' }),
  committed: bigint({ mode: 'number' }).notNull(),
  began: doublePrecision().notNull(),
  ended: doublePrecision().notNull(),
});

/** The transaction that wrote the row. */
const transactionOf = (table: Table) => sql<string>`${table}.xmin::text`;

function readEvents(db: Db) {
  const { committed, began, ended } = modelCommits;
  return db
    .select({
      ...getTableColumns(auditEvents),
      committed,
      began,
      ended,
      transaction: transactionOf(auditEvents),
    })
    .from(auditEvents)
    .innerJoin(modelCommits, eq(modelCommits.eventId, auditEvents.id))
    .orderBy(auditEvents.id);
}

/** What `audit verify` says of the records. */
async function auditRecords(db: Db) {
  const findings: string[] = [];
  const report = (_kind: string, finding: string) => void findings.push(finding);
  await db.transaction((tx) => checkRecords({ tx, report, progress() {} }, 0));
  return findings;
}

/** Both sides' books, once a schedule has settled. */
export async function readEvidence({ db, bank, users, wishes, editions }: World) {
  const people = new Map([...users.values()].map((user) => [user.principal.id, user]));
  const records = await db.select().from(authorizations);
  const allEvents = await readEvents(db);
  const writes = await db
    .select({ ...getTableColumns(modelWrites), transaction: transactionOf(modelWrites) })
    .from(modelWrites)
    .orderBy(modelWrites.position);
  const { payments: allPayments } = await bank.ledger.list();
  const bookings = await bank.bookings();
  const granted = new Set([...bank.grants.values()].map(({ authorizationId }) => authorizationId));

  async function historyOf(record: (typeof records)[number]) {
    const events = allEvents.filter(({ authorizationId }) => authorizationId === record.id);
    const payments = allPayments.filter(({ authorization_id }) => authorization_id === record.id);
    const entries = bank.moneyBack.entries.filter(({ authorizationId }) => authorizationId === record.id);
    const wish = wishes.get(record.id);
    const withActor = (type: string) =>
      events
        .filter((event) => event.type === type)
        .map((event) => ({
          event,
          by: 'principalId' in event.actor ? people.get(event.actor.principalId) : undefined,
        }));

    return {
      record,
      wish,
      debt: wish && debtOf(wish),
      events,
      requested: events[0]!,
      /** Its entry into `processing`. */
      released: events.find(({ data }) => data.status === 'processing'),
      signatures: withActor('signed'),
      approvals: withActor('approved'),
      writes: writes.filter(({ authorizationId }) => authorizationId === record.id),
      payments,
      orders: bank.orders.filter(({ order }) => order.authorizationId === record.id),
      verdicts: bank.verdicts.filter(({ id }) => id === record.id).map(({ verdict }) => verdict),
      cents: centsOf(payments[0]?.amount ?? '0'),
      /** Rejected ones too. */
      bookings: bookings.filter(({ instruction }) => instruction.identifier === record.id),
      /** The model's entries that the server was told of. */
      cameBack: withActor('adjusted').flatMap(({ event: recorded }) =>
        entries
          .filter(({ reference }) => reference === recorded.data.reference)
          .map((entry) => ({ entry, recorded })),
      ),
      firstContact: bank.firstContacts.get(record.id),
      hasLiveGrant: granted.has(record.id) && !(await bank.ledger.isRevoked(record.id)),
    };
  }

  const histories = await Promise.all(records.map(historyOf));
  return {
    histories,
    paid: histories.filter(({ payments }) => payments.length > 0),
    payments: allPayments,
    events: allEvents,
    auditFindings: await auditRecords(db),
    editions,
    linkable: (['ann', 'bob'] as const).map((name) => users.get(name)!.principal.id),
  };
}

export type Event = Awaited<ReturnType<typeof readEvents>>[number];
export type Evidence = Awaited<ReturnType<typeof readEvidence>>;
export type History = Evidence['histories'][number];

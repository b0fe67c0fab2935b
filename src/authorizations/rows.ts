import { and, eq, getTableColumns, sql, type SQL } from 'drizzle-orm';
import type { Actor } from '../audit/tables.ts';
import { batched, field } from '../db/batched.ts';
import type { Db, Tx } from '../db/database.ts';
import { prepared, slot, slots } from '../db/prepared.ts';
import { begin } from './lifecycle.ts';
import { authorizations, type Authorization } from './tables.ts';

// The statements behind `store.ts`, which alone may use those that write a record.

const columns = getTableColumns(authorizations);

const ALL = Object.keys(columns) as (keyof Authorization)[];
const RESULTS = ['providerRef', 'statement', 'linkedCard'];
const START: Partial<Authorization> = begin(new Date(0));
const CHANGING = ALL.filter((name) => name in START || RESULTS.includes(name));
const AT_FIRST = ALL.filter((name) => START[name] !== null && !RESULTS.includes(name));

const select = prepared('read_record', (db) =>
  db
    .select()
    .from(authorizations)
    .where(eq(authorizations.id, slot('id'))),
);

const update = prepared('update_record', (db) =>
  db
    .update(authorizations)
    .set(slots(CHANGING))
    .where(and(eq(authorizations.id, slot('id')), eq(authorizations.stage, slot('fromStage'))))
    .returning({ id: authorizations.id }),
);

const TURN_FIELDS = { principalId: 'text', id: 'text', fingerprint: 'text', seen: 'integer', key: 'text' };

/**
 * Leaves in `call` only those whose turn it is, at most one for each principal, and everything is written
 * from there. Principals are taken in order, so that two batches cannot deadlock.
 */
const takeTurns = (calls: SQL): SQL => sql`
  contender as (select distinct on ("principalId") * from ${calls} order by "principalId", place),
  turn as (
    insert into admissions (principal_id, count) select "principalId", seen + 1 from contender order by 1
    on conflict (principal_id) do update set count = excluded.count where admissions.count = excluded.count - 1
    returning principal_id),
  call as (select * from contender where "principalId" in (select principal_id from turn)),
  key as (
    insert into idempotency_keys (principal_id, key, fingerprint, authorization_id)
    select "principalId", key, fingerprint, id from call where key is not null)`;

const admitKey = batched(
  'admit_key',
  TURN_FIELDS,
  {},
  (calls) => sql`with ${takeTurns(calls)} select place from call`,
);

const admitRecord = batched(
  'admit_record',
  {
    ...Object.fromEntries(AT_FIRST.map((name) => [name, columns[name].getSQLType()])),
    ...TURN_FIELDS,
    actor: 'jsonb',
    data: 'jsonb',
  },
  {},
  (calls) => sql`
    with ${takeTurns(calls)},
    event as (
      insert into audit_events (at, type, principal_id, authorization_id, actor, data)
      select "createdAt", 'requested', "principalId", id, actor, data from call),
    record as (
      insert into authorizations ${AT_FIRST.map((name) => sql.identifier(columns[name].name))}
      select ${sql.join(AT_FIRST.map(field), sql`, `)} from call)
    select place from call`,
);

/** A call's place among its principal's: the count that it was judged under, and its idempotency key. */
export interface Turn {
  seen: number;
  key: string | undefined;
}

export async function readAuthorization(db: Db, id: string): Promise<Authorization | undefined> {
  return (await select(db, { id }))[0];
}

export async function updateRow(tx: Tx, record: Authorization, fromStage: number): Promise<void> {
  const updated = await update(tx, { ...record, fromStage });
  if (updated.length === 0) throw new Error('A record changed without its principal’s lock');
}

/** The record, its `requested` event and its key, in one statement. Says whether it was still this call's turn. */
export async function insertRows(
  db: Db,
  record: Authorization,
  event: { actor: Actor; data: object },
  turn: Turn,
): Promise<boolean> {
  return (await admitRecord(db, { ...record, ...event, ...turn })) !== undefined;
}

/** Lets a new key name an existing record. Says whether it was still this call's turn. */
export async function addKey(db: Db, record: Authorization, turn: Turn): Promise<boolean> {
  return (await admitKey(db, { ...record, ...turn })) !== undefined;
}

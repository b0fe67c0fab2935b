/// <reference lib="es2024.promise" />
import { sql } from 'drizzle-orm';
import { drizzle, PostgresJsSession } from 'drizzle-orm/postgres-js';
import postgres from 'postgres';
import { builtOnce, CONNECTION } from '../../src/db/built-once.ts';
import type { Db, Tx } from '../../src/db/database.ts';
import { openPostgres } from '../../src/db/postgres.ts';
import { prepareDatabase } from '../../src/app/prepare-database.ts';
import { createDatabase } from '../support/postgres.ts';
import { JOB_TABLE } from './jobs.ts';
import type { Gate } from './scheduler.ts';

/** Each may hold a connection while it waits. */
export const MAX_OPERATIONS = 8;

/** The database's own account of every write to a record, to hold the audit log against. */
const WITNESS = [
  `create table model_writes (
     position serial, authorization_id text, status text, reason text, stage integer,
     primary key (authorization_id, position))`,
  `create function witness() returns trigger language plpgsql as $$
   begin
     insert into model_writes values (default, new.id, new.status, new.reason, new.stage);
     return null;
   end $$`,
  `create trigger witness after insert or update on authorizations for each row execute function witness()`,
];

/**
 * When each audit event committed, as a number from the sequence of the events' own ids. So the writing of
 * one event can be compared with the commit of another. `began` and `ended` are its transaction's real times.
 */
const COMMIT_ORDER = [
  `create table model_commits (event_id bigint primary key, committed bigint, began float8, ended float8)`,
  `create function note_commit() returns trigger language plpgsql as $$
   begin
     insert into model_commits values (new.id, nextval('audit_events_id_seq'),
       extract(epoch from now()), extract(epoch from clock_timestamp()));
     return null;
   end $$`,
  `create constraint trigger note_commit after insert on audit_events
     deferrable initially deferred for each row execute function note_commit()`,
];

/** They change what a statement costs, and not what it does. The product plans its requests in the same way. */
const SETTINGS = {
  plan_cache_mode: 'force_generic_plan',
  jit: 'off',
  synchronous_commit: 'off',
  track_counts: 'off',
  update_process_title: 'off',
};

/** Deleted rows slow every statement down, and a vacuum has many of them planned again. */
const RESETS_FOR_EACH_VACUUM = 100;

/** An index that enforces nothing only slows the writes of a few dozen rows. */
async function dropPlainIndexes(janitor: postgres.Sql) {
  const indexes = await janitor`select indexrelid::regclass::text as name
    from pg_index join pg_class on oid = indrelid
    where relnamespace = current_schema()::regnamespace and not indisunique and not indisexclusion`;
  await janitor.unsafe(`drop index ${indexes.map(({ name }) => name).join(', ')}`);
}

/** Drizzle prepares only a statement that has a name. A sweep's would be parsed and planned twice a schedule. */
function prepareEveryStatement() {
  const session = PostgresJsSession.prototype;
  // oxlint-disable-next-line typescript/unbound-method
  const { prepareQuery } = session;
  session.prepareQuery = function (query, fields, _name, ...rest) {
    return prepareQuery.call(this, query, fields, '', ...rest);
  };
}

/** In place of the product's `withSettings`, which sends time limits ahead of every statement. A schedule has its own. */
function withConnection<Handle extends Db>(db: Handle): Handle {
  const transact = db.transaction.bind(db);
  db.transaction = (work, config) => transact((tx) => work(withConnection(tx)), config);
  return Object.assign(db, { [CONNECTION]: Reflect.get(db._.session, 'client') });
}

export async function openModelDatabase(serverUrl: string) {
  const url = await createDatabase(serverUrl);
  // A connection of its own, because one that turns its triggers off forgets all its plans. A new one would have them on.
  const janitor = postgres(url, { max: 1, max_lifetime: null, onnotice() {} });
  for (const [name, value] of Object.entries(SETTINGS))
    await janitor.unsafe(`alter database ${janitor.options.database} set ${name} = ${value}`);
  const database = openPostgres(url);
  await prepareDatabase(database, 'sandbox');
  await database.close();
  for (const statement of [...JOB_TABLE, ...WITNESS, ...COMMIT_ORDER]) await janitor.unsafe(statement);
  await dropPlainIndexes(janitor);
  await janitor`set session_replication_role = replica`;
  prepareEveryStatement();
  // A read that was sent behind a blocked statement would wait where the scheduler can't see it.
  const pool = postgres(url, { max: MAX_OPERATIONS + 2, max_pipeline: 1, onnotice() {} });
  let resets = 0;

  return {
    db: withConnection<Db>(drizzle(pool)),
    keepAsStart: () => defineReset(janitor),
    /** Invoices, freezes and sweeps span the database, so a seed replays only if it finds nothing left behind. */
    async reset() {
      await janitor`call model_reset()`;
      if (++resets % RESETS_FOR_EACH_VACUUM === 0) await janitor`vacuum (truncate false)`;
    },
    async close() {
      await Promise.all([pool.end({ timeout: 5 }), janitor.end()]);
    },
  };
}

/** It puts every table back as it is now. Triggers forbid that, so it works only where they are off. */
async function defineReset(janitor: postgres.Sql) {
  const tables =
    await janitor`select quote_ident(tablename) as name from pg_tables where schemaname = current_schema()`;
  const steps: string[] = [];
  await janitor`create schema model_start`;
  for (const { name } of tables) {
    const { count } = await janitor.unsafe(`create table model_start.${name} as table ${name}`);
    steps.push(`delete from ${name};`);
    if (count > 0) steps.push(`insert into ${name} overriding system value table model_start.${name};`);
  }
  await janitor.unsafe(
    `create procedure model_reset() language plpgsql as $$ begin ${steps.join(' ')} end $$`,
  );
}

/** The lock on an `object` is NOTIFY's, which any database's commit holds for a moment. */
const readBlocked = builtOnce((db) =>
  db
    .select({ pid: sql`pid` })
    .from(sql`pg_stat_activity`)
    .where(
      sql`datname = current_database() and wait_event_type = ${sql.placeholder('type')} and wait_event <> 'object' and pg_blocking_pids(pid) <> '{}'`,
    ),
);

export async function countBlocked(db: Db): Promise<number> {
  // A statement without a parameter would be planned each time.
  return (await readBlocked(db, { type: 'Lock' })).length;
}

/** The same pool, with a gate before each transaction and on both sides of its commit. */
export function gatedDb(db: Db, gate: Gate): Db {
  async function transaction<Result>(work: (tx: Tx) => Promise<Result>): Promise<Result> {
    await gate.pass('before transaction');
    const worked = Promise.withResolvers<Result>();
    const verdict = Promise.withResolvers<void>();
    const ended = db.transaction(async (tx) => {
      worked.resolve(await work(tx));
      await verdict.promise;
    });
    ended.catch(worked.reject);

    const result = await worked.promise;
    await gate.pass('before commit', async () => {
      verdict.reject(new Error('Rolled back'));
      await ended.catch(() => {});
    });
    verdict.resolve();
    await ended;
    await gate.pass('after commit');
    return result;
  }

  return Object.assign(Object.create(db), {
    transaction: <Result>(work: (tx: Tx) => Promise<Result>) => gate.inTurn(() => transaction(work)),
  });
}

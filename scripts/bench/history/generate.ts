import postgres, { type Sql } from 'postgres';
import { strikeOutPaymentsInOrder } from '../../../src/books/exceptions/to-check.ts';
import { addRule } from '../../../src/books/rules.ts';
import { openPostgres } from '../../../src/db/postgres.ts';
import { newId } from '../../../src/values/ids.ts';
import { packagePath } from '../../../src/values/package-path.ts';
import { createDatabase } from '../../../test/support/postgres.ts';
import { ACCOUNT } from './cast.ts';
import { writeCast, writeStories, type History } from './write.ts';

const TABLES = [
  'authorizations',
  'idempotency_digests',
  'invoice_claims',
  'invoice_numbers',
  'audit_events',
  'audit_leaves',
  'adjustments',
  'budget_claims',
  'bank_entries',
];

/** For these connections only. The servers that are measured meet every trigger. */
const BULK = {
  session_replication_role: 'replica',
  synchronize_seqscans: 'off',
  max_parallel_workers_per_gather: 0,
  max_parallel_maintenance_workers: 0,
  jit: 'off',
  work_mem: '256MB',
  maintenance_work_mem: '256MB',
};

/** Gives the URL of a new database that holds a year of records, with their sealed events and the bank's books. */
export async function generateHistory(serverUrl: string, history: History): Promise<string> {
  const url = await createDatabase(serverUrl);
  const database = openPostgres(url);
  await database.migrate().finally(() => database.close());

  const sql = postgres(url, { max: 4, onnotice: () => {}, connection: BULK });
  try {
    await withoutIndexes(sql, () =>
      sql.begin(async (tx) => {
        // Emptying a table in the transaction that fills it lets PostgreSQL skip the write-ahead log.
        await tx`truncate ${tx(TABLES)}`;
        await writeCast(tx, history);
        await writeStories(tx, history);
        for (const name of ['derived', 'books'])
          await tx.file(packagePath(`scripts/bench/history/${name}.sql`)).simple();
      }),
    );
    await sql`analyze`;
    await workOnBooks(url);
    // Leaves autovacuum nothing to do while the database is measured.
    await sql`vacuum analyze`;
  } finally {
    await sql.end();
  }
  return url;
}

/** Two rules that set aside half of the debits that are none of ours, and what the sweep would have done. */
async function workOnBooks(url: string): Promise<void> {
  const database = openPostgres(url, 1);
  const { db } = database;
  try {
    for (const rule of [
      { label: 'Payroll', category: 'payroll' as const },
      { label: 'Rent', words: 'rent' },
    ])
      await db.transaction((tx) =>
        addRule(tx, { ...rule, id: newId('rule'), accountId: ACCOUNT.id, addedAt: new Date() }),
      );
    await strikeOutPaymentsInOrder(db);
  } finally {
    await database.close();
  }
}

/** Takes the definitions from the catalogue, so that what is built again is what the migrations made. */
async function withoutIndexes(sql: Sql, fill: () => Promise<unknown>): Promise<void> {
  const constraints = (types: string[]) => sql<{ drop: string; create: string }[]>`
    select format('alter table %s drop constraint %I', conrelid::regclass, conname) as drop,
      format('alter table %s add constraint %I %s', conrelid::regclass, conname, pg_get_constraintdef(oid)) as create
    from pg_constraint
    where contype::text in ${sql(types)}
      and (conrelid::regclass::text in ${sql(TABLES)} or confrelid::regclass::text in ${sql(TABLES)})`;
  const indexes = () => sql<{ drop: string; create: string }[]>`
    select format('drop index %I', indexname) as drop, indexdef as create
    from pg_indexes where schemaname = 'public' and tablename in ${sql(TABLES)}`;

  const dropped: string[][] = [];
  for (const list of [() => constraints(['f']), () => constraints(['p', 'u']), indexes]) {
    const found = await list();
    for (const { drop } of found) await sql.unsafe(drop);
    dropped.unshift(found.map(({ create }) => create));
  }
  await fill();
  const [plain = [], keys = [], foreignKeys = []] = dropped;
  for (const group of [plain, keys]) await Promise.all(group.map((create) => sql.unsafe(create)));
  for (const create of foreignKeys) await sql.unsafe(create);
}

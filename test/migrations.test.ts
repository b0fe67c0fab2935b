import { cp, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { readMigrationFiles } from 'drizzle-orm/migrator';
import { drizzle } from 'drizzle-orm/postgres-js';
import { migrate } from 'drizzle-orm/postgres-js/migrator';
import postgres from 'postgres';
import { describe, expect, onTestFinished, test } from 'vitest';
import { openAuthorizations } from '../src/authorizations/read.ts';
import { migrationState } from '../src/db/migrations.ts';
import { openPostgres } from '../src/db/postgres.ts';
import { packagePath } from '../src/values/package-path.ts';
import { createDatabase } from './support/postgres.ts';

const migrations = readMigrationFiles({ migrationsFolder: packagePath('drizzle') });

test('a released migration never changes, since databases that have run it would not follow', () => {
  const released = [
    'a2689a8f90aa46f8725b3237499bca07b189b69bba6e7da25c0ff21bb9ae4e7c',
    'cf94859a290872b5b8fbe9882bee45475f3ae30aaad3c42abde93e39c6e2e2e4',
    '51e255564a335d0453e4bd5126e565b9c47f494b817b8806bb799fe26d7bfb0c',
  ];
  expect(migrations.slice(0, released.length).map(({ hash }) => hash)).toEqual(released);
});

test('each migration is dated after the one before, or existing databases would skip it', () => {
  const dates = migrations.map(({ folderMillis }) => folderMillis);
  expect(dates.length).toBeGreaterThan(1);
  expect(dates).toEqual([...new Set(dates)].toSorted((a, b) => a - b));
});

describe('a database of version 0.1.0', () => {
  async function oldDatabase(migrated = 2) {
    const url = await createDatabase(process.env.TEST_POSTGRES_URL!);
    const [sql, database] = [postgres(url, { max: 1, onnotice() {} }), openPostgres(url)];
    const migrationsFolder = await mkdtemp(join(tmpdir(), 'countersign-migrations-'));
    onTestFinished(async () => {
      await Promise.all([sql.end(), database.close(), rm(migrationsFolder, { recursive: true })]);
    });
    await cp(packagePath('drizzle'), migrationsFolder, { recursive: true });
    const journalFile = join(migrationsFolder, 'meta/_journal.json');
    const journal = JSON.parse(await readFile(journalFile, 'utf8'));
    await writeFile(journalFile, JSON.stringify({ ...journal, entries: journal.entries.slice(0, migrated) }));
    await migrate(drizzle(sql), { migrationsFolder });
    await sql`
      insert into authorizations (id, principal_id, client_id, terms, created_at, fingerprint, needs_approval,
        status, reason, stage, failed_assertions, sends, expires_at, finished_at)
      values ('open', 'alice', 'agent', '{}', now(), '', false, 'pending', null, 0, 0, 0, now(), null),
        ('ended', 'alice', 'agent', '{}', now(), '', false, 'expired', 'any', 1, 0, 0, now(), now())`;
    return { sql, database };
  }

  test('keeps its records through the upgrade', async () => {
    const { sql, database } = await oldDatabase();
    const records = async () => [...(await sql`select * from authorizations order by id`)];
    const before = await records();
    expect((await migrationState(database.db)).pending).toBeGreaterThan(0);

    await database.migrate();

    expect(await migrationState(database.db)).toEqual({ pending: 0, unknown: 0 });
    expect(await records()).toMatchObject(before);
    expect(await openAuthorizations(database.db, 'alice')).toMatchObject([{ id: 'open' }]);
  });

  test('or of a later one gets what search and the exceptions now look up', async () => {
    const { sql, database } = await oldDatabase(14);
    await sql`
      insert into authorizations (id, principal_id, client_id, terms, created_at, fingerprint, needs_approval, status,
        reason, stage, failed_assertions, sends, expires_at, signed_at, due_at, finished_at, source_account_id,
        payee_name_key, payee_account)
      select id, 'alice', 'agent', '{"payee":{"iban":"DE1"}}', now(), '', false, 'completed', 'paid', 3, 0, 1, now(),
        now(), now(), now(), 'main', 'acme', 'iban:DE1'
      from unnest(array['booked', 'unbooked']) as id`;
    await sql`
      insert into bank_entries (id, statement_id, account_id, is_final, day, is_debit, amount_minor, currency,
        charges_minor, entry_minor, text, is_return, identity, movement, authorization_id)
      select text, '', 'main', true, now(), true, 1, 'EUR', 0, 1, text, false, text, text, payment
      from (values ('Rent, ours', 'booked'), ('RENT March', null), ('Tax', null)) as entry (text, payment)`;
    await sql`insert into bank_rules (id, account_id, label, words, added_at) values ('rule', 'main', '', 'rent', now())`;

    await database.migrate();

    const valuesOf = async (query: string) => [...(await sql.unsafe(query).values())];
    expect(await valuesOf('select * from past_payees')).toEqual([['acme', 'iban:DE1', 'DE1']]);
    expect(await valuesOf('select authorization_id from payments_to_check order by 1')).toEqual([
      ['booked'],
      ['unbooked'],
    ]);
    expect(await valuesOf('select id, rule_ids from bank_entries where rule_ids is not null')).toEqual([
      ['RENT March', ['rule']],
    ]);
  });

  test('is left as it is while a long reader, such as a backup, has the records', async () => {
    const { sql, database } = await oldDatabase();
    const before = await migrationState(database.db);

    await sql.begin(async (reader) => {
      await reader`select from authorizations`;
      await expect(database.migrate()).rejects.toMatchObject({ cause: { code: '55P03' } });
    });

    expect(await migrationState(database.db)).toEqual(before);
  });
});

import { readMigrationFiles } from 'drizzle-orm/migrator';
import { expect, test } from 'vitest';
import { packagePath } from '../src/values/package-path.ts';

const migrations = readMigrationFiles({ migrationsFolder: packagePath('drizzle') });

test('a released migration never changes, since databases that have run it would not follow', () => {
  const released = [
    'a2689a8f90aa46f8725b3237499bca07b189b69bba6e7da25c0ff21bb9ae4e7c',
    'cf94859a290872b5b8fbe9882bee45475f3ae30aaad3c42abde93e39c6e2e2e4',
  ];
  expect(migrations.slice(0, released.length).map(({ hash }) => hash)).toEqual(released);
});

test('each migration is dated after the one before, or existing databases would skip it', () => {
  const dates = migrations.map(({ folderMillis }) => folderMillis);
  expect(dates.length).toBeGreaterThan(1);
  expect(dates).toEqual([...new Set(dates)].toSorted((a, b) => a - b));
});

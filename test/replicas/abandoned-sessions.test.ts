import postgres from 'postgres';
import { expect, onTestFinished, test } from 'vitest';
import { openPostgres } from '../../src/db/postgres.ts';
import { createDatabase } from '../support/postgres.ts';

test('a replica frees the locks of a session that fell silent within a statement, but not another program’s', async () => {
  const url = await createDatabase(process.env.TEST_POSTGRES_URL!);
  const [replica, sql] = [openPostgres(url, 1), postgres(url, { max: 1 })];
  onTestFinished(() => replica.close());
  onTestFinished(() => sql.end());
  const ignore = () => {};
  await replica.listen('changes', ignore, ignore);

  // A cursor that nobody reads on leaves its session as a lost connection does: active, and waiting for the client.
  for (const [key, name] of ['pg_restore', 'countersign'].entries()) {
    const silent = postgres(url, { max: 1, connection: { application_name: name } });
    onTestFinished(() => silent.end({ timeout: 0 }));
    const rows = silent`select pg_advisory_xact_lock(${key}) from generate_series(1, 2)`.cursor();
    await rows[Symbol.asyncIterator]().next();
  }

  const holders = async () => {
    const rows = await sql`
      select application_name as name from pg_locks join pg_stat_activity using (pid)
      where locktype = 'advisory' and datname = current_database() order by name`;
    return rows.map(({ name }) => name);
  };
  expect(await holders()).toEqual(['countersign', 'pg_restore']);
  await expect.poll(holders, { timeout: 60_000, interval: 1000 }).toEqual(['pg_restore']);
}, 120_000);

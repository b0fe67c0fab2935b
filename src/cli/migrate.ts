import { loadDatabaseUrl } from '../config/load.ts';
import { openPostgres } from '../db/postgres.ts';
import { prepareDatabase } from '../app/prepare-database.ts';
import { openDoublePayments } from '../requests/double-payments.ts';

const MAX_LISTED = 100;

export async function migrate(): Promise<void> {
  const database = openPostgres(loadDatabaseUrl(process.env));
  try {
    await prepareDatabase(database, 'live');
    console.log('The database is up to date.');
    const doubles = await openDoublePayments(database.db, { sharedChecks: true }, { limit: MAX_LISTED + 1 });
    if (doubles.length > 0)
      console.log(
        'These pairs paid one invoice twice. The console’s overview lists them until they are resolved:',
      );
    for (const { otherId, authorizationId } of doubles.slice(0, MAX_LISTED))
      console.log(`  ${otherId} and ${authorizationId}`);
    if (doubles.length > MAX_LISTED) console.log('  and more');
  } finally {
    await database.close();
  }
}

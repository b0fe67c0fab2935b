import { getTableName } from 'drizzle-orm';
import { reencryptColumn, ENCRYPTED_COLUMNS } from '../operations/reencrypt.ts';
import { loadSome } from '../config/load.ts';
import { openPostgres } from '../db/postgres.ts';

const MAX_LISTED = 20;

export async function rekey(): Promise<void> {
  const { DATABASE_URL, ENCRYPTION_KEYS } = loadSome(process.env, 'DATABASE_URL', 'ENCRYPTION_KEYS');
  const database = openPostgres(DATABASE_URL, 1);
  let left = 0;
  try {
    for (const column of ENCRYPTED_COLUMNS) {
      const { reencrypted, current, unopened } = await reencryptColumn(database.db, ENCRYPTION_KEYS, column);
      const table = getTableName(column.encrypted.table);
      console.log(
        `${table}: ${reencrypted} re-encrypted, ${current} already current, ${unopened.length} would not open`,
      );
      for (const id of unopened.slice(0, MAX_LISTED)) console.log(`  ${id}`);
      if (unopened.length > MAX_LISTED) console.log(`  and ${unopened.length - MAX_LISTED} more`);
      left += unopened.length;
    }
  } finally {
    await database.close();
  }
  if (left > 0) {
    throw new Error(
      'Some values open under no key in ENCRYPTION_KEYS, and are unchanged. Add the missing key at the end ' +
        'of the list and run this again. If the key is lost, those cards must be unlinked and linked anew.',
    );
  }
  console.log('Every stored token is under the first key.');
}

import { eq } from 'drizzle-orm';
import type { Tx } from '../db/database.ts';
import { prepared, slot, slots } from '../db/prepared.ts';
import type { Funding } from '../providers/contract.ts';
import type { Keyring } from '../values/keyring.ts';
import { fundings, type Authorization } from './tables.ts';

const insert = prepared('keep_funding', (db) =>
  db.insert(fundings).values(slots(['authorizationId', 'source', 'encryptedToken'])),
);
const remove = prepared('discard_funding', (db) =>
  db
    .delete(fundings)
    .where(eq(fundings.authorizationId, slot('id')))
    .returning(),
);

export async function keepFunding(
  tx: Tx,
  keyring: Keyring,
  record: Authorization,
  { source, token }: Funding,
): Promise<void> {
  const encryptedToken = await keyring.encrypt('provider-secret', token, rowOf(record));
  await insert(tx, { authorizationId: record.id, source, encryptedToken });
}

export async function findFunding(
  tx: Tx,
  keyring: Keyring,
  record: Authorization,
): Promise<Funding | undefined> {
  const [row] = await tx.select().from(fundings).where(eq(fundings.authorizationId, record.id));
  if (!row) return undefined;
  const token = await keyring.decrypt('provider-secret', row.encryptedToken, rowOf(record));
  return token === undefined ? undefined : { source: row.source, token };
}

/** Says whether there was any. */
export async function discardFunding(tx: Tx, record: Authorization): Promise<boolean> {
  return (await remove(tx, { id: record.id })).length > 0;
}

function rowOf(record: Authorization): string[] {
  return ['fundings', record.id, record.principalId];
}

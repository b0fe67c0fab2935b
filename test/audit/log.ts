import { randomBytes } from 'node:crypto';
import { onTestFinished } from 'vitest';
import { openCheckpoint, type Checkpoint } from '../../src/audit/checkpoint.ts';
import { SYSTEM } from '../../src/audit/events.ts';
import { sealBatch, waitingIds, type Sealing } from '../../src/audit/seal.ts';
import { auditEvents } from '../../src/audit/tables.ts';
import { latestCheckpoint } from '../../src/audit/tree.ts';
import { verifyLog } from '../../src/operations/verify-log.ts';
import type { Db } from '../../src/db/database.ts';
import { openPostgres } from '../../src/db/postgres.ts';
import { systemClock } from '../../src/values/clock.ts';
import { signingKeyOf, type SigningKeys } from '../../src/values/signing-keys.ts';
import { createDatabase } from '../support/postgres.ts';

export const newKey = () => signingKeyOf(randomBytes(32));

export function sealingOn(db: Db, signingKeys: SigningKeys = [newKey()]): Sealing {
  return { db, clock: systemClock, origin: 'https://countersign.example', signingKeys };
}

export function connect(url: string): Db {
  const database = openPostgres(url);
  onTestFinished(() => database.close());
  return database.db;
}

/** An empty log on PostgreSQL, with no sealer running. */
export async function newLog() {
  const url = await createDatabase(process.env.TEST_POSTGRES_URL!);
  const database = openPostgres(url);
  onTestFinished(() => database.close());
  await database.migrate();
  return { url, ...sealingOn(database.db) };
}

export async function addEvents(db: Db, count: number): Promise<void> {
  const event = (number: number) => ({ at: new Date(), type: 'test', actor: SYSTEM, data: { number } });
  await db.insert(auditEvents).values(Array.from({ length: count }, (_, number) => event(number)));
}

export async function sealAll(sealing: Sealing): Promise<void> {
  while ((await waitingIds(sealing.db, 1)).length > 0) await sealBatch(sealing);
}

export async function treeOf({ db, signingKeys }: Sealing): Promise<Checkpoint> {
  return openCheckpoint((await latestCheckpoint(db))!.note, signingKeys) as Checkpoint;
}

export async function audit({ db, signingKeys: keys }: Sealing, kept?: Checkpoint) {
  const findings: string[] = [];
  const report = (kind: string, message: string) => void findings.push(`${kind}: ${message}`);
  return { ...(await verifyLog(db, { keys, kept, report, progress() {} })), findings };
}

/** As a superuser can: with every trigger and foreign key off. */
export function tamper(db: Db, statements: string): Promise<void> {
  return db.transaction(async (tx) => {
    await tx.execute('set local session_replication_role = replica');
    for (const statement of statements.split(';')) await tx.execute(statement);
  });
}

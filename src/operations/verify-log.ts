import type { Checkpoint } from '../audit/checkpoint.ts';
import type { Inspection } from '../audit/inspection.ts';
import { checkCoverage } from '../audit/verify-events.ts';
import { checkTree } from '../audit/verify-tree.ts';
import type { Db } from '../db/database.ts';
import type { PublicKey } from '../values/signing-keys.ts';
import { checkRecords } from './check-records.ts';

export interface Audit extends Omit<Inspection, 'tx'> {
  /** From the auditor or the settings: whoever can change the log could change a key stored beside it. */
  keys: readonly PublicKey[];
  /** A checkpoint that was kept elsewhere, its signature already checked. */
  kept?: Checkpoint | undefined;
}

export interface Tally {
  sealed: number;
  waiting: number;
  records: number;
}

/** Three passes over one snapshot, so the server can go on writing. It takes no lock and changes nothing. */
export function verifyLog(db: Db, { keys, kept, ...listener }: Audit): Promise<Tally> {
  return db.transaction(
    async (tx) => {
      const inspection = { ...listener, tx };
      const sealed = await checkTree(inspection, keys, kept);
      const { waiting, requested } = await checkCoverage(inspection, sealed);
      return { sealed, waiting, records: await checkRecords(inspection, requested) };
    },
    { isolationLevel: 'repeatable read', accessMode: 'read only' },
  );
}

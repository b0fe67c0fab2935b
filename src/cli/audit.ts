import { SingleBar } from 'cli-progress';
import { asSigned, MAX_CHECKPOINT_LENGTH, openCheckpoint, type Checkpoint } from '../audit/checkpoint.ts';
import { latestCheckpoint } from '../audit/tree.ts';
import { verifyLog, type Tally } from '../operations/verify-log.ts';
import { loadDatabaseUrl } from '../config/load.ts';
import { loadTrustedKeys } from '../config/signing-keys.ts';
import type { Db } from '../db/database.ts';
import { openPostgres } from '../db/postgres.ts';
import { printable } from '../values/printable.ts';
import { MAX_JWKS_LENGTH, parseJwks, type PublicKey } from '../values/signing-keys.ts';
import { readText } from './read-text.ts';

const MAX_FINDINGS_SHOWN = 1000;

export async function printCheckpoint(): Promise<void> {
  const latest = await withDatabase(latestCheckpoint);
  if (!latest) throw new Error('There is no checkpoint: no server has run on this database.');
  process.stdout.write(latest.note);
}

export async function verifyAudit(options: { checkpoint?: string; keys?: string }): Promise<void> {
  const keys =
    options.keys === undefined
      ? loadTrustedKeys(process.env)
      : parseJwks(await readText(options.keys, MAX_JWKS_LENGTH));
  const kept = options.checkpoint === undefined ? undefined : await readCheckpoint(options.checkpoint, keys);
  const shown: string[] = [];
  let found = 0;

  // It draws on standard error, and only if that is a terminal.
  const bar = new SingleBar({ format: '{stage} [{bar}] {value}/{total}', clearOnComplete: true });
  bar.start(0, 0, { stage: 'Tree' });
  const tally = await withDatabase((db) =>
    verifyLog(db, {
      keys,
      kept,
      report(kind, message) {
        if (found++ < MAX_FINDINGS_SHOWN) shown.push(printable(`${kind}: ${message}`));
      },
      progress(stage, done, total) {
        bar.setTotal(Math.max(done, total));
        bar.update(done, { stage });
      },
    }),
  ).finally(() => {
    bar.stop();
    for (const line of shown) console.log(line);
  });

  if (found > shown.length) console.log(`… and ${found - shown.length} more.`);
  console.log(summaryOf(tally, found, kept));
  if (found > 0) process.exitCode = 1;
}

function summaryOf({ sealed, waiting, records }: Tally, found: number, kept: Checkpoint | undefined): string {
  const counts = `Sealed events: ${sealed}. Waiting to be sealed: ${waiting}. Records: ${records}.`;
  if (found > 0) return `The audit log FAILED verification. Findings: ${found}. ${counts}`;
  const anchor = kept
    ? `It extends the kept checkpoint of size ${kept.size}.`
    : 'Without --checkpoint, a log that was cut back or signed anew would pass too.';
  return `The audit log is intact. ${counts}\n${anchor}`;
}

async function readCheckpoint(path: string, keys: PublicKey[]): Promise<Checkpoint> {
  const checkpoint = openCheckpoint(asSigned(await readText(path, MAX_CHECKPOINT_LENGTH)), keys);
  if (typeof checkpoint === 'string') throw new Error(`${path} ${checkpoint}.`);
  return checkpoint;
}

/** Neither migrates nor stamps, so a read-only role or a standby will do. */
async function withDatabase<Result>(work: (db: Db) => Promise<Result>): Promise<Result> {
  const database = openPostgres(loadDatabaseUrl(process.env), 1);
  try {
    return await work(database.db);
  } finally {
    await database.close();
  }
}

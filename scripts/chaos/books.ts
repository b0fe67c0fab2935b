// Countersign's own account of the run. It is read by SQL: a read through the server would itself expire what is due.
import { setTimeout as sleep } from 'node:timers/promises';
import postgres from 'postgres';
import { isFinal, type Status } from '../../src/authorizations/status.ts';

export interface StoredRecord {
  id: string;
  status: Status;
  runId: string | null;
  accountId: string | null;
  /** As the bank's ledger names them. */
  payer: string;
  amount: string | null;
  sends: number;
  /** It was still `processing` when a reconcile job picked it up. */
  reconciled: boolean;
  revocationOwed: boolean;
}

/** One that was signed. */
export interface StoredImport {
  id: string;
  isFinished: boolean;
  failure: string | null;
}

/** An imported entry that counts in the books. */
export interface StoredEntry {
  reference: string;
  amount: string;
  /** The payment that it was matched with as paid. */
  paid: string | null;
}

export interface Books {
  records: StoredRecord[];
  imports: StoredImport[];
  entries: StoredEntry[];
}

export async function readBooks(databaseUrl: string): Promise<Books> {
  const sql = postgres(databaseUrl, { max: 1 });
  try {
    return {
      records: await sql<StoredRecord[]>`
        with looks as (
          select singleton_key as id, min(started_on) as first from pgboss.job
          where name = 'reconcile' group by singleton_key
        )
        select id, status, sends, run_id as "runId", source_account_id as "accountId",
          case when by_file then terms #>> '{from_account,iban}'
            else coalesce(source_account_id, terms #>> '{principal,subject}') end as payer,
          terms ->> 'amount' as amount,
          coalesce(looks.first < finished_at, false) as reconciled,
          id in (select authorization_id from revocations) as "revocationOwed"
        from authorizations left join looks using (id)`,
      imports: await sql<StoredImport[]>`
        select id, finished_at is not null as "isFinished", failure from bank_imports where signed_at is not null`,
      entries: await sql<StoredEntry[]>`
        select reference, round(amount_minor / 100.0, 2)::text as amount,
          case when match = 'paid' then authorization_id end as paid
        from bank_entries where movement is not null`,
    };
  } finally {
    await sql.end();
  }
}

/** Waits until the jobs have left nothing to do, or the time is up. Says whether they have finished. */
export async function settle(databaseUrl: string, limitSeconds: number): Promise<boolean> {
  const giveUpAt = performance.now() + limitSeconds * 1000;
  while (isBusy(await readBooks(databaseUrl))) {
    if (performance.now() > giveUpAt) return false;
    await sleep(2000);
  }
  return true;
}

function isBusy({ records, imports }: Books): boolean {
  return (
    records.some(({ status, revocationOwed }) => !isFinal(status) || revocationOwed) ||
    imports.some(({ isFinished }) => !isFinished)
  );
}

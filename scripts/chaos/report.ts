// The table in docs/reliability.md, under "Kills".
import { FILES, INSTANT } from './accounts.ts';
import type { StoredRecord } from './books.ts';
import type { Evidence } from './evidence.ts';
import { killsDuring, type Havoc } from './havoc.ts';
import { KINDS, WORK } from './work.ts';

export type Row = [label: string, figure: number];

/** What the run reached. A run in which any of these is zero shows too little. */
export function reached({ witness, books, ledger, statement }: Evidence, havoc: Havoc): Row[] {
  const atBank = new Set(ledger.payments.map((payment) => payment.authorization_id));
  const paid = (test: (record: StoredRecord) => unknown) =>
    books.records.filter((record) => atBank.has(record.id) && test(record)).length;

  return [
    ['Replicas killed with SIGKILL', havoc.kills.length],
    ...KINDS.map((kind): Row => [`Kills ${WORK[kind]}`, killsDuring(havoc, kind)]),
    ['PostgreSQL restarts without a clean shutdown', havoc.databaseRestarts],
    ['Times that all connections went silent', havoc.silences],
    ['Failovers to a synchronous standby', havoc.failovers],
    [
      'Most seconds to recover from a silence or a failover',
      Math.ceil(Math.max(0, ...havoc.recoverySeconds)),
    ],
    ['Bank faults', witness.bankFaults],
    ['Calls refused because the invoice was already requested', witness.duplicatesRefused],
    ['Payments in the bank’s ledger', ledger.payments.length],
    ['Paid from a person’s own account or card', paid(({ accountId }) => !accountId)],
    ['Paid singly through the relay', paid(({ accountId, runId }) => accountId === INSTANT.id && !runId)],
    [
      'Paid in a run through the relay, at once',
      paid(({ accountId, runId }) => accountId === INSTANT.id && runId),
    ],
    [
      'Paid in a run through the relay, when their day began',
      paid(({ id }) => witness.dueAtMidnight.has(id)),
    ],
    ['Paid by file', paid(({ accountId }) => accountId === FILES.id)],
    ['Paid after an approval', paid(({ id, runId }) => witness.approved.has(runId ?? id))],
    ['Paid, and followed up by the reconciler', paid(({ reconciled }) => reconciled)],
    ['Paid after being sent more than once', paid(({ sends }) => sends > 1)],
    ['Status reports and statements imported', books.imports.length],
    ['Entries on the bank’s last statements', statement.length],
  ];
}

export function tableOf(rows: Row[]): string {
  const lines = rows.map(([label, figure]) => `| ${label} | ${figure.toLocaleString('en')} |`);
  return ['| Figure | Count |', '|---|---|', ...lines].join('\n');
}

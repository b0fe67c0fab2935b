import { isFinal } from '../../src/authorizations/status.ts';
import { groupBy } from '../../src/values/groups.ts';
import type { Books, StoredRecord } from './books.ts';
import type { Evidence } from './evidence.ts';

const CHECKS = { lost, doubled, unsigned, stuck, misbooked, broken };

/** Gives every violation, in words. */
export function judge(evidence: Evidence): string[] {
  return Object.entries(CHECKS).flatMap(([kind, check]) =>
    Array.from(check(evidence), (words) => `${kind}: ${words}`),
  );
}

function* lost({ witness, books, ledger }: Evidence): Generator<string> {
  const records = byId(books);
  for (const [id, statuses] of witness.told) {
    const now = records.get(id)?.status;
    if (!now) yield `${id} was acknowledged, and is gone`;
    for (const told of statuses) {
      if (now && isFinal(told) && told !== now) yield `${id} was reported ${told}, and is ${now}`;
    }
  }
  for (const { authorization_id: id, payer, amount } of ledger.payments) {
    const record = records.get(id);
    if (record?.status !== 'completed') yield `${id} was paid, and is ${record?.status ?? 'gone'}`;
    else if (record.payer !== payer || record.amount !== amount) yield `${id} was paid on other terms`;
  }
  const live = [...ledger.payments, ...ledger.grants.filter(({ revoked }) => !revoked)];
  const atBank = new Set(live.map((line) => line.authorization_id));
  for (const { id, status } of books.records) {
    if (status === 'completed' && !atBank.has(id)) yield `${id} is completed, and the bank has nothing`;
  }
  const imports = new Set(books.imports.map(({ id }) => id));
  for (const id of witness.imports) if (!imports.has(id)) yield `${id} was acknowledged, and is gone`;
}

function* doubled({ ledger }: Evidence): Generator<string> {
  for (const [amount, payments] of groupBy(ledger.payments, (payment) => payment.amount)) {
    const ids = payments.map((payment) => payment.authorization_id);
    if (ids.length > 1) yield `the invoice for ${amount} was paid by ${ids.join(' and ')}`;
  }
}

function* unsigned({ witness, books, ledger }: Evidence): Generator<string> {
  const records = byId(books);
  for (const { authorization_id: id, amount } of ledger.payments) {
    const [request, invoice] = [records.get(id)?.runId ?? id, witness.invoices.get(amount)];
    if (!invoice) yield `${id} paid ${amount}, which nobody asked for`;
    if (!witness.signed.has(request)) yield `${id} was paid, and nobody signed it`;
    if (invoice?.needsApproval && !witness.approved.has(request))
      yield `${id} was paid, and nobody approved it`;
  }
}

function* stuck({ books, ledger }: Evidence): Generator<string> {
  for (const { id, status, revocationOwed } of books.records) {
    if (!isFinal(status)) yield `${id} is still ${status}`;
    if (revocationOwed) yield `${id} is still owed a revocation`;
  }
  const records = byId(books);
  for (const { authorization_id: id, revoked } of ledger.grants) {
    if (!revoked && records.get(id)?.status !== 'completed')
      yield `${id} linked no card, and its grant is live`;
  }
  for (const { id, isFinished, failure } of books.imports) {
    if (!isFinished) yield `${id} is still running`;
    if (failure) yield `${id} failed: ${failure}`;
  }
}

function* misbooked({ books, statement, exceptions }: Evidence): Generator<string> {
  const imported = groupBy(books.entries, ({ reference }) => reference);
  for (const { reference, amount, paid } of statement) {
    const rows = imported.get(reference) ?? [];
    imported.delete(reference);
    if (rows.length !== 1) yield `entry ${reference} is in the books ${rows.length} times`;
    else if (rows[0]?.amount !== amount) yield `entry ${reference} is in the books with another amount`;
    else if (rows[0].paid !== paid) yield `entry ${reference} is matched with ${rows[0].paid ?? 'nothing'}`;
  }
  for (const reference of imported.keys()) yield `entry ${reference} is on no statement of the bank`;

  const fees = statement.filter(({ paid }) => !paid).length;
  for (const kind of new Set(['unauthorized', ...exceptions.keys()])) {
    const [listed, justified] = [exceptions.get(kind) ?? 0, kind === 'unauthorized' ? fees : 0];
    if (listed !== justified)
      yield `exceptions of the kind ${kind}: ${listed}, and the statements justify ${justified}`;
  }
}

function* broken({ witness, audit }: Evidence): Generator<string> {
  yield* witness.internalErrors;
  if (audit.code !== 0) yield `audit verify said: ${audit.output}`;
}

function byId({ records }: Books): Map<string, StoredRecord> {
  return new Map(records.map((record) => [record.id, record]));
}

import { expect, test } from 'vitest';
import type { StoredRecord } from '../../scripts/chaos/books.ts';
import type { Evidence } from '../../scripts/chaos/evidence.ts';
import { judge } from '../../scripts/chaos/judge.ts';
import { createWitness } from '../../scripts/chaos/witness.ts';

const record: StoredRecord = {
  id: 'a',
  status: 'completed',
  runId: 'run',
  accountId: 'main',
  payer: 'main',
  amount: '1.00',
  sends: 1,
  reconciled: false,
  revocationOwed: false,
};
const other = { ...record, id: 'b' };
const payment = { authorization_id: 'a', payer: 'main', amount: '1.00', currency: 'EUR' };
const debit = { reference: 'D', amount: '1.00', paid: 'a' };
const fee = { reference: 'F', amount: '0.35', paid: null };
const imported = { id: 'i', isFinished: true, failure: null };

function verdictAfter(spoil: (evidence: Evidence) => unknown): string[] {
  const evidence: Evidence = {
    witness: {
      ...createWitness(),
      invoices: new Map([['1.00', { needsApproval: true }]]),
      told: new Map([['a', new Set(['pending'] as const)]]),
      signed: new Set(['run']),
      approved: new Set(['run']),
      imports: new Set(['i']),
    },
    books: { records: [record], imports: [imported], entries: [debit, fee] },
    exceptions: new Map([['unauthorized', 1]]),
    audit: { code: 0, output: '' },
    ledger: { payments: [payment], grants: [] },
    statement: [debit, fee],
  };
  spoil(evidence);
  return judge(evidence);
}

test('the chaos judge passes a run whose three accounts agree', () => {
  expect(verdictAfter(() => {})).toEqual([]);
});

test.for<[string, (evidence: Evidence) => unknown]>([
  ['lost: b was acknowledged, and is gone', (e) => e.witness.told.set('b', new Set(['pending']))],
  ['lost: a was reported failed, and is completed', (e) => e.witness.told.set('a', new Set(['failed']))],
  ['lost: a was paid, and is failed', (e) => (e.books.records = [{ ...record, status: 'failed' }])],
  ['lost: a was paid on other terms', (e) => (e.books.records = [{ ...record, amount: '2.00' }])],
  ['lost: b is completed, and the bank has nothing', (e) => e.books.records.push(other)],
  ['lost: i was acknowledged, and is gone', (e) => e.books.imports.pop()],
  ['doubled: the invoice for 1.00 was paid by a and a', (e) => e.ledger.payments.push(payment)],
  [
    'doubled: the invoice for 1.00 was paid by a and b',
    (e) => [e.books.records.push(other), e.ledger.payments.push({ ...payment, authorization_id: 'b' })],
  ],
  ['unsigned: a paid 1.00, which nobody asked for', (e) => e.witness.invoices.clear()],
  ['unsigned: a was paid, and nobody signed it', (e) => e.witness.signed.clear()],
  ['unsigned: a was paid, and nobody approved it', (e) => e.witness.approved.clear()],
  ['stuck: b is still scheduled', (e) => e.books.records.push({ ...other, status: 'scheduled' })],
  ['stuck: a is still owed a revocation', (e) => (e.books.records = [{ ...record, revocationOwed: true }])],
  [
    'stuck: b linked no card, and its grant is live',
    (e) => e.ledger.grants.push({ authorization_id: 'b', account: 'alice', revoked: false }),
  ],
  ['stuck: i is still running', (e) => (e.books.imports = [{ ...imported, isFinished: false }])],
  ['stuck: i failed: Oh.', (e) => (e.books.imports = [{ ...imported, failure: 'Oh.' }])],
  ['misbooked: entry F is in the books 0 times', (e) => e.books.entries.pop()],
  ['misbooked: entry D is in the books 2 times', (e) => e.books.entries.push(debit)],
  [
    'misbooked: entry D is in the books with another amount',
    (e) => (e.books.entries[0] = { ...debit, amount: '2.00' }),
  ],
  ['misbooked: entry D is matched with nothing', (e) => (e.books.entries[0] = { ...debit, paid: null })],
  ['misbooked: entry D is on no statement of the bank', (e) => e.statement.shift()],
  [
    'misbooked: exceptions of the kind gap: 1, and the statements justify 0',
    (e) => e.exceptions.set('gap', 1),
  ],
  [
    'misbooked: exceptions of the kind unauthorized: 0, and the statements justify 1',
    (e) => e.exceptions.clear(),
  ],
  ['broken: /mcp answered 500', (e) => e.witness.internalErrors.push('/mcp answered 500')],
  ['broken: audit verify said: FAILED', (e) => (e.audit = { code: 1, output: 'FAILED' })],
])('the chaos judge finds %s', ([violation, spoil]) => {
  expect(verdictAfter(spoil)).toEqual([violation]);
});

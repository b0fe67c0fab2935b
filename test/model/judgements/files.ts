import assert from 'node:assert/strict';
import { dayAt } from '../calendar.ts';
import type { FileEvidence, FileHistory } from '../file-evidence.ts';

export function inOneFileEver({ record, files, released }: FileHistory) {
  assert.deepEqual(
    files.map(({ id }) => id),
    released ? [record.fileId] : [],
    'a payment is not in exactly the file that released it',
  );
}

/** Voiding writes the file's row anew, so from then on its event stands in. */
export function bytesCommitWithProcessing({ files, released }: FileHistory, { events }: FileEvidence) {
  for (const { id, voidedAt, transaction } of files) {
    const made = events.find(({ type, data }) => type === 'file_made' && data.file_id === id);
    assert.equal(
      voidedAt ? made?.transaction : transaction,
      released?.transaction,
      'a file committed apart from its payments',
    );
  }
}

export function debitedOnceAsSigned({ record: { terms }, debits }: FileHistory) {
  assert.ok(debits.length <= 1, 'the bank took one record twice');
  for (const { amount, currency, payer, payee } of debits) {
    assert.ok(terms.kind === 'transfer' && 'iban' in terms.payee, 'what is no transfer moved money');
    assert.deepEqual(
      [amount, currency, payer, payee],
      [terms.amount, terms.currency, terms.from_account?.iban, terms.payee.iban],
    );
  }
}

export function orderedForItsDay({ wish, debits, released }: FileHistory) {
  for (const { day } of debits) {
    const earliest = [wish?.executeOn ?? '', dayAt(released!.at)].toSorted().at(-1)!;
    assert.ok(day >= earliest, 'a file orders a payment for too early a day');
  }
}

/** This holds after any of the bank's files, and not only after all. */
export function toldAsTheImportsShow({
  record,
  debits,
  isShownPaid,
  isRejected,
  isBookedLate,
  returns,
}: FileHistory) {
  const isToldPaid = record.status === 'completed' || isBookedLate;
  assert.ok(isToldPaid || !isShownPaid, `a payment that an import shows as paid is ${record.status}`);
  assert.ok(!isToldPaid || debits.length > 0, 'an unpaid record is told as paid');
  if (record.fileId && record.status === 'failed')
    assert.ok(isRejected || record.reason === 'file_voided', 'a payment failed that the bank did not reject');
  assert.ok(
    returns <= debits.filter(({ isReturned }) => isReturned).length,
    'more came back than the bank sent',
  );
}

export function booksAreTheBanks(
  { record, debits, isRejected, returns, movements }: FileHistory,
  { isAllImported }: FileEvidence,
) {
  if (!isAllImported) return;
  assert.deepEqual(
    movements.map(({ match }) => match!).toSorted(),
    debits.flatMap(({ isReturned }) => (isReturned ? ['paid', 'returned'] : ['paid'])),
    'the books are not the bank’s',
  );
  if (isRejected) assert.equal(record.status, 'failed', 'a rejected payment did not end');
  if (record.status === 'completed') assert.equal(returns > 0, debits[0]?.isReturned, 'a return was missed');
}

export function invoicePaidOnceOrMarked(
  one: FileHistory,
  { histories, doubles, isAllImported }: FileEvidence,
) {
  const stands = ({ debits }: FileHistory) => debits.some(({ isReturned }) => !isReturned);
  if (!one.debt || !stands(one)) return;
  for (const earlier of histories) {
    if (earlier.debt !== one.debt || earlier === one || !stands(earlier)) continue;
    if (earlier.released!.id > one.released!.id) continue;
    assert.equal(earlier.record.reason, 'file_voided', `one invoice was paid twice: ${one.debt}`);
    const ids = [one.record.id, earlier.record.id];
    const isMarked = doubles.some((pair) => ids.includes(pair.authorizationId) && ids.includes(pair.otherId));
    assert.ok(isMarked || !isAllImported, `one invoice was paid twice, and that is not marked: ${one.debt}`);
  }
}

// Brings payments into line with all that the bank's files have said of them. It compares two states, and replays no
// events, so the order of imports does not matter, and doing it twice changes nothing.
import { asc, sql } from 'drizzle-orm';
import type { Core } from '../authorizations/core.ts';
import { stands } from '../authorizations/money-back.ts';
import { readAuthorizations } from '../authorizations/store.ts';
import { isTransfer, moneyOf, type Transfer } from '../authorizations/terms.ts';
import type { Db, Tx } from '../db/database.ts';
import { lock } from '../db/locks.ts';
import {
  adjustmentsOf,
  FROM_STATEMENT,
  wasPaid,
  type Adjustment,
  type NewAdjustment,
} from '../payments/adjustments.ts';
import { noticesOf } from '../payments/notices.ts';
import { applyUnderLock } from '../payments/updates.ts';
import type { PaymentState } from '../providers/contract.ts';
import { locksFor } from '../requests/candidates.ts';
import { groupBy } from '../values/groups.ts';
import { endToEndId } from '../values/ids.ts';
import { messageIdOf } from './files.ts';
import { openUnderLumps } from './lumps.ts';
import type { EntryRow } from './match.ts';
import { flagAll } from './overdue.ts';
import { nextChangeOf } from './returned.ts';
import { readingOf, statusesOf, type Reading } from './statuses.ts';
import { bankEntries, type ImportSummary } from './tables.ts';

export type Effects = Pick<ImportSummary, 'paid' | 'accepted' | 'rejected' | 'returned' | 'bookedLate'>;

const AT_ONCE = 500;

/** All that the bank's files have said of one payment. */
interface BankEvidence {
  /** Oldest first. */
  entries: EntryRow[];
  reading: Reading;
  /** A debit names its batch or file, and nobody can tell which payments it is for. */
  isUnderLump: boolean;
  /** Its provider has said that it waits for somebody, perhaps after the debit. Only a look-up ends it then. */
  isWaiting: boolean;
}

/** Call under the payers' locks. */
export async function applyEvidence(core: Core, tx: Tx, authorizationIds: string[]): Promise<Effects> {
  const effects: Effects = { paid: 0, accepted: 0, rejected: 0, returned: 0, bookedLate: 0 };
  for (let start = 0; start < authorizationIds.length; start += AT_ONCE) {
    const ids = authorizationIds.slice(start, start + AT_ONCE);
    const [entries, statuses, underLumps, notices] = await Promise.all([
      bookingsOf(tx, ids),
      statusesOf(tx, ids),
      openUnderLumps(tx, sql`id = any(${sql.param(ids)}::text[])`),
      noticesOf(tx, ids),
    ]);
    const waiting = new Set(
      notices.filter(({ kind }) => kind === 'needs_attention').map((one) => one.authorizationId),
    );
    const evidenceOf = ({ id }: Transfer): BankEvidence => ({
      entries: entries.get(id) ?? [],
      reading: readingOf(statuses.get(id) ?? []),
      isUnderLump: underLumps.has(id),
      isWaiting: waiting.has(id),
    });
    const read = async (some: string[]): Promise<Transfer[]> =>
      (await readAuthorizations(tx, some)).filter(isTransfer);

    const open = (await read(ids)).filter(({ status }) => status === 'processing');
    const outcomes = open.flatMap((record) => {
      const answer = outcomeOf(record, evidenceOf(record));
      return answer ? [{ record, answer }] : [];
    });
    await applyUnderLock(core, tx, outcomes);
    for (const { answer } of outcomes) effects[answer.state === 'settled' ? 'paid' : answer.state] += 1;

    const records = await read(ids);
    const inDoubt = records.filter(
      (record) => record.status === 'processing' && isInDoubt(evidenceOf(record)),
    );
    await flagAll(core, tx, inDoubt);

    // In rounds, because a payment may lack several adjustments, and each must see the record as the last one left it.
    const returned = new Set<string>();
    for (let behind = records; behind.length > 0;) {
      const recorded = await adjustmentsOf(
        tx,
        behind.map(({ id }) => id),
      );
      const earlier = groupBy(recorded, (one) => one.authorizationId);
      const changes = behind.flatMap((record) => {
        const adjustment = adjustmentOf(record, evidenceOf(record), earlier.get(record.id) ?? []);
        return adjustment ? [{ record, answer: { state: 'adjusted' as const, adjustment } }] : [];
      });
      if (changes.length === 0) break;
      // These take their invoices again. One by one, they would lock them out of order.
      const unpaid = changes.flatMap(({ record }) => (stands(record) ? [] : [record.terms]));
      if (unpaid.length > 1) await lock(tx, locksFor(unpaid));
      await applyUnderLock(core, tx, changes);
      for (const { record, answer } of changes) {
        if (answer.adjustment.kind === 'late_booking') effects.bookedLate += 1;
        else returned.add(record.id);
      }
      behind = await read(changes.map(({ record }) => record.id));
    }
    effects.returned += returned.size;
  }
  return effects;
}

/** Oldest first. */
async function bookingsOf(db: Db, ids: string[]): Promise<Map<string | null, EntryRow[]>> {
  const rows = await db
    .select()
    .from(bankEntries)
    .where(sql`authorization_id = any(${sql.param(ids)}::text[]) and movement is not null`)
    .orderBy(asc(bankEntries.movement));
  return groupBy(rows, (row) => row.authorizationId);
}

/** Any booking outweighs a rejection, and one that differs from the terms settles nothing. */
function outcomeOf(
  { terms, fileId, statement }: Transfer,
  { entries, reading, isUnderLump, isWaiting }: BankEvidence,
): PaymentState | undefined {
  if (isWaiting) return undefined;
  const details = {
    ...statement,
    providerReference: statement?.providerReference ?? (fileId ? messageIdOf(fileId) : endToEndId(terms)),
  };
  const booking = entries.find(({ match }) => match === 'paid');
  if (booking) return { state: 'settled', statement: { ...details, bookingDate: booking.day } };
  if (entries.some(({ isDebit }) => isDebit)) return undefined;
  if (reading.kind === 'settled') return { state: 'settled', statement: details };
  if (reading.kind === 'rejected' && entries.length === 0 && !isUnderLump)
    return { state: 'rejected', cause: reading.cause, statement: details };
  return reading.kind === 'accepted' && !statement ? { state: 'accepted', statement: details } : undefined;
}

/** Of a payment that is still open, so a rejection here is one that something outweighs. */
function isInDoubt({ entries, reading, isUnderLump }: BankEvidence): boolean {
  return (
    isUnderLump ||
    entries.some(({ match }) => match === 'differs') ||
    ['doubtful', 'rejected'].includes(reading.kind)
  );
}

function adjustmentOf(
  record: Transfer,
  { entries, reading }: BankEvidence,
  earlier: Adjustment[],
): NewAdjustment | undefined {
  const { minor: signed } = moneyOf(record.terms);
  const debits = entries.filter(({ isDebit }) => isDebit);
  const reference = `${FROM_STATEMENT}${earlier.length + 1}`;
  if (!wasPaid(record, earlier)) {
    const isPaid = debits.length > 0 || reading.kind === 'settled';
    return isPaid && record.finishedAt
      ? { kind: 'late_booking', amountMinor: signed, bookingDate: debits[0]?.day ?? null, reference }
      : undefined;
  }

  const change = nextChangeOf(
    record,
    entries,
    earlier.filter(({ kind }) => kind !== 'late_booking'),
  );
  if (!change) return undefined;
  const { minor, day: bookingDate } = change;
  return minor > 0n
    ? { kind: 'return', amountMinor: minor, bookingDate, reference }
    : { kind: 'reversed_return', amountMinor: -minor, bookingDate, reference };
}

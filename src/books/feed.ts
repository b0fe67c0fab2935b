// Turns each day of a bank's transaction list into a statement, which is imported like any other.

import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import { SYSTEM } from '../audit/events.ts';
import { pauseOf, providerDeadline, type Core } from '../authorizations/core.ts';
import { lock } from '../db/locks.ts';
import type { Entry, Detail, Piece, Statement } from '../iso20022/documents.ts';
import type { AccountPolicy, SourceAccount } from '../policy/policy.ts';
import type { BankTransaction } from '../providers/bank-services.ts';
import { findRail } from '../providers/choose.ts';
import type { Rail } from '../providers/contract.ts';
import { readTransactions } from '../providers/transaction-list.ts';
import { MINUTE_SECONDS } from '../values/clock.ts';
import { canonicalDigest } from '../values/digest.ts';
import { endToEndId, isId } from '../values/ids.ts';
import { printable } from '../values/printable.ts';
import { spanOfDay } from '../values/time-zone.ts';
import { allMissingDays, FETCHED, missingDaysOf } from './feed-days.ts';
import { applyImport, booksLock } from './import.ts';
import { NO_DETAIL } from './match.ts';
import { bankImports } from './tables.ts';
import { findImport } from './uploads.ts';

/** A day that fails again and again must not use up the rate limit that payments need. */
const BETWEEN_ATTEMPTS_SECONDS = 5 * MINUTE_SECONDS;
/** Well within the time for which a job may run. */
const MAX_PAUSE_SECONDS = 2 * MINUTE_SECONDS;
const MAX_PAUSES_FOR_A_CALL = 3;
const ENTRIES_AT_ONCE = 500;
const MAX_TEXT_LENGTH = 500;

export async function scheduleFetches(core: Core): Promise<void> {
  for (const accountId of new Set((await allMissingDays(core)).map((days) => days.accountId))) {
    const provider = core.policy.accounts.get(accountId)?.provider;
    await core.jobs.enqueue(core.db, 'fetch-transactions', accountId, BETWEEN_ATTEMPTS_SECONDS, provider);
  }
}

/**
 * Imports the oldest day that the books lack, and leaves a job for the next. If that day fails, the newest is
 * imported instead, so that one day which can't be read hides no later debit. Safe on two replicas at once.
 */
export async function fetchTransactions(core: Core, accountId: string): Promise<void> {
  const account = core.policy.accounts.get(accountId);
  const rail = account && findRail(core.providers, account.provider);
  const missing = account ? await missingDaysOf(core, account) : [];
  const [oldest, newestDay] = [missing[0], missing.at(-1)?.last];
  if (!rail || !account || !oldest || !newestDay) return;
  try {
    await importDay(core, rail, account, oldest.first);
  } catch (error) {
    if (oldest.hasBegun && newestDay !== oldest.first) await importDay(core, rail, account, newestDay);
    throw error;
  }
}

async function importDay(core: Core, rail: Rail, account: AccountPolicy, day: string): Promise<void> {
  const { source } = account;
  const accountId = source.id;
  const { statement, transactions } = await readDay(core, rail, source, day);

  const text = JSON.stringify(transactions, (_key, value: unknown) =>
    typeof value === 'bigint' ? String(value) : value,
  );
  const [now, digest] = [core.clock(), createHash('sha256').update(text).digest('hex')];
  const id = `import_${canonicalDigest([accountId, day]).toString('hex', 0, 16)}`;
  const head = { id, accountId, digest, signedBy: SYSTEM };
  const pieces: Piece[] = [{ kind: 'statement', statement }];
  for (let start = 0; start < transactions.length; start += ENTRIES_AT_ONCE) {
    const some = transactions.slice(start, start + ENTRIES_AT_ONCE);
    pieces.push({ kind: 'entries', entries: some.map((one) => entryOf(one, day)) });
  }

  await core.db.transaction(async (tx) => {
    await lock(tx, [booksLock(accountId)]);
    if (await findImport(tx, id)) return;
    const kept = { name: statement.id, gzip: gzipSync(text), total: transactions.length };
    await tx.insert(bankImports).values({ ...head, ...kept, uploadedAt: now, signedAt: now });
    await applyImport(core, tx, head, { pieces, isOwn: () => true });
    if ((await missingDaysOf({ ...core, db: tx }, account)).length > 0)
      await core.jobs.enqueue(tx, 'fetch-transactions', accountId, 0, rail.id);
  });
}

async function readDay(
  core: Core,
  rail: Rail,
  source: SourceAccount,
  day: string,
): Promise<{ statement: Statement; transactions: BankTransaction[] }> {
  const span = spanOfDay(day, source.time_zone);
  const { currency, transactions } = await readTransactions(span, (cursor) =>
    patiently(core, rail, (deadline) => rail.transactions?.(source, span, cursor, deadline)),
  );

  async function balanceAt(time: Date): Promise<Statement['opening']> {
    const money = await patiently(core, rail, (deadline) => rail.balance?.(source, time, deadline));
    return money && { ...money, day };
  }
  const statement: Statement = {
    // Like that message, it is the bank's last word on its day.
    message: 'camt.053',
    id: FETCHED + day,
    account: { number: source.id },
    sequence: undefined,
    period: { from: day, to: day },
    currency,
    opening: await balanceAt(span.start),
    closing: await balanceAt(span.end),
  };
  return { statement, transactions };
}

/** Waits out the provider's pauses. To start the day again at each would never get to the end of a long one. */
async function patiently<Result>(
  core: Core,
  { id }: Rail,
  call: (deadline: AbortSignal) => Promise<Result> | undefined,
): Promise<Result | undefined> {
  for (let pauses = 0; ; pauses++) {
    while (pauseOf(core, id) > 0) {
      if (core.changes.draining) throw new Error('The server is stopping');
      if (pauseOf(core, id) > MAX_PAUSE_SECONDS) throw new Error('The provider has asked for a long pause');
      await sleep(1000);
    }
    try {
      return await call(providerDeadline(core));
    } catch (error) {
      if (pauseOf(core, id) === 0 || pauses === MAX_PAUSES_FOR_A_CALL) throw error;
    }
  }
}

function entryOf(transaction: BankTransaction, day: string): Entry {
  const { id, isDebit, money, authorizationId, instructed, charges, counterparty, category } = transaction;
  const detail: Detail = {
    ...NO_DETAIL,
    money,
    instructed,
    charges,
    endToEndId:
      authorizationId && isId('auth', authorizationId) ? endToEndId({ id: authorizationId }) : undefined,
    counterparty: {
      name: counterparty?.name && printable(counterparty.name),
      account: counterparty?.account,
    },
    text: printable(transaction.text.slice(0, MAX_TEXT_LENGTH)),
    isReturn: transaction.isReturn ?? false,
    category,
  };
  return { day, isDebit, money, reference: id, batch: undefined, details: [detail] };
}

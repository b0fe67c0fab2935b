// What the bank said of a name and an account, and what it has yet to be asked.
import { and, desc, eq, inArray, isNotNull, isNull, lte, sql } from 'drizzle-orm';
import { insertAll, writeTogether } from '../db/bulk.ts';
import type { Db } from '../db/database.ts';
import { addSeconds, DAY_SECONDS, HOUR_SECONDS } from '../values/clock.ts';
import { exactAccount, type BankPayee, type Payee } from './payee.ts';
import { nameChecks } from './tables.ts';

export type NameResult = 'match' | 'close_match' | 'no_match' | 'not_checked';

export interface NameAnswer {
  result: NameResult;
  /** The name that the bank was asked about. */
  name: string;
  holder: string | undefined;
  bank: string;
  at: string;
}

export type NameStatus = NameAnswer | { result: 'waiting' } | { result: 'never_asked' };

/** Why the bank is to be asked. A draft counts for an hour after its preview, and while it is proposed. */
export type Occasion = { kind: 'listed' } | { kind: 'previewed' | 'proposed'; digest: string };

const FIRST_RETRY_SECONDS = 10;
const LAST_RETRY_SECONDS = 6 * HOUR_SECONDS;

export function isMismatch(status: NameStatus | undefined): status is NameAnswer {
  return status?.result === 'no_match' || status?.result === 'close_match';
}

/** Letter for letter, so that a changed payee has no answer. */
function keyOf(payee: Payee): string {
  return `${exactAccount(payee)}\n${payee.name}`;
}

/** One round trip. Gives the function that tells of each of these payees. */
export async function readNameStatuses(db: Db, payees: Payee[]): Promise<(payee: Payee) => NameStatus> {
  const rows = await db
    .select({ key: nameChecks.key, answer: nameChecks.answer })
    .from(nameChecks)
    .where(sql`key = any(${sql.param(payees.map(keyOf))}::text[])`);
  const byKey = new Map(rows.map(({ key, answer }) => [key, answer ?? ({ result: 'waiting' } as const)]));
  return (payee) => byKey.get(keyOf(payee)) ?? { result: 'never_asked' };
}

/** They are asked in this order, and before all that already wait. A preview renews an answer that is a day old. */
export async function addQuestions(
  db: Db,
  payees: BankPayee[],
  occasion: Occasion,
  now: Date,
): Promise<void> {
  const wanted =
    occasion.kind === 'listed'
      ? {}
      : { drafts: [occasion.digest], wantedUntil: addSeconds(now, HOUR_SECONDS) };
  const rows = [...new Map(payees.map((payee) => [keyOf(payee), payee]))]
    .map(([key, payee], place) => ({ key, payee, dueAt: new Date(now.getTime() - place), ...wanted }))
    // Two writers then lock their rows in the same order.
    .toSorted((a, b) => (a.key < b.key ? -1 : 1));
  // A new row's `due_at` is about now.
  const isStale =
    occasion.kind === 'previewed' &&
    `(name_checks.answer ->> 'at')::timestamptz < excluded.due_at - interval '${DAY_SECONDS} seconds'`;
  const askAgain = `on conflict (key) do update set
    payee = excluded.payee, due_at = excluded.due_at, tries = 0,
    drafts = array(select distinct unnest(name_checks.drafts || excluded.drafts)),
    wanted_until = case when name_checks.wanted_until is not null then excluded.wanted_until end
    where name_checks.due_at is not null or ${isStale}`;
  await writeTogether(db, [insertAll(nameChecks, rows, askAgain)]);
}

/** Takes the newest question that is due, or that about `only`. It comes due again unless it is answered. */
export async function takeQuestion(db: Db, now: Date, only?: Payee): Promise<BankPayee | undefined> {
  const next = db
    .select({ key: nameChecks.key })
    .from(nameChecks)
    .where(and(lte(nameChecks.dueAt, now), only && eq(nameChecks.key, keyOf(only))))
    .orderBy(desc(nameChecks.dueAt))
    .limit(1)
    .for('update', { skipLocked: true });
  const seconds = sql`least(${FIRST_RETRY_SECONDS} * power(3, least(tries, 10)), ${LAST_RETRY_SECONDS})`;
  const [taken] = await db
    .update(nameChecks)
    .set({
      tries: sql`tries + 1`,
      dueAt: sql`${now.toISOString()}::timestamptz + ${seconds} * interval '1 second'`,
    })
    .where(eq(nameChecks.key, sql`(${next})`))
    .returning({ payee: nameChecks.payee });
  return taken?.payee;
}

/** "Could not be checked" does not take back a mismatch. */
export async function saveAnswer(db: Db, payee: Payee, answer: NameAnswer): Promise<void> {
  const earlier = (await readNameStatuses(db, [payee]))(payee);
  await db
    .update(nameChecks)
    .set({ answer: answer.result === 'not_checked' && isMismatch(earlier) ? earlier : answer, dueAt: null })
    .where(eq(nameChecks.key, keyOf(payee)));
}

/** Drops the questions that only abandoned drafts had. An earlier answer stays. */
export async function dropAbandonedQuestions(db: Db, proposedDigests: string[], now: Date): Promise<void> {
  const abandoned = db
    .select({ key: nameChecks.key })
    .from(nameChecks)
    .where(
      and(
        isNotNull(nameChecks.dueAt),
        lte(nameChecks.wantedUntil, now),
        sql`not drafts && ${sql.param(proposedDigests)}::text[]`,
      ),
    )
    .for('update', { skipLocked: true });
  await db.delete(nameChecks).where(and(inArray(nameChecks.key, abandoned), isNull(nameChecks.answer)));
  await db
    .update(nameChecks)
    .set({ dueAt: null })
    .where(and(inArray(nameChecks.key, abandoned), isNotNull(nameChecks.answer)));
}

export async function hasQuestions(db: Db): Promise<boolean> {
  const rows = await db
    .select({ key: nameChecks.key })
    .from(nameChecks)
    .where(isNotNull(nameChecks.dueAt))
    .limit(1);
  return rows.length > 0;
}

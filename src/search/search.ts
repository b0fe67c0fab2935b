import {
  and,
  eq,
  gte,
  inArray,
  isNotNull,
  isNull,
  lt,
  lte,
  not,
  or,
  sql,
  type Column,
  type SQL,
} from 'drizzle-orm';
import {
  BOOKED_ON,
  BOOKING_DATE,
  INVOICE_TEXT,
  IS_NO_LINE,
  SEARCHED_TEXT,
} from '../authorizations/expressions.ts';
import { pastPayees, authorizations as records } from '../authorizations/tables.ts';
import type { Terms } from '../authorizations/terms.ts';
import type { Db } from '../db/database.ts';
import { nameKey } from '../payees/name-key.ts';
import { accountKey } from '../payees/payee.ts';
import { foldDigitsAndWidth } from '../values/digits.ts';
import type { Money } from '../values/money.ts';
import { Refusal } from '../values/refusal.ts';
import type { Day, Filter } from './filter.ts';
import { findNumber } from './numbers.ts';
import { principalsMatching } from './people.ts';
import { TIMES, type Search } from './page.ts';

const MAX_PAYEES_LISTED = 1000;

/**
 * Looks up what the filter names, once, so that each page or batch is then one query. With `own`, a person searches
 * their own records.
 */
export async function searchFor(
  db: Db,
  filter: Filter,
  agentIssuer: string | undefined,
  own?: SQL,
): Promise<Search> {
  const { search, status, kind, person, clientIds, payee, currency, amounts, least, most } = filter;
  const { accountIds, runId, date, firstDay, lastDay, externalId, providerReference } = filter;
  const time = TIMES[orderOf(filter)];
  const conditions = [
    own,
    status && (status === 'held' ? isNotNull(records.heldFor) : eq(records.status, status)),
    // No index holds pending records by status, but one holds all open ones.
    status === 'pending' && isNull(records.finishedAt),
    kind && isOfKind(kind),
    runId && eq(records.runId, runId),
    person && inArray(records.principalId, await principalsMatching(db, person, agentIssuer)),
    clientIds && indexed([inArray(records.clientId, clientIds)]),
    accountIds && inArray(records.sourceAccountId, accountIds),
    payee && indexed(await payeesLike(db, payee)),
    currency && indexed([eq(records.currency, currency)]),
    amounts && indexed(amounts.map(isAmount)),
    least && indexed([and(eq(records.currency, least.currency), gte(records.amountMinor, least.minor))]),
    most && indexed([and(eq(records.currency, most.currency), lte(records.amountMinor, most.minor))]),
    date === 'completed' && eq(records.status, 'completed'),
    firstDay && (date === 'due' ? gte(records.executeOn, firstDay.date) : gte(records[time], firstDay.start)),
    lastDay && (date === 'due' ? lte(records.executeOn, lastDay.date) : lt(records[time], lastDay.end)),
    providerReference && inArray(records.id, await idsWithReference(db, providerReference)),
  ];
  const narrowed = and(...conditions.map((condition) => condition || undefined));
  const ofInvoice = externalId
    ? await findNumber(db, INVOICE_TEXT, externalId, 'whole', narrowed)
    : undefined;
  const where = and(narrowed, ofInvoice?.matches);
  const hasIndexInOrder = own ?? person ?? accountIds ?? firstDay ?? lastDay;
  const isScattered = (by: unknown): boolean => Boolean(by) && !hasIndexInOrder;
  if (!search)
    return { time, where, isScattered: isScattered(payee ?? least ?? most), leftOut: ofInvoice?.leftOut };

  // 9.99 is a sum of money, and no part of INV-19990.
  const isDecimal = search.amounts.length > 0 && /[.,]\d\d?\b/.test(search.text);
  const inText = await findNumber(db, SEARCHED_TEXT, search.text, isDecimal ? 'whole' : 'part', where);
  // Any part of their own name or email would match all of a person's records.
  const ofPeople = own ? undefined : await ofPeopleLike(db, search.text, agentIssuer);
  const ofPayees = await payeesLike(db, search.text);
  const matches = and(where, or(inText.matches, ofPeople, await anythingElseLike(db, search, ofPayees)));
  return {
    time,
    where: matches,
    isScattered: isScattered(ofPayees.length),
    namesDay: search.day !== undefined,
    leftOut: ofInvoice?.leftOut ?? inText.leftOut,
  };
}

/** For a list: a run stands for its lines, so a line shows only where it matches and its run does not. */
export function withLinesFolded({ where, ...search }: Search): Search {
  // Inside, the table's name and its columns mean the run. As `not exists`, the planner might read every record first.
  const itsRunMatches = sql`(select true from (select run_id as wanted) line, ${records} where id = wanted and ${where})`;
  return { ...search, where: where ? and(where, or(IS_NO_LINE, isNull(itsRunMatches))) : IS_NO_LINE };
}

/** Only transfers have a currency, and every run has an account. Indexes hold those two, and not the kind. */
function isOfKind(kind: Terms['kind']): SQL | undefined {
  if (kind === 'transfer') return isNotNull(records.currency);
  const isRun = sql`${records.isRun} and ${isNotNull(records.sourceAccountId)}`;
  return and(indexed([isNull(records.currency)]), kind === 'run' ? isRun : not(records.isRun));
}

/** The time that orders the records. Thousands can share a due day, so those go by their request. */
export function orderOf({ date }: Filter): keyof typeof TIMES {
  return date === 'due' ? 'requested' : date;
}

async function ofPeopleLike(db: Db, text: string, agentIssuer: string | undefined): Promise<SQL> {
  const principalIds = await principalsMatching(db, text, agentIssuer).catch((error: unknown) => {
    // A word that half the company's emails hold was not meant as a person.
    if (error instanceof Refusal) return [];
    throw error;
  });
  return inArray(records.principalId, principalIds);
}

async function anythingElseLike(
  db: Db,
  { text, amounts, day }: NonNullable<Filter['search']>,
  ofPayees: SQL[],
): Promise<SQL | undefined> {
  return or(
    inArray(records.id, await idsWithReference(db, text)),
    await isRunLabelled(db, text),
    day && (await isOfDay(db, day)),
    indexed([...ofPayees, ...amounts.map(isAmount)]),
  );
}

/** No index holds labels, but runs are few. */
async function isRunLabelled(db: Db, text: string): Promise<SQL | undefined> {
  const runs = await db
    .select({ id: records.id })
    .from(records)
    .where(and(isOfKind('run'), sql`strpos(lower(terms ->> 'label'), lower(${text})) > 0`));
  return runs.length > 0
    ? sql`${records.id} = any(${sql.param(runs.map(({ id }) => id))}::text[])`
    : undefined;
}

/** Requested, due, ended or booked on it. */
async function isOfDay(db: Db, { date, start, end }: Day): Promise<SQL | undefined> {
  const isWithin = (time: Column): SQL | undefined => and(gte(time, start), lt(time, end));
  const isBooked = and(isNotNull(records.statement), eq(BOOKING_DATE, date), eq(BOOKED_ON, date));
  const others = await idsBookedOnlyByStatement(db, date);
  return or(
    isWithin(records.createdAt),
    eq(records.executeOn, date),
    isWithin(records.finishedAt),
    isBooked,
    others.length > 0 ? sql`${records.id} = any(${sql.param(others)}::text[])` : undefined,
  );
}

/** Those that a bank statement books on this day, though the record itself has another day or none. */
async function idsBookedOnlyByStatement(db: Db, date: string): Promise<string[]> {
  const rows = await db.select({ id: records.id }).from(records).where(sql`id = any(array(
        select authorization_id from bank_entries
        where account_id = any(array(select distinct account_id from bank_statements))
          and day = ${date} and is_debit and movement is not null and authorization_id is not null))
      and (status <> 'completed' or ${BOOKING_DATE} is distinct from ${date} and ${BOOKED_ON} = ${date})`);
  return rows.map(({ id }) => id);
}

/**
 * These columns are indexed only once a record is final, which keeps requests cheap. Spelling out both
 * cases lets the planner use those indexes, and read the few open records through theirs.
 */
function indexed(anyOf: (SQL | undefined)[]): SQL | undefined {
  return or(
    and(isNull(records.finishedAt), or(...anyOf) ?? sql`false`),
    ...anyOf.map((condition) => and(isNotNull(records.finishedAt), condition)),
  );
}

/** By the start of the name, or the whole account. A leading `*` looks inside both. Any one of these makes a match. */
async function payeesLike(db: Db, text: string): Promise<SQL[]> {
  const escaped = (part: string): string => part.replaceAll(/[\\%_]/g, '\\$&');
  const name = escaped(nameKey(text));
  const account = foldDigitsAndWidth(text)
    .toUpperCase()
    .replaceAll(/^IBAN\b|[\s\p{P}]/gu, '');
  if (text.startsWith('*') && account) {
    const inside = `%${escaped(account)}%`;
    const inKey = sql`upper(translate(substr(payee_account, strpos(payee_account, ':')), ':_-', '')) like ${inside}`;
    return [
      ...(await listed(db, 'payee_name_key', () => sql`payee_name_key like ${`%${name}%`}`)),
      ...(await listed(db, 'payee_account', (iban) => sql`(${iban} like ${inside} or ${inKey})`)),
    ];
  }
  // Fourteen digits are a UK sort code and account number.
  const payee = /^\d{14}$/.test(account)
    ? { account: { country: 'GB', bank_code: account.slice(0, 6), number: account.slice(6) } }
    : { iban: account };
  const isAccount = 'account' in payee || /^[A-Z]{2}\d\d\w{11}/.test(account);
  return [
    ...(await listed(db, 'payee_name_key', () => sql`payee_name_key like ${`${name}%`}`)),
    ...(isAccount ? [eq(records.payeeAccount, accountKey({ name, ...payee }))] : []),
  ];
}

/**
 * Turns a pattern into the list of the names or accounts that match it. An index serves that, and the planner knows
 * how common each is. Where very many match, the newest records soon fill a page, and the pattern stays.
 */
async function listed(
  db: Db,
  column: 'payee_name_key' | 'payee_account',
  matches: (iban: SQL) => SQL,
): Promise<SQL[]> {
  const [key, inRecord] = [sql.raw(column), matches(sql`terms #>> '{payee,iban}'`)];
  const found = await db.select({ key: sql<string>`${key}` }).from(sql`(
    select ${key} from ${pastPayees} where ${matches(sql`iban`)}
    union select ${key} from ${records} where finished_at is null and ${inRecord}
    limit ${MAX_PAYEES_LISTED + 1}) as found`);
  if (found.length > MAX_PAYEES_LISTED) return [inRecord];
  return found.length > 0 ? [sql`${key} = any(${sql.param(found.map((one) => one.key))}::text[])`] : [];
}

function isAmount({ minor, currency }: Money): SQL | undefined {
  return and(eq(records.amountMinor, minor), eq(records.currency, currency));
}

/** By the provider's reference, or by our id: bare, inside a link, or as the end-to-end id. */
async function idsWithReference(db: Db, text: string): Promise<string[]> {
  // A query of its own: with no statistics for this expression, an ordered one would read every record.
  const rows = await db
    .select({ id: records.id })
    .from(records)
    .where(and(isNotNull(records.statement), sql`lower(statement ->> 'providerReference') = lower(${text})`));
  const digits = /(?<![0-9a-f])[0-9a-f]{32}(?![0-9a-f])/.exec(
    // Statements print a long id in groups.
    text.toLowerCase().replace(/^[0-9a-f -]+$/, (id) => id.replaceAll(/[ -]/g, '')),
  );
  return [...rows.map(({ id }) => id), ...(digits ? [`auth_${digits[0]}`] : [])];
}

import { sql, type SQL } from 'drizzle-orm';
import { readAuthorizations } from '../authorizations/store.ts';
import { OPEN_UNTIL, STANDS, IS_UNNUMBERED } from '../authorizations/expressions.ts';
import type { Authorization } from '../authorizations/tables.ts';
import type { Transfer } from '../authorizations/terms.ts';
import { selectForEach } from '../db/bulk.ts';
import type { Db } from '../db/database.ts';
import { shared } from '../db/locks.ts';
import { identitiesOf } from '../identity/links.ts';
import type { Listing } from '../payees/directory.ts';
import { accountKey } from '../payees/payee.ts';
import type { Policy } from '../policy/policy.ts';
import { addSeconds } from '../values/clock.ts';
import type { Columns } from './columns.ts';
import { DUPLICATE_WINDOW_SECONDS, relate, type Payable, type Related, type Compared } from './duplicates.ts';
import { invoiceKeyOf, searchDigitsOf } from '../values/invoice-number.ts';

/** For a number or an amount that many payments share, such as a customer number. An invoice key has no limit. */
export const MAX_OF_A_KIND = 20;
const NEWEST = sql.raw(String(MAX_OF_A_KIND));

/** Held unshared, it stands for every invoice and amount. */
export const ALL_INVOICES = 'invoices';
/** PostgreSQL has room for some thousands of locks in all. */
const MAX_NAMED_LOCKS = 100;

/** Whose records count: some principals', or the whole company's. */
export type Owners = readonly string[] | 'company';

/** Those who pay from a company's accounts are colleagues, whatever the policy says of other people. */
export function isShared({ sharedChecks }: Pick<Policy, 'sharedChecks'>, terms: object): boolean {
  return sharedChecks || 'from_account' in terms;
}

export async function ownersFor(
  db: Db,
  policy: Policy,
  { principalId, terms }: Authorization,
): Promise<Owners> {
  return isShared(policy, terms) ? 'company' : identitiesOf(db, principalId);
}

/** In the order of taking. */
export function locksFor(transfers: Payable[]): string[] {
  const names = contestedBy(transfers);
  return names.length > MAX_NAMED_LOCKS ? [ALL_INVOICES] : [shared(ALL_INVOICES), ...names];
}

/** Any two transfers that can be duplicates have one of these names in common, whoever asks for them. */
export function contestedBy(transfers: Payable[]): string[] {
  const invoices = transfers
    .flatMap(({ external_id }) => invoiceKeyOf(external_id) ?? [])
    .map((key) => `invoice ${key}`);
  const amounts = transfers.map(
    ({ payee, amount, currency }) => `amount ${accountKey(payee)} ${amount} ${currency}`,
  );
  return [...invoices.toSorted(), ...amounts.toSorted()];
}

export function searchKeysOf(transfer: Compared): string[] {
  const { payee, amount, currency, accounts = [accountKey(payee)] } = transfer;
  return searchDigitsOf(transfer).flatMap((digits) =>
    accounts.map((account) => `${account} ${amount} ${currency} ${digits}`),
  );
}

export interface Search {
  transfer: Required<Pick<Compared, 'accounts'>> & Payable;
  columns: Columns;
  /** Whose records count for the invoice, and whose for an equal amount. */
  owners: { ofInvoice: Owners; ofAmount: Owners };
  /** For a new request with an invoice number, which no equal amount with another number can stop. */
  skipsNumberedAmounts: boolean;
  /** For a stored transfer, which would find itself. */
  ownId?: string;
}

const INPUT = {
  invoice_key: 'text',
  accounts: 'text[]',
  name_key: 'text',
  amount: 'bigint',
  currency: 'text',
  search_keys: 'text[]',
  repeat_of: 'text',
  invoice_owners: 'text[]',
  amount_owners: 'text[]',
  source_account: 'text',
  execute_on: 'date',
  skips_numbered: 'boolean',
};

// Asked twice, so that a year of scheduled rent can't crowd out the one that is due on the same day.
const sameAmount = (condition: SQL): SQL => sql`(
  select found.id from unnest(input.accounts) as account, lateral (
    select id from authorizations
    where payee_account = account and amount_minor = input.amount and currency = input.currency
      and ${OPEN_UNTIL} > ${sql.placeholder('since')} and ${STANDS}
      and (input.amount_owners is null or principal_id = any(input.amount_owners) or source_account_id = input.source_account)
      and ${condition}
    order by ${OPEN_UNTIL} desc limit ${NEWEST}) as found)`;
const SAME_AMOUNTS = [sql`not input.skips_numbered`, sql`input.skips_numbered and ${IS_UNNUMBERED}`].flatMap(
  (which) => [
    sameAmount(which),
    sameAmount(
      sql`${which} and input.execute_on is not null and coalesce(abs(execute_on - input.execute_on), 0) <= 1`,
    ),
  ],
);
// A number's record is fetched in a subquery, since a join may be planned from the records while the table is young.
const CANDIDATE_IDS = sql<string[]>`array(
  select authorization_id from invoice_claims
  where invoice_key = input.invoice_key and (payee_account = any(input.accounts) or payee_name_key = input.name_key)
    and (input.invoice_owners is null or principal_id = any(input.invoice_owners))
  union all
  select found.id from unnest(input.search_keys) as wanted, lateral (
    select authorization_id as id from invoice_numbers number
    where search_key = wanted and (
      select ${STANDS} and (input.invoice_owners is null or principal_id = any(input.invoice_owners))
      from authorizations where id = number.authorization_id)
    order by number.created_at desc limit ${NEWEST}) as found
  union all ${sql.join(SAME_AMOUNTS, sql` union all `)}
  union all
  select id from authorizations
  where input.repeat_of is not null and (id = input.repeat_of or repeat_of = input.repeat_of))`;

/**
 * For each search, the records that the duplicate rule has to see. This decides nothing. It looks in a
 * few indexes, each for a handful of rows, however long the history is.
 */
export async function findCandidates(db: Db, searches: Search[], at: Date): Promise<Authorization[][]> {
  const inputs = searches.map(({ transfer, columns, owners, skipsNumberedAmounts }) => ({
    invoice_key: invoiceKeyOf(transfer.external_id),
    accounts: transfer.accounts,
    name_key: columns.payeeNameKey,
    amount: columns.amountMinor,
    currency: transfer.currency,
    search_keys: searchKeysOf(transfer),
    repeat_of: transfer.repeat_of,
    invoice_owners: owners.ofInvoice === 'company' ? null : owners.ofInvoice,
    amount_owners: owners.ofAmount === 'company' ? null : owners.ofAmount,
    source_account: columns.sourceAccountId,
    execute_on: columns.executeOn,
    skips_numbered: skipsNumberedAmounts,
  }));
  const since = addSeconds(at, -DUPLICATE_WINDOW_SECONDS).toISOString();
  const found = (await selectForEach(db, INPUT, inputs, CANDIDATE_IDS, { since })).map((own, place) =>
    own.filter((id) => id !== searches[place]?.ownId),
  );
  const records = new Map(
    (await readAuthorizations(db, [...new Set(found.flat())])).map((one) => [one.id, one]),
  );
  return found.map((own) => [...new Set(own)].flatMap((id) => records.get(id) ?? []));
}

/** The other records that each of these stored transfers is like, as things stand now. They were requested at `at`. */
export async function findRelated(
  db: Db,
  searches: Omit<Search, 'skipsNumberedAmounts'>[],
  at: Date,
): Promise<Related[][]> {
  const found = await findCandidates(
    db,
    searches.map((search) => ({ ...search, skipsNumberedAmounts: false })),
    at,
  );
  return searches.map(({ transfer }, place) => relate(transfer, found[place] ?? [], at));
}

export function searchOf(
  record: Transfer,
  { accounts }: Listing,
  owners: Search['owners'],
): Omit<Search, 'skipsNumberedAmounts'> {
  return { transfer: { ...record.terms, accounts }, columns: record, owners, ownId: record.id };
}

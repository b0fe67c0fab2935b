import { sql, type SQL } from 'drizzle-orm';
import { readAuthorizations } from '../authorizations/store.ts';
import { OPEN_OR_COMPLETED, OPEN_UNTIL, STAYS_PAID, STILL_OPEN } from '../authorizations/tables.ts';
import { moneyOf, type Transfer } from '../authorizations/terms.ts';
import type { Db } from '../db/database.ts';
import { readTogether } from '../db/together.ts';
import { readIdentities } from '../identity/links.ts';
import { accountKey, nameKey } from '../payees/payee.ts';
import type { Policy } from '../policy/policy.ts';
import { addSeconds } from '../values/clock.ts';
import { DUPLICATE_WINDOW_SECONDS, relate, type Payable, type Related } from './duplicates.ts';
import { invoiceKeyOf, searchDigitsOf } from '../values/invoice-number.ts';

/** For a number or an amount that many payments share, such as a customer number. An invoice key has no limit. */
const NEWEST = sql.raw('20');

const STANDS = sql`(finished_at is null or ${STAYS_PAID})`;

/** Whose records count: some principals', or the whole company's. */
export type Owners = readonly string[] | 'company';

export function ownedBy(owners: Owners): SQL {
  return owners === 'company' ? sql`true` : sql`principal_id = any(${sql.param(owners)}::text[])`;
}

export async function ownersFor(db: Db, policy: Policy, principalId: string): Promise<Owners> {
  return policy.sharedChecks ? 'company' : readIdentities(db, principalId);
}

/** Any two transfers that can be duplicates share one of these locks, whoever asks for them. */
export function locksFor({ payee, amount, currency, external_id }: Payable): string[] {
  const invoiceKey = invoiceKeyOf(external_id);
  return [
    ...(invoiceKey ? [`invoice ${invoiceKey}`] : []),
    `amount ${accountKey(payee)} ${amount} ${currency}`,
  ];
}

export function searchKeysOf(transfer: Payable): string[] {
  const { payee, amount, currency } = transfer;
  return searchDigitsOf(transfer).map((digits) => `${accountKey(payee)} ${amount} ${currency} ${digits}`);
}

/**
 * The ids of the records that the duplicate rule has to see. This decides nothing: it looks in three indexes,
 * each for a handful of rows, however long the history is.
 */
export function candidateIds(
  transfer: Payable,
  owners: { ofInvoice: Owners; ofAmount: Owners },
  at: Date,
): SQL<string[]> {
  const { payee, currency, repeat_of: repeatOf } = transfer;
  const account = accountKey(payee);
  const since = addSeconds(at, -DUPLICATE_WINDOW_SECONDS).toISOString();
  const repeats = sql`union all
    select id from authorizations where (id = ${repeatOf} or repeat_of = ${repeatOf}) and ${OPEN_OR_COMPLETED}`;

  return sql`array(
    select authorization_id from invoice_claims
    where invoice_key = ${invoiceKeyOf(transfer.external_id)}
      and (payee_account = ${account} or payee_name_key = ${nameKey(payee.name)}) and ${ownedBy(owners.ofInvoice)}
    union all
    select found.id from unnest(${sql.param(searchKeysOf(transfer))}::text[]) as wanted, lateral (
      select id from invoice_numbers number join authorizations on id = number.authorization_id
      where search_key = wanted and ${STANDS} and ${ownedBy(owners.ofInvoice)}
      order by number.created_at desc limit ${NEWEST}) as found
    union all (
      select id from authorizations
      where payee_account = ${account} and amount_minor = ${String(moneyOf(transfer).minor)} and currency = ${currency}
        and ${OPEN_UNTIL} > ${since} and ${STANDS} and ${ownedBy(owners.ofAmount)}
      order by external_key is not null, created_at desc limit ${NEWEST})
    ${repeatOf ? repeats : sql``})`;
}

/** A card link can only repeat one of its principal's open records. */
export function openIdsOf(principalId: string): SQL<string[]> {
  return sql`array(select id from authorizations where principal_id = ${principalId} and ${STILL_OPEN})`;
}

/** The other records that a stored transfer is like, as things stand now. */
export async function findRelated(db: Db, owners: Owners, record: Transfer): Promise<Related[]> {
  const { id, terms, createdAt } = record;
  const { ids } = await readTogether(db, {
    ids: candidateIds(terms, { ofInvoice: owners, ofAmount: owners }, createdAt),
  });
  const others = await readAuthorizations(
    db,
    ids.filter((other) => other !== id),
  );
  return relate(terms, others, createdAt);
}

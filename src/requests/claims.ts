import { eq } from 'drizzle-orm';
import type { Transfer } from '../authorizations/terms.ts';
import { insertAll, type Write } from '../db/bulk.ts';
import type { Tx } from '../db/database.ts';
import { lock } from '../db/locks.ts';
import { identitiesOf } from '../identity/links.ts';
import { lookUpPayee, type Listing } from '../payees/directory.ts';
import { nameKey } from '../payees/name-key.ts';
import { accountKey } from '../payees/payee.ts';
import type { Policy } from '../policy/policy.ts';
import { invoiceKeyOf } from '../values/invoice-number.ts';
import { budgetClaimsOf } from './budgets.ts';
import { findRelated, isShared, locksFor, searchKeysOf, searchOf } from './candidates.ts';
import { doubledBy, type Related } from './duplicates.ts';
import { budgetClaims, invoiceClaims, invoiceNumbers } from './tables.ts';

type Stored = Pick<Transfer, 'id' | 'principalId' | 'terms' | 'createdAt'>;
type Rules = Pick<Policy, 'sharedChecks'>;

/** What new transfers write, so that later requests find them. The claims' unique index backs the rule up. */
export function claimsOfNew(policy: Rules, records: Transfer[]): (Write | undefined)[] {
  return [
    insertAll(
      invoiceClaims,
      records.flatMap((record) => claimRows(policy, record)),
    ),
    insertAll(invoiceNumbers, records.flatMap(numberRows)),
    insertAll(budgetClaims, records.flatMap(budgetClaimsOf)),
  ];
}

/** For transfers that exist already. One whose invoice is taken still gets a claim, which is not the unique one. */
export async function claimExisting(tx: Tx, policy: Rules, records: Stored[]): Promise<void> {
  const claims = records.flatMap((record) => claimRows(policy, record));
  if (claims.length === 0) return;
  const stored = await tx
    .insert(invoiceClaims)
    .values(claims)
    .onConflictDoNothing()
    .returning({ id: invoiceClaims.authorizationId });
  const won = new Set(stored.map(({ id }) => id));
  const lost = claims.filter(({ authorizationId }) => !won.has(authorizationId));
  if (lost.length === 0) return;
  await tx
    .insert(invoiceClaims)
    .values(lost.map((claim) => ({ ...claim, uniqueWithin: null })))
    .onConflictDoNothing();
}

export async function freeInvoice(tx: Tx, { id }: Stored): Promise<void> {
  await tx.delete(invoiceClaims).where(eq(invoiceClaims.authorizationId, id));
}

/** The records that may be other payments of each transfer's invoice. Hold `locksFor` them, and it stays true. */
export function findSameInvoice(
  tx: Tx,
  policy: Rules,
  subjects: { record: Transfer; identities: string[]; listing: Listing }[],
): Promise<Related[][]> {
  // An equal amount alone stops nothing now, so none is looked for.
  const searches = subjects.map(({ record, identities, listing }) => ({
    ...searchOf(record, listing, {
      ofInvoice: isShared(policy, record.terms) ? 'company' : identities,
      ofAmount: [],
    }),
    columns: { ...record, sourceAccountId: null },
  }));
  return findRelated(tx, searches, subjects[0]?.record.createdAt ?? new Date(0));
}

/** The other payments of this transfer's invoice. It locks the invoice, so the answer holds until the commit. */
export async function findDoubles(tx: Tx, policy: Policy, record: Transfer): Promise<Transfer[]> {
  const [, identities, listing] = await Promise.all([
    lock(tx, locksFor([record.terms])),
    identitiesOf(tx, record.principalId),
    lookUpPayee(tx, policy.payees, record.terms.payee),
  ]);
  const [related = []] = await findSameInvoice(tx, policy, [{ record, identities, listing }]);
  return doubledBy(record, related);
}

export function numberRows({ id, terms, createdAt }: Stored): (typeof invoiceNumbers.$inferInsert)[] {
  return searchKeysOf(terms).map((searchKey) => ({ searchKey, createdAt, authorizationId: id }));
}

/** One, or none for a transfer with no invoice number that is no repeat. */
function claimRows(policy: Rules, { id, principalId, terms }: Stored): (typeof invoiceClaims.$inferInsert)[] {
  const invoiceKey = invoiceKeyOf(terms.external_id);
  if (invoiceKey === null && terms.repeat_of === null) return [];
  return [
    {
      authorizationId: id,
      principalId,
      invoiceKey: invoiceKey ?? '',
      payeeAccount: accountKey(terms.payee),
      payeeNameKey: nameKey(terms.payee.name),
      instalment: terms.instalment ?? 1,
      repeatOf: terms.repeat_of ?? '',
      uniqueWithin: isShared(policy, terms) ? 'company' : principalId,
    },
  ];
}

import { sql, type SQL } from 'drizzle-orm';
import type { Core } from '../authorizations/core.ts';
import { cardFunding } from '../authorizations/funding.ts';
import { mandatesOf } from '../authorizations/mandate.ts';
import { lostASignature } from '../authorizations/signatures.ts';
import type { Transfer } from '../authorizations/terms.ts';
import { selectForEach } from '../db/bulk.ts';
import type { Tx } from '../db/database.ts';
import { lock, shared } from '../db/locks.ts';
import { LINKED_IDENTITIES } from '../identity/links.ts';
import { lookUpPayees, type Listing } from '../payees/directory.ts';
import { FREEZES_LOCK, covers } from '../policy/freezes.ts';
import type { Funding, Mandate } from '../providers/contract.ts';
import { BUDGETS_LOCK, loadBudgets } from '../requests/budgets.ts';
import { locksFor } from '../requests/candidates.ts';
import { findSameInvoice } from '../requests/claims.ts';
import type { Related } from '../requests/duplicates.ts';
import { loadRecent } from '../requests/usage.ts';
import { isLate, roomIn, spenderOf, type TakeRoom } from './room.ts';
import { loadVoidedAtBank } from './voided-files.ts';

/** All that one payment's release is judged by. The locks keep it true until the commit. */
export interface ReleaseFacts {
  record: Transfer;
  identities: string[];
  isFrozen: boolean;
  hasLostASignature: boolean;
  listing: Listing;
  /** Records that may be for the same invoice. */
  related: Related[];
  /** The linked card that the terms name, if it can still be charged. */
  fromCard: Funding | undefined;
  // These are for a company payment.
  isSignedByPayer: boolean;
  /** Their passkey may have been in other hands. If it was, the recovery stops the payment for good. */
  isApproverFrozen: boolean;
  isOnStatement: boolean;
  isInVoidedFile: boolean;
  mandate: Mandate | undefined;
}

type Row = [
  identities: string[],
  frozen: boolean,
  lostASignature: boolean,
  byPayer: boolean,
  approverFrozen: boolean,
  onStatement: boolean,
];

const INPUT = { id: 'text', record: 'text', client: 'text', account: 'text' };

// Through the events' index for each record, however many events the planner takes there to be.
const actorsOf = (type: string): SQL =>
  sql`array(select actor ->> 'principalId' from audit_events where authorization_id = input.record and type = '${sql.raw(type)}')`;
const STANDING = sql<Row>`json_build_array(
  ${LINKED_IDENTITIES},
  (select true from freezes where ${covers({ principalId: sql`input.id`, clientId: sql`input.client` })} limit 1) is not null,
  ${lostASignature(sql`input.record`)},
  (select true from account_payers
    where principal_id = any(${actorsOf('signed')}) and account_id = input.account and removed_at is null limit 1) is not null,
  (select true from freezes where principal_id = any(${actorsOf('approved')}) and client_id is null limit 1) is not null,
  (select true from bank_entries where authorization_id = input.record and is_debit limit 1) is not null)`;

/** Call under their principals' locks. A few round trips, however many payments. */
export async function loadReleaseFacts(core: Core, tx: Tx, records: Transfer[]): Promise<ReleaseFacts[]> {
  const { policy, clock } = core;
  const inputs = records.map(({ id, principalId, clientId, sourceAccountId }) => ({
    id: principalId,
    record: id,
    client: clientId,
    account: sourceAccountId,
  }));
  const terms = records.map((record) => record.terms);
  const [, standings, listingOf, mandates, isVoidedAtBank, cards] = await Promise.all([
    lock(tx, [shared(FREEZES_LOCK), ...locksFor(terms)]),
    selectForEach(tx, INPUT, inputs, STANDING),
    lookUpPayees(
      tx,
      policy.payees,
      terms.map(({ payee }) => payee),
    ),
    mandatesOf(
      tx,
      records.filter(({ sourceAccountId }) => sourceAccountId),
    ),
    records.some(({ sourceAccountId }) => sourceAccountId) ? loadVoidedAtBank(tx, clock()) : undefined,
    Promise.all(records.map((record) => cardFunding(core, tx, record))),
  ]);
  const facts = records.map((record, place) => {
    const standing = standings[place];
    if (!standing) throw new Error('Each input gives a row');
    const [identities, isFrozen, hasLostASignature, isSignedByPayer, isApproverFrozen, isOnStatement] =
      standing;
    const [listing, mandate] = [listingOf(record.terms.payee), mandates.get(record.id)];
    return {
      record,
      identities,
      isFrozen,
      hasLostASignature,
      listing,
      fromCard: cards[place],
      isSignedByPayer,
      isApproverFrozen,
      isOnStatement,
      isInVoidedFile: isVoidedAtBank?.(record) ?? false,
      mandate,
    };
  });
  const related = await findSameInvoice(tx, policy, facts);
  return facts.map((one, place) => ({ ...one, related: related[place] ?? [] }));
}

/** Against what was released, so that a budget lowered since holds back only what passes it. */
export async function loadRoom({ policy, clock }: Core, tx: Tx, payments: ReleaseFacts[]): Promise<TakeRoom> {
  const fromAccounts = payments.filter(({ record }) => record.sourceAccountId);
  if (fromAccounts.length === 0) return () => false;
  const [, budgets] = await Promise.all([
    lock(tx, [BUDGETS_LOCK]),
    loadBudgets(
      tx,
      fromAccounts.map((one) => spenderOf(one, clock())),
      'released',
    ),
  ]);

  // Midnight may have passed in the wait for the lock, and the payments will count on the new day.
  const now = clock();
  const late = fromAccounts.filter(({ record }) => isLate(record, now)).map((one) => spenderOf(one, now));
  return roomIn(policy, budgets, late.length > 0 ? await loadRecent(tx, policy, late, now) : undefined, now);
}

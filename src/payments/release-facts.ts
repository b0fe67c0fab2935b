import { sql, type SQL } from 'drizzle-orm';
import type { Core } from '../authorizations/core.ts';
import { mandatesOf } from '../authorizations/mandate.ts';
import { lostASignature } from '../authorizations/signatures.ts';
import type { Transfer } from '../authorizations/terms.ts';
import { selectForEach } from '../db/bulk.ts';
import type { Tx } from '../db/database.ts';
import { lock, shared } from '../db/locks.ts';
import { LINKED_IDENTITIES } from '../identity/links.ts';
import { lookUpPayees, type Listing } from '../payees/directory.ts';
import { FREEZES_LOCK, covers } from '../policy/freezes.ts';
import type { Mandate } from '../providers/contract.ts';
import { locksFor } from '../requests/candidates.ts';
import { findSameInvoice } from '../requests/claims.ts';
import type { Related } from '../requests/duplicates.ts';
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
export async function loadReleaseFacts(
  { policy, clock }: Core,
  tx: Tx,
  records: Transfer[],
): Promise<ReleaseFacts[]> {
  const inputs = records.map(({ id, principalId, clientId, sourceAccountId }) => ({
    id: principalId,
    record: id,
    client: clientId,
    account: sourceAccountId,
  }));
  const terms = records.map((record) => record.terms);
  const [, standings, listingOf, mandates, isVoidedAtBank] = await Promise.all([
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

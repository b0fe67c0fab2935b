import { and, eq, inArray, lte, ne, sql } from 'drizzle-orm';
import type { Core } from '../authorizations/core.ts';
import { linesOf } from '../authorizations/runs.ts';
import { OPEN_UNTIL, STAYS_PAID } from '../authorizations/expressions.ts';
import { authorizations as records, type Authorization } from '../authorizations/tables.ts';
import { moneyOf, isTransfer, type Transfer, type TransferTerms } from '../authorizations/terms.ts';
import type { Db } from '../db/database.ts';
import { identitiesOf } from '../identity/links.ts';
import { lookUpPayee, lookUpPayees, type Listing } from '../payees/directory.ts';
import { accountKey } from '../payees/payee.ts';
import { needsApprovalAsUnlisted } from '../policy/directory.ts';
import { needsSecondApproval } from '../policy/limits.ts';
import type { Policy } from '../policy/policy.ts';
import { addSeconds, DAY_SECONDS } from '../values/clock.ts';
import { counted } from '../values/counted.ts';
import { groupBy } from '../values/groups.ts';
import { displayMoney, type Money } from '../values/money.ts';
import { displayTotals } from '../values/totals.ts';

/**
 * Why a transfer needs a second approval, for its payer and its approvers alike. It holds only the payer's own
 * amounts and nothing that an agent wrote, so it can be mailed. The terms keep the decision, but not its reason.
 */
export async function whyApprovalIsNeeded(
  { db, policy }: Pick<Core, 'db' | 'policy'>,
  record: Authorization,
): Promise<string> {
  if (!isTransfer(record)) return whyRunNeedsApproval({ db, policy }, await linesOf(db, record.id, 'open'));
  const money = moneyOf(record.terms);
  const minor = policy.currencies.get(money.currency)?.secondApprovalAbove;
  const threshold = displayMoney({ ...money, minor: minor ?? 0n });
  if (needsSecondApproval(policy, money, { payeeLast24Hours: [] }))
    return `The amount is above the approval threshold of ${threshold}.`;

  const { payee, from_account: from } = record.terms;
  if (from && causeOfApproval(policy, record, await lookUpPayee(db, policy.payees, payee)) === 'unlisted')
    return 'The payee is not in the directory, and this account pays such payees only with a second approval.';
  // Without the sum, which may hold colleagues' amounts.
  if (from)
    return `With the company’s other payments to this payee that are open, scheduled or made in the last 24 hours, the total was above the approval threshold, though this amount alone is not.`;

  const payeeLast24Hours = await countedWith(db, record);
  if (!needsSecondApproval(policy, money, { payeeLast24Hours }))
    return 'The policy called for a second approval when this payment was requested.';
  const isMixed = payeeLast24Hours.some(({ currency }) => currency !== money.currency);
  const measure = isMixed
    ? 'Each currency counts as a share of its own threshold'
    : `The threshold is ${threshold}`;
  return (
    'The day’s total to this payee is above the approval threshold, though this amount alone is not. With open ' +
    `requests and the payments of the last 24 hours, it comes to ${displayTotals([money, ...payeeLast24Hours])}. ${measure}.`
  );
}

export type ApprovalCause = 'amount' | 'unlisted' | 'total';

/** For a company payment that needs approval. */
export function causeOfApproval(
  policy: Policy,
  { terms, sourceAccountId }: Transfer,
  listing: Listing,
): ApprovalCause {
  if (needsSecondApproval(policy, moneyOf(terms), { payeeLast24Hours: [] })) return 'amount';
  return needsApprovalAsUnlisted(listing, policy.accounts.get(sourceAccountId ?? '')) ? 'unlisted' : 'total';
}

export const APPROVAL_CAUSES: Record<ApprovalCause, string> = {
  amount: 'an amount above the approval threshold',
  unlisted: 'a payee that is not in the directory',
  total: 'a total to one payee above the approval threshold',
};

export async function whyRunNeedsApproval(
  { db, policy }: Pick<Core, 'db' | 'policy'>,
  lines: Transfer[],
): Promise<string> {
  const needing = lines.filter(({ needsApproval }) => needsApproval);
  if (needing.length === 0) return 'The payments that called for it have left the run since it was signed.';
  const listingOf = await lookUpPayees(
    db,
    policy.payees,
    needing.map(({ terms }) => terms.payee),
  );
  const byCause = groupBy(needing, (line) => causeOfApproval(policy, line, listingOf(line.terms.payee)));
  const parts = [...byCause].map(
    ([cause, { length }]) => `${counted(length, 'payment')} with ${APPROVAL_CAUSES[cause]}`,
  );
  return `It has ${new Intl.ListFormat('en').format(parts.toSorted())}.`;
}

/** What `loadUsage` counted towards the payee's total when the record was requested. */
async function countedWith(db: Db, { id, principalId, createdAt, terms }: Transfer): Promise<Money[]> {
  const [then, dayBefore] = [createdAt, addSeconds(createdAt, -DAY_SECONDS)].map((at) => at.toISOString());
  const rows = await db
    .select({ terms: sql<TransferTerms>`terms` })
    .from(records)
    .where(
      and(
        inArray(records.principalId, await identitiesOf(db, principalId)),
        sql`${OPEN_UNTIL} > ${dayBefore}`,
        eq(records.payeeAccount, accountKey(terms.payee)),
        lte(records.createdAt, createdAt),
        ne(records.id, id),
        sql`(${OPEN_UNTIL} >= ${then} or (processing_at > ${dayBefore} and ${STAYS_PAID}))`,
      ),
    );
  return rows.map((row) => moneyOf(row.terms));
}

// Whether the budgets have room for company payments at their release. All of it is pure.
import { moneyOf, payDayOf, type Transfer } from '../authorizations/terms.ts';
import { checkAccountBudget, checkTransferLimits } from '../policy/limits.ts';
import type { AccountPolicy, Policy } from '../policy/policy.ts';
import { budgetClaimsOf, type Budgets, type Spender } from '../requests/budgets.ts';
import { withCompanyPayments, type Measured } from '../requests/usage.ts';
import { orRefusal } from '../values/refusal.ts';
import type { ReleaseFacts } from './release-facts.ts';

/** Says whether a company payment fits into every budget and limit now. If so, it counts against the next. */
export type TakeRoom = (facts: ReleaseFacts, account: AccountPolicy) => boolean;

/** `recentOf` tells of a person's other payments. It is asked only about a payment that is late. */
export function roomIn(
  policy: Policy,
  budgets: Budgets,
  recentOf: ((spender: Spender) => Measured) | undefined,
  now: Date,
): TakeRoom {
  return (facts, account) => {
    const { record } = facts;
    const spender = spenderOf(facts, now);
    const [money, company] = [moneyOf(record.terms), budgets.ofPerson(spender)];
    const byPerson =
      recentOf && isLate(record, now) ? withCompanyPayments(recentOf(spender), company, 0) : company;
    const refusal = orRefusal(() => {
      checkAccountBudget(account, money, spender.day, budgets.ofAccount(spender));
      checkTransferLimits(policy, record.clientId, money, byPerson);
    });
    if (refusal) return false;
    for (const claim of budgetClaimsOf({ ...record, processingAt: now })) budgets.add(claim);
    return true;
  };
}

/** On its own day, the person's other requests have left room for a payment. On a later one they have not. */
export function isLate(record: Transfer, now: Date): boolean {
  return budgetClaimsOf(record).some(({ day }) => day !== payDayOf(record.terms, now));
}

export function spenderOf({ record: { terms, clientId }, identities }: ReleaseFacts, now: Date): Spender {
  return {
    identities,
    clientId,
    accountId: terms.from_account?.id,
    currency: terms.currency,
    day: payDayOf(terms, now) ?? '',
  };
}

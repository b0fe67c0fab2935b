import { and, count, eq, isNull, sql } from 'drizzle-orm';
import type { Core } from '../authorizations/core.ts';
import { fitsRule, IS_SET_ASIDE, rulesOf, type Conditions } from '../books/rules.ts';
import { bankEntries, bankRules } from '../books/tables.ts';
import type { Db } from '../db/database.ts';
import { parseDisplayText } from '../values/display-text.ts';
import { newId } from '../values/ids.ts';
import { Refusal } from '../values/refusal.ts';
import { displayTotals } from '../values/totals.ts';
import type { ActionOf } from './actions.ts';
import type { Plan } from './plan.ts';
import { proposals } from './tables.ts';
import { requireKnownAccount } from './targets.ts';

/** Fewer would fit nearly every debit. */
const MIN_WORDS_LENGTH = 3;

/** A rule hides debits, so adding one takes two operators. */
export async function planRule(core: Core, action: ActionOf<'add_rule'>): Promise<Plan> {
  const accountId = requireKnownAccount(core, action.account_id).source.id;
  const [label, conditions] = [parseDisplayText('The name', action.label, 100), conditionsOf(action)];
  async function refuseIfThere(db: Db): Promise<void> {
    const { category, counterpartyAccount, words } = conditions;
    const isThere = (await rulesOf(db, accountId)).some(
      (rule) =>
        rule.category === category &&
        rule.counterpartyAccount === counterpartyAccount &&
        rule.words === words,
    );
    if (isThere)
      throw new Refusal('state_changed', 'The account has this rule already.', 'Nothing was done.');
  }
  await refuseIfThere(core.db);
  return {
    concerns: [],
    alsoLocks: [`rules ${accountId}`],
    warning: await ruleWarning(core.db, action),
    async run(tx) {
      await refuseIfThere(tx);
      const now = core.clock();
      await tx.insert(bankRules).values({ id: newId('rule'), accountId, label, ...conditions, addedAt: now });
      // A spare proposal would let one operator bring the rule back after its removal.
      const { label: _label, ...same } = action;
      await tx
        .update(proposals)
        .set({ closedAt: now })
        .where(
          and(
            isNull(proposals.closedAt),
            sql`${proposals.action} - 'label' = ${JSON.stringify(same)}::text::jsonb`,
          ),
        );
    },
  };
}

/** What the rule would hide, as things stand. Both operators see it. */
export async function ruleWarning(db: Db, action: ActionOf<'add_rule'>): Promise<string> {
  const sums = await db
    .select({
      currency: bankEntries.currency,
      minor: sql`sum(amount_minor)`.mapWith(BigInt),
      debits: count(),
    })
    .from(bankEntries)
    .where(sql`${fitsRule(action.account_id, conditionsOf(action))} and not ${IS_SET_ASIDE}`)
    .groupBy(bankEntries.currency)
    .orderBy(bankEntries.currency);
  const debits = sums.reduce((sum, one) => sum + one.debits, 0);
  if (debits === 0) return 'This rule would set aside no debit now, and every later one that fits it.';
  const some = debits === 1 ? '1 debit' : `${debits.toLocaleString('en-GB')} debits`;
  return `This rule would set aside ${some} now (${displayTotals(sums)}), and every later one that fits it.`;
}

function conditionsOf({ category, counterparty_account: account, words }: ActionOf<'add_rule'>): Conditions {
  if (!category && !account && !words)
    throw new Refusal(
      'invalid_rule',
      'A rule with no condition would hide every debit.',
      'Give a category, an account or words.',
    );
  const shown = words && parseDisplayText('The text to look for', words, 200);
  if (shown && shown.length < MIN_WORDS_LENGTH)
    throw new Refusal(
      'invalid_rule',
      'Such short words would hide too many debits.',
      `Give at least ${MIN_WORDS_LENGTH} characters.`,
    );
  return {
    category: category ?? null,
    counterpartyAccount: account
      ? parseDisplayText('The account', account, 100).replaceAll(' ', '').toUpperCase()
      : null,
    words: shown ? shown.toLowerCase() : null,
  };
}

/** Removing one only brings debits back into view, so one operator may. */
export async function planRuleRemoval(core: Core, action: ActionOf<'remove_rule'>): Promise<Plan> {
  const gone = new Refusal('not_found', 'The account has no such rule.', 'Reload the page.');
  if (!(await rulesOf(core.db, action.account_id)).some(({ id }) => id === action.rule_id)) throw gone;
  return {
    concerns: [],
    async run(tx) {
      const removed = await tx
        .update(bankRules)
        .set({ removedAt: core.clock() })
        .where(and(eq(bankRules.id, action.rule_id), isNull(bankRules.removedAt)))
        .returning({ id: bankRules.id });
      if (removed.length === 0) throw gone;
    },
  };
}

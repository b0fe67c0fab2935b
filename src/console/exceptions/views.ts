import type { Core } from '../../authorizations/core.ts';
import { countExceptions, listExceptions, type Scope } from '../../books/exceptions/list.ts';
import { debitsByRule, rulesOf } from '../../books/rules.ts';
import { requireKnownAccount } from '../../operations/targets.ts';
import { displayTime } from '../../values/time-zone.ts';
import { groupBy } from '../../values/groups.ts';
import { pagingOf } from '../paging.ts';
import { findSource } from '../queries/accounts.ts';
import type { WhyNot } from '../standing.ts';
import { proposalViews } from '../views/proposals.ts';
import { itemViews } from './items.ts';
import { CATEGORIES, conditionsInWords, KIND_MESSAGES } from './messages.ts';
import { exceptionsPath } from './paths.ts';

const PAGE_SIZE = 50;

const figure = (count: number): string => count.toLocaleString('en-GB');
const totalOf = (counts: Map<unknown, number>): number =>
  [...counts.values()].reduce((sum, one) => sum + one, 0);

export async function exceptionsView(
  core: Core,
  whyNot: WhyNot,
  scope: Scope,
  page: number,
): Promise<object> {
  const { accountId, kind, isExplained } = scope;
  // An account that has left the policy keeps its exceptions.
  const account = accountId
    ? ((await findSource(core.db, core.policy, accountId)) ?? requireKnownAccount(core, accountId).source)
    : undefined;
  const counts = await countExceptions(core, { accountId, isExplained });
  // Dealing with the last of a kind or of a page leads to what is left.
  const shown = { ...scope, kind: kind && counts.has(kind) ? kind : undefined };
  const count = shown.kind ? (counts.get(shown.kind) ?? 0) : totalOf(counts);
  const { offset, links } = pagingOf(count, PAGE_SIZE, page, (other) => exceptionsPath(shown, other));
  const exceptions = count > 0 ? await listExceptions(core, shown, { limit: PAGE_SIZE, offset }) : [];
  const items = await itemViews(core, whyNot, exceptions);

  return {
    accountName: account?.name,
    accounts: [...core.policy.accounts.values()].map(({ source }) => source),
    scope: shown,
    otherHref: exceptionsPath({ accountId, isExplained: !isExplained }),
    kinds: [undefined, ...counts.keys()].map((one) => ({
      label: one ? KIND_MESSAGES[one].title : 'All',
      count: figure(one ? (counts.get(one) ?? 0) : totalOf(counts)),
      href: exceptionsPath({ ...scope, kind: one }),
      isCurrent: one === shown.kind,
    })),
    groups: [...groupBy(items, (item) => item.kind)].map(([one, own]) => ({
      ...KIND_MESSAGES[one],
      kind: one,
      count: figure(counts.get(one) ?? 0),
      items: own,
    })),
    paging: links,
    categories: Object.entries(CATEGORIES),
    rules: await ruleViews(core, accountId),
    proposals: await proposalViews(
      core,
      whyNot,
      (action) => action.type === 'add_rule' && (!accountId || action.account_id === accountId),
    ),
    whyNot: whyNot(),
  };
}

async function ruleViews({ db, policy }: Core, accountId: string | undefined): Promise<object[]> {
  const views: object[] = [];
  const debits = await debitsByRule(db);
  for (const rule of await rulesOf(db, accountId))
    views.push({
      label: rule.label,
      target: { account_id: rule.accountId, rule_id: rule.id },
      account: policy.accounts.get(rule.accountId)?.source.name ?? rule.accountId,
      conditions: conditionsInWords(rule),
      count: figure(debits.get(rule.id) ?? 0),
      addedAt: displayTime(rule.addedAt),
    });
  return views;
}

/** For the overview. */
export async function exceptionsTile(core: Core): Promise<object | undefined> {
  if (core.policy.accounts.size === 0) return undefined;
  const counts = await countExceptions(core);
  return { count: figure(totalOf(counts)), isDue: counts.size > 0, hasAlarm: counts.has('booked_unpaid') };
}

// Rules set aside the debits that Countersign never authorizes, such as payroll, fees and direct debits.
import { and, asc, eq, isNull, sql, type SQL } from 'drizzle-orm';
import type { Db, Tx } from '../db/database.ts';
import { bankEntries, bankRules } from './tables.ts';

export type Rule = typeof bankRules.$inferSelect;
export type Conditions = Pick<Rule, 'category' | 'counterpartyAccount' | 'words'>;

/** No rule can hide an entry that names a payment, a batch or a file of ours. */
export const IS_FOREIGN_DEBIT = sql`(bank_entries.is_debit and bank_entries.authorization_id is null and bank_entries.batch_of is null)`;

/** Words are plain text, never a pattern. A condition on what an entry lacks does not hold. */
function meets(category: SQL, account: SQL, words: SQL): SQL {
  return sql`((${category} is null or ${category} = bank_entries.category)
    and (${account} is null or ${account} = upper(replace(bank_entries.counterparty_account, ' ', '')))
    and (${words} is null or strpos(lower(bank_entries.counterparty_name), lower(${words})) > 0
      or strpos(lower(bank_entries.text), lower(${words})) > 0))`;
}

export const FITS_A_RULE = sql`coalesce(bank_entries.rule_ids && array(select id from bank_rules where removed_at is null), false)`;

/** A rule sets this entry aside. For a query over `bank_entries`, with no alias. It is never null. */
export const IS_SET_ASIDE = sql<boolean>`(${IS_FOREIGN_DEBIT} and ${FITS_A_RULE})`;

/**
 * Notes on the debits of these days which rules they fit, so that no page compares every debit with every rule.
 * Neither ever changes. Call under the lock on the account's books.
 */
export async function noteRules(tx: Tx, accountId: string, days: Iterable<string>): Promise<void> {
  if ((await rulesOf(tx, accountId)).length === 0) return;
  const fitting = sql`(
    select array_agg(rule.id order by rule.id) from bank_rules rule
    where rule.account_id = bank_entries.account_id and rule.removed_at is null
      and ${meets(sql`rule.category`, sql`rule.counterparty_account`, sql`rule.words`)})`;
  for (const day of days)
    await tx
      .update(bankEntries)
      .set({ ruleIds: fitting })
      .where(
        sql`account_id = ${accountId} and day = ${day} and ${IS_FOREIGN_DEBIT} and rule_ids is distinct from ${fitting}`,
      );
}

/** Call under the lock on the account's books. */
export async function addRule(tx: Tx, rule: typeof bankRules.$inferInsert): Promise<void> {
  await tx.insert(bankRules).values(rule);
  const days = await tx
    .selectDistinct({ day: bankEntries.day })
    .from(bankEntries)
    .where(eq(bankEntries.accountId, rule.accountId));
  await noteRules(
    tx,
    rule.accountId,
    days.map(({ day }) => day),
  );
}

/** How many debits in the books each rule fits, whether or not another does too. */
export async function debitsByRule(db: Db): Promise<Map<string, number>> {
  const rows = await db
    .select({ id: sql<string>`id`, debits: sql`sum(debits)`.mapWith(Number) })
    .from(
      sql`(
      select rule_ids, count(*) as debits from bank_entries
      where ${IS_FOREIGN_DEBIT} and movement is not null and rule_ids is not null group by 1) as alike, unnest(rule_ids) as id`,
    )
    .groupBy(sql`id`);
  return new Map(rows.map(({ id, debits }) => [id, debits]));
}

/** The debits in this account's books that these conditions fit, whether or not another rule does too. */
export function fitsRule(accountId: string, { category, counterpartyAccount, words }: Conditions): SQL {
  return sql`${bankEntries.accountId} = ${accountId} and bank_entries.movement is not null and ${IS_FOREIGN_DEBIT}
    and ${meets(sql`${category}::text`, sql`${counterpartyAccount}::text`, sql`${words}::text`)}`;
}

/** Those in force, oldest first. */
export function rulesOf(db: Db, accountId?: string): Promise<Rule[]> {
  return db
    .select()
    .from(bankRules)
    .where(and(isNull(bankRules.removedAt), accountId ? eq(bankRules.accountId, accountId) : undefined))
    .orderBy(asc(bankRules.addedAt), asc(bankRules.id));
}

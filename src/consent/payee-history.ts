import { sql, type SQL } from 'drizzle-orm';
import { STAYS_PAID } from '../authorizations/expressions.ts';
import type { Authorization } from '../authorizations/tables.ts';
import { selectForEach } from '../db/bulk.ts';
import type { Db } from '../db/database.ts';
import type { Owners } from '../requests/candidates.ts';
import { groupBy } from '../values/groups.ts';
import type { Money } from '../values/money.ts';
import { STRANGER_VISIT } from './open.ts';

/** What earlier payments say of a record's payee. */
export interface History {
  paidName: boolean;
  paidNameAndAccount: boolean;
  /** The company's latest payments to this account that stayed paid, newest first. */
  latest: { money: Money; paidAt: Date }[];
  hadStranger: boolean;
}

type Row = [
  paidName: boolean,
  paidNameAndAccount: boolean,
  [minor: string, currency: string, at: string][],
  visited: string[],
];

const INPUT = { ids: 'text[]', name: 'text', account: 'text', owners: 'text[]' };
const LATEST = sql.raw('12');

// The first such account from `from` on. As a range in the index's order, because a planner that takes the name
// to be common would search the whole table for it.
const firstAccount = (from: SQL, isPaid: SQL): SQL => sql`(
  select payee_account from authorizations
  where (payee_name_key, payee_account) >= (input.name, ${from}) and payee_name_key <= input.name
    and ${isPaid} and (input.owners is null or principal_id = any(input.owners))
  order by payee_name_key, payee_account limit 1)`;
// A returned payment vouches for no account, but its name stays known: "it bounced, use our new one" is a fraud.
const HISTORY = sql<Row>`json_build_array(
  ${firstAccount(sql`''`, sql`status = 'completed'`)} is not null,
  coalesce(${firstAccount(sql`input.account`, STAYS_PAID)} = input.account, false),
  array(
    select json_build_array(amount_minor::text, currency, finished_at) from (
      select * from authorizations where payee_account = input.account and status = 'completed'
      order by finished_at desc limit ${LATEST}) as authorizations
    where ${STAYS_PAID} order by finished_at desc),
  array(select authorization_id from audit_events where authorization_id = any(input.ids) and type = '${sql.raw(STRANGER_VISIT)}'))`;

/** By the records' ids. */
export async function historiesOf(
  db: Db,
  owners: Owners,
  records: Authorization[],
): Promise<Map<string, History>> {
  const byPayee = [...groupBy(records, (record) => `${record.payeeAccount} ${record.payeeNameKey}`).values()];
  const inputs = byPayee.map((group) => ({
    ids: group.map(({ id }) => id),
    name: group[0]?.payeeNameKey,
    account: group[0]?.payeeAccount,
    owners: owners === 'company' ? null : owners,
  }));
  const histories = new Map<string, History>();
  for (const [place, row] of (await selectForEach(db, INPUT, inputs, HISTORY)).entries()) {
    const [paidName, paidNameAndAccount, payments, visited] = row;
    const latest = payments.map(([minor, currency, at]) => ({
      money: { minor: BigInt(minor), currency },
      paidAt: new Date(at),
    }));
    for (const { id } of byPayee[place] ?? [])
      histories.set(id, { paidName, paidNameAndAccount, latest, hadStranger: visited.includes(id) });
  }
  return histories;
}

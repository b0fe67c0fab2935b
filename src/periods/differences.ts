// Why the bank's side of a period is not Countersign's. Every entry and every movement goes into exactly one
// comparison, so the differences add up to the gap between the two sides.
import { sql, type SQL } from 'drizzle-orm';
import { isPaymentExplained } from '../books/exceptions/kinds.ts';
import { IS_SET_ASIDE } from '../books/rules.ts';
import type { Db } from '../db/database.ts';
import { ledgerOf, recordWith, type Sum } from './ledger.ts';
import { isOneOf, type Period, type Scope } from './period.ts';

/** In the order in which they are shown, each with whether the period can agree in spite of it. */
export const IS_EXPLAINED = {
  unauthorized: false,
  differs: false,
  unsplit: false,
  not_shown: false,
  set_aside: true,
  reviewed: true,
  charges: true,
  conversion: true,
  other_credits: true,
  personal: true,
} as const;

export type DifferenceKind = keyof typeof IS_EXPLAINED;

interface Item {
  authorizationId: string | null;
  /** The bank's, if a statement has it. */
  day: string | null;
  name: string | null;
  text: string | null;
  minor: bigint;
}

/** Positive where more left the account than Countersign's side says. */
export interface Difference extends Sum {
  kind: DifferenceKind;
  /** The largest. */
  items: Item[];
}

const MAX_ITEMS = 20;

function entriesOf({ zones }: Scope, { first, last }: Period): SQL {
  return sql`
    select id, authorization_id, day, is_debit, currency, match, returned_minor, category, batch_of, counterparty_name, text,
      case when is_debit then amount_minor else -amount_minor end as minor,
      case when is_debit and authorization_id is null then ${IS_SET_ASIDE} end as is_set_aside,
      exists (select from bank_decisions decision
        where decision.account_id = bank_entries.account_id and decision.key = bank_entries.movement
          and decision.authorization_id is null) as is_reviewed
    from bank_entries
    where ${isOneOf(sql`account_id`, zones)} and day between ${first} and ${last} and movement is not null`;
}

/** An entry that matches its payment stands for the signed amount. What it has beyond that is charges, or a conversion. */
const BOOKINGS = sql`
  select entry.*,
    case when match in ('paid', 'returned') then authorizations.currency else entry.currency end as own_currency,
    case match when 'paid' then authorizations.amount_minor when 'returned' then -returned_minor else minor end as own_minor
  from entry, ${recordWith(sql`entry.authorization_id`)}`;

/** For each payment: by how much the bank's debits, and its credits, exceed our movements in the same direction. */
const GAPS = sql`
  select authorization_id, currency, max(day) as day, bool_or(is_debit) as has_debit,
    coalesce(sum(minor) filter (where is_out), 0) as outward, coalesce(sum(minor) filter (where not is_out), 0) as inward
  from (
    select authorization_id, own_currency as currency, day, is_debit, is_debit as is_out, own_minor as minor from booking
    union all
    select authorization_id, currency, null, false, minor > 0, -minor from ledger where account_id is not null
  ) as both_sides
  group by 1, 2 having sum(minor) <> 0`;

const ITEMS = sql`
  select case when not is_debit then 'other_credits' when is_set_aside then 'set_aside' when is_reviewed then 'reviewed'
      when batch_of is not null then 'unsplit' when category = 'fee' then 'charges' else 'unauthorized' end as kind,
    currency, minor, authorization_id, day, counterparty_name as name, text
  from entry where authorization_id is null
  union all
  select 'charges', currency, minor - own_minor, authorization_id, day, null, null from booking where currency = own_currency
  union all
  select 'conversion', currency, minor, authorization_id, day, null, null from booking where currency <> own_currency
  union all
  select 'conversion', own_currency, -own_minor, authorization_id, day, null, null from booking where currency <> own_currency
  union all
  select case when ${isPaymentExplained(sql`gap.authorization_id`, sql`has_debit`)} then 'reviewed' when has_debit then 'differs' else 'not_shown' end,
    currency, outward, authorization_id, day, null, null from gap
  union all
  select case when inward > 0 then 'not_shown' else 'other_credits' end, currency, inward, authorization_id, day, null, null from gap
  union all
  select 'personal', currency, -minor, authorization_id, null, null, null from ledger where account_id is null`;

/** Without the fees that providers reported, which the report sets against the bank's charges. */
export async function differencesOf(db: Db, scope: Scope, period: Period): Promise<Difference[]> {
  const rows = await db
    .select({
      kind: sql<DifferenceKind>`kind`,
      currency: sql<string>`ranked.currency`,
      total: sql`total`.mapWith(BigInt),
      count: sql`count`.mapWith(Number),
      item: {
        authorizationId: sql<string | null>`authorization_id`,
        day: sql<string | null>`day::text`,
        name: sql<string | null>`coalesce(name, terms #>> '{payee,name}')`,
        text: sql<string | null>`coalesce(text, terms ->> 'external_id', terms ->> 'reference')`,
        minor: sql`minor`.mapWith(BigInt),
      },
    })
    .from(
      sql`(with ledger as (${ledgerOf(scope, period)}), entry as (${entriesOf(scope, period)}),
          booking as (${BOOKINGS}), gap as (${GAPS})
        select item.*, sum(minor) over line as total, count(*) over line as count,
          row_number() over (line order by abs(minor) desc, day, authorization_id, name, text) as place
        from (${ITEMS}) as item where minor <> 0 window line as (partition by kind, currency)
      ) as ranked left join ${recordWith(sql`ranked.authorization_id`)} on true`,
    )
    .where(sql`place <= ${MAX_ITEMS}`)
    .orderBy(sql`place`);

  const differences = new Map<string, Difference>();
  for (const { kind, currency, total, count, item } of rows) {
    const key = `${kind} ${currency}`;
    const difference = differences.get(key) ?? { kind, currency, minor: total, count, items: [] };
    difference.items.push(item);
    differences.set(key, difference);
  }
  return [...differences.values()];
}

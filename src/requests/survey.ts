import { and, eq, gt, isNull, lte, ne, or, sql, type SQL, type Table } from 'drizzle-orm';
import { field } from '../db/batched.ts';
import type { Db } from '../db/database.ts';
import { covers } from '../policy/freezes.ts';
import type { Usage } from '../policy/limits.ts';
import type { Policy } from '../policy/policy.ts';
import { freezes } from '../policy/tables.ts';
import { addSeconds } from '../values/clock.ts';
import { DUPLICATE_WINDOW_SECONDS, type Asked } from './duplicates.ts';
import {
  admissions,
  authorizations as records,
  idempotencyKeys as keys,
  OPEN_OR_COMPLETED,
} from '../authorizations/tables.ts';
import { overRecent, USAGE, windowsAt } from './usage.ts';

/** All that a plain new request needs to know, from one statement. Each flag asks for a closer look. */
export interface Survey {
  usage: Usage;
  /** The principal's count of admissions, in the same snapshot. */
  seen: number;
  hasDue: boolean;
  hasFreeze: boolean;
  isKeyKnown: boolean;
  /** Some record is like enough for a rule about repeats to apply. */
  hasRelated: boolean;
}

const open = isNull(records.finishedAt);
const toPayee = eq(records.payeeAccount, field('payeeAccount'));
const due = and(open, ne(records.status, 'processing'), lte(records.expiresAt, field('now')));
const retried = and(open, eq(records.fingerprint, field('fingerprint')));
const twin = and(
  toPayee,
  eq(records.amountMinor, field('amountMinor')),
  or(isNull(records.externalKey), isNull(field('externalKey'))),
  or(open, gt(records.finishedAt, field('twinSince'))),
);
const sameInvoice = and(
  eq(records.principalId, field('principalId')),
  toPayee,
  eq(records.externalKey, field('externalKey')),
  OPEN_OR_COMPLETED,
);

// Not `exists`, which the planner may answer by reading the whole table once for the batch.
const holds = (table: Table, condition: SQL | undefined): SQL<boolean> =>
  sql`(select true from ${table} where ${condition} limit 1) is not null`;
const any = (condition: SQL | undefined): SQL<boolean> => sql`coalesce(bool_or(${condition}), false)`;
const count = sql`select ${admissions.count} from ${admissions} where ${eq(admissions.principalId, field('principalId'))}`;

const select = overRecent(
  'survey',
  {
    ...USAGE,
    seen: sql<number>`coalesce((${count}), 0)`,
    hasDue: any(due),
    hasFreeze: holds(freezes, covers({ principalId: field('principalId'), clientId: field('clientId') })),
    isKeyKnown: holds(keys, and(eq(keys.principalId, field('principalId')), eq(keys.key, field('key')))),
    hasRelated: sql<boolean>`${any(or(retried, twin))} or ${holds(records, sameInvoice)}`,
  },
  { fingerprint: 'text', externalKey: 'text', key: 'text', now: 'timestamptz', twinSince: 'timestamptz' },
);

export async function survey(
  db: Db,
  policy: Policy,
  asked: Asked,
  key: string | undefined,
  now: Date,
): Promise<Survey> {
  const twinSince = addSeconds(now, -DUPLICATE_WINDOW_SECONDS);
  const found = await select(db, { ...asked, ...windowsAt(policy, now), twinSince, key, now });
  const { seen, hasDue, hasFreeze, isKeyKnown, hasRelated, ...usage } = found;
  return { usage, seen, hasDue, hasFreeze, isKeyKnown, hasRelated: hasRelated || asked.repeatOf !== null };
}

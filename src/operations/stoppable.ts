// What an action would end, so that it can say so first. The database counts, because there can be thousands.
import { and, eq, inArray, isNull, sql } from 'drizzle-orm';
import type { Core } from '../authorizations/core.ts';
import { STILL_OPEN, IS_NO_LINE } from '../authorizations/expressions.ts';
import { authorizations as records } from '../authorizations/tables.ts';
import { counted } from '../values/counted.ts';

/** Each part that is given narrows it. */
export interface Scope {
  principalIds?: string[] | undefined;
  clientId?: string | undefined;
  accountId?: string | undefined;
}

export interface Stoppable {
  /** For a signature, an approver or the provider's page. */
  waiting: number;
  /** Held ones too. */
  scheduled: number;
}

export async function countStoppable({ db, clock }: Core, scope: Scope): Promise<Stoppable> {
  const { principalIds, clientId, accountId } = scope;
  const isWaiting = sql`status not in ('scheduled', 'processing', 'active') and ${IS_NO_LINE} and expires_at > ${clock().toISOString()}`;
  const [counts] = await db
    .select({
      waiting: sql`count(*) filter (where ${isWaiting})`.mapWith(Number),
      scheduled: sql`count(*) filter (where status = 'scheduled')`.mapWith(Number),
    })
    .from(records)
    .where(
      and(
        principalIds
          ? and(inArray(records.principalId, principalIds), STILL_OPEN)
          : isNull(records.finishedAt),
        clientId === undefined ? undefined : eq(records.clientId, clientId),
        accountId === undefined ? undefined : eq(records.sourceAccountId, accountId),
      ),
    );
  return counts ?? { waiting: 0, scheduled: 0 };
}

export function stoppableInWords({ waiting, scheduled }: Stoppable): string {
  const requests = counted(waiting, 'waiting request');
  return scheduled > 0 ? `${requests} and ${counted(scheduled, 'scheduled payment')}` : requests;
}

/** Their payers think of scheduled payments as done, so ending any is asked about first. */
export async function scheduledWarning(core: Core, scope: Scope): Promise<string | undefined> {
  const { scheduled } = await countStoppable(core, scope);
  return scheduled > 0 ? endingWarning(counted(scheduled, 'scheduled payment')) : undefined;
}

export function endingWarning(what: string): string {
  return `This ends ${what} for good. What is still owed must be requested and signed again.`;
}

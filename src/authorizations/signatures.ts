// A passkey is removed when it may be in other hands, so what it signed or approved must not be paid.
import { and, eq, isNotNull, isNull, sql, type SQL } from 'drizzle-orm';
import { SYSTEM } from '../audit/events.ts';
import type { Db } from '../db/database.ts';
import type { Core } from './core.ts';
import { cancelOrStopRetries } from './stop.ts';
import { withAuthorization } from './store.ts';
import { authorizations } from './tables.ts';

export function lostASignature(authorizationId: SQL): SQL {
  return sql`exists (
    select from audit_events event join passkeys on passkeys.id = event.data #>> '{confirmation,passkey_id}'
    where event.authorization_id = ${authorizationId} and event.type in ('signed', 'approved')
      and passkeys.removed_at is not null)`;
}

export async function hasLostASignature(db: Db, id: string): Promise<boolean> {
  return (await db.$count(authorizations, and(eq(authorizations.id, id), lostASignature(sql`${id}`)))) > 0;
}

/** Makes a removal visible at once, though a release and a card link ask for themselves. What was sent is not sent again. */
export async function stopAllThatLostASignature(core: Core): Promise<void> {
  const { id, principalId, finishedAt, resendsStoppedAt, signedAt } = authorizations;
  const open = await core.db
    .select({ id, principalId })
    .from(authorizations)
    .where(
      and(
        isNull(finishedAt),
        isNull(resendsStoppedAt),
        isNotNull(signedAt),
        lostASignature(sql`authorizations.id`),
      ),
    )
    .orderBy(id);
  for (const record of open)
    await withAuthorization(core, record, (current, tx) =>
      cancelOrStopRetries(core, tx, [current], 'passkey_removed', SYSTEM),
    );
}

import { eventsOf, recordEvent } from '../audit/events.ts';
import { lockPrincipal } from '../db/locks.ts';
import { isInitiator } from '../identity/links.ts';
import { personActor, type Principal } from '../identity/principal.ts';
import { isId } from '../values/ids.ts';
import { Refusal } from '../values/refusal.ts';
import type { Core } from '../authorizations/core.ts';
import { upToDate } from '../authorizations/expire.ts';
import { readAuthorization } from '../authorizations/store.ts';
import type { Authorization } from '../authorizations/tables.ts';

export const STRANGER_VISIT = 'stranger_visit';

declare const initiator: unique symbol;

/** A record that its initiator has opened. Only `visit` makes one, and every browser step needs it (G1). */
export type Visited = Authorization & { readonly [initiator]: true; visitor: Principal };

/** Compares the browser's principal with the initiator before anything about the record is used. */
export async function visit(core: Core, visitor: Principal, id: string): Promise<Visited> {
  const record = isId('auth', id) ? await readAuthorization(core.db, id) : undefined;
  if (!record) {
    throw new Refusal('not_found', 'This link leads to no request.', 'Check that you copied all of it.');
  }
  if (!(await isInitiator(core.db, visitor, record))) {
    await noteStranger(core, record, visitor);
    throw new Refusal(
      'wrong_account',
      'This request belongs to another account.',
      'Don’t continue if someone sent you this link.',
    );
  }
  return { ...(await upToDate(core, record)), visitor } as Visited;
}

/** Once for each visitor, so that reloading cannot fill the log. The record itself is untouched. */
async function noteStranger(core: Core, record: Authorization, visitor: Principal): Promise<void> {
  await core.db.transaction(async (tx) => {
    await lockPrincipal(tx, visitor.id);
    const earlier = await eventsOf(tx, record.id, STRANGER_VISIT);
    if (earlier.some(({ actor }) => actor.kind === 'person' && actor.principalId === visitor.id)) return;
    await recordEvent(tx, {
      at: core.clock(),
      type: STRANGER_VISIT,
      principalId: record.principalId,
      authorizationId: record.id,
      actor: personActor(visitor),
      data: {},
    });
  });
}

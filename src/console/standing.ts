import type { Db } from '../db/database.ts';
import { everSamePersonAs } from '../identity/links.ts';
import type { Session } from '../identity/sessions.ts';
import { activePasskeys } from '../passkeys/passkeys.ts';
import { isPersonFrozen } from '../policy/freezes.ts';

/** Says why this operator gets no control over what concerns these principals, or nothing if they do. */
export type WhyNot = (...concerns: (string | null | undefined)[]) => string | undefined;

/** Only explains. The rules are enforced by `act`, whatever a page shows. */
export async function standingOf(db: Db, { role, principal }: Session): Promise<WhyNot> {
  if (role !== 'approver') return () => 'You are a viewer, so only an approver can act on this.';
  const self = await everSamePersonAs(db, principal.id);
  const error = await obstacleOf(db, principal.id);

  return (...concerns) => {
    if (concerns.includes(principal.id)) return 'This is your own, so another operator must act on it.';
    if (self.some((id) => concerns.includes(id))) {
      return 'This is your own, through an identity link, so another operator must act on it.';
    }
    return error;
  };
}

async function obstacleOf(db: Db, operatorId: string): Promise<string | undefined> {
  if (await isPersonFrozen(db, operatorId)) return 'Your own account is frozen, so you can’t act here.';
  const passkeys = await activePasskeys(db, operatorId);
  if (passkeys.some(({ activatedAt }) => activatedAt)) return undefined;
  return passkeys.length === 0
    ? 'You need a passkey to act here. Create one on your account page, then have it activated.'
    : 'Your passkey is not activated yet. Another operator, or “countersign admin activate”, activates it.';
}

import type { FastifyRequest } from 'fastify';
import type { Core } from '../authorizations/core.ts';
import type { Db } from '../db/database.ts';
import { everSamePersonAs } from '../identity/links.ts';
import { sessionOf } from '../pages/site.ts';
import { activePasskeys } from '../passkeys/passkeys.ts';
import { isPersonFrozen } from '../policy/freezes.ts';
import { Refusal } from '../values/refusal.ts';

/** Says why this operator gets no control over what concerns these principals, or nothing if they do. */
export type WhyNot = (...concerns: (string | null | undefined)[]) => string | undefined;

/** Only explains. The rules are enforced by `act`, whatever a page shows. */
export async function standingOf({ db }: Core, request: FastifyRequest): Promise<WhyNot> {
  const { role, principal } = sessionOf(request);
  if (role !== 'approver') return () => 'You are a viewer, so only an approver can act on this.';
  const self = await everSamePersonAs(db, principal.id);
  const reason = await whyNotAtAll(db, principal.id);

  return (...concerns) => {
    if (concerns.includes(principal.id)) return 'This is your own, so another operator must act on it.';
    if (self.some((id) => concerns.includes(id))) {
      return 'This is your own, through an identity link, so another operator must act on it.';
    }
    return reason;
  };
}

/** For what is not signed, and so not guarded by `act`: a download, an upload and a draft. */
export async function requireStanding(core: Core, request: FastifyRequest): Promise<void> {
  const reason = (await standingOf(core, request))();
  if (reason) throw new Refusal('not_an_approver', reason, 'Nothing was done.');
}

async function whyNotAtAll(db: Db, operatorId: string): Promise<string | undefined> {
  if (await isPersonFrozen(db, operatorId)) return 'Your own account is frozen, so you can’t act here.';
  const passkeys = await activePasskeys(db, operatorId);
  if (passkeys.some(({ activatedAt }) => activatedAt)) return undefined;
  return passkeys.length === 0
    ? 'You need a passkey to act here. Create one on your account page, then have it activated.'
    : 'Your passkey is not activated yet. Another operator, or “countersign admin activate”, activates it.';
}

import { eq } from 'drizzle-orm';
import type { Actor } from '../audit/events.ts';
import { recordAndNotify } from '../audit/notifications.ts';
import type { Core } from '../authorizations/core.ts';
import type { Db, Tx } from '../db/database.ts';
import { lockPrincipal } from '../db/locks.ts';
import { standingLinks, termsOfLink, type IdentityLink } from '../identity/links.ts';
import { personActor, principalOf, type Principal } from '../identity/principal.ts';
import { identityLinks } from '../identity/tables.ts';
import { actOnAssertion } from '../passkeys/account-action.ts';
import type { AssertionAnswer } from '../passkeys/answers.ts';
import { promptAssertion, type AssertionPrompt, type SigningRequest } from '../passkeys/assertion.ts';
import { shareFreezes } from '../policy/freezes.ts';
import { newId } from '../values/ids.ts';
import { Refusal } from '../values/refusal.ts';
import type { ActionOf } from './actions.ts';
import { clearAccount } from './on-accounts.ts';
import type { Plan } from './plan.ts';
import { scheduledWarning } from './stoppable.ts';
import { requirePerson } from './targets.ts';

/** Operators name the agent's principal by issuer and subject: an email never makes a link. */
export async function planLink(core: Core, action: ActionOf<'link'>): Promise<Plan> {
  const browser = await requirePerson(core, action.principal_id);
  const agent = principalOf(action.agent_issuer, action.agent_subject);
  if (agent.id === browser.id) {
    throw new Refusal('same_identity', 'Those two are the same identity.', 'They need no link.');
  }
  const concerns = [browser.id, agent.id];
  const requireUnlinked = async (db: Db): Promise<void> => {
    if ((await standingLinks(db, concerns)).length === 0) return;
    throw new Refusal(
      'already_linked',
      'A link joins two identities that have no other.',
      'Revoke the other link first.',
    );
  };
  await requireUnlinked(core.db);

  return {
    concerns,
    async run(tx, { actor }) {
      await requireUnlinked(tx);
      const link: IdentityLink = {
        id: newId('link'),
        agentId: agent.id,
        agent: { issuer: agent.issuer, subject: agent.subject },
        browserId: browser.id,
        browser: { issuer: browser.issuer, subject: browser.subject },
        offeredAt: core.clock(),
        acceptedAt: null,
        revokedAt: null,
      };
      await tx.insert(identityLinks).values(link);
      await audit(core, tx, 'link_offered', link, actor);
    },
  };
}

export async function planLinkRevocation(core: Core, action: ActionOf<'revoke_link'>): Promise<Plan> {
  const [link] = await standingLinks(core.db, [action.principal_id]);
  if (!link) throw noLink();
  const concerns = [link.browserId, link.agentId];
  return {
    concerns,
    warning: link.acceptedAt ? await scheduledWarning(core, { principalIds: concerns }) : undefined,
    async run(tx, { actor }) {
      const [current] = await standingLinks(tx, [link.browserId]);
      if (current?.id !== link.id) throw noLink();
      await revokeLink(core, tx, current, actor);
    },
  };
}

export async function promptLinkAcceptance(core: Core, browser: Principal): Promise<AssertionPrompt> {
  return promptAssertion(core, accepting(await offerTo(core.db, browser)));
}

/** The link takes effect only here, with the browser identity's own passkey. */
export async function acceptLink(core: Core, browser: Principal, answer: AssertionAnswer): Promise<void> {
  const offer = await offerTo(core.db, browser);
  const actor = personActor(browser);
  await actOnAssertion(
    core,
    { ...accepting(offer), alsoLock: [offer.agentId] },
    answer,
    async (tx, { confirmation }) => {
      if ((await offerTo(tx, browser)).id !== offer.id) throw noOffer();
      await tx.update(identityLinks).set({ acceptedAt: core.clock() }).where(eq(identityLinks.id, offer.id));
      // First, because ending a payment can lock its invoice, and that lock comes after the freezes'.
      await shareFreezes(tx, offer.browserId, offer.agentId);
      await clearBothSides(core, tx, offer, actor);
      await audit(core, tx, 'link_accepted', offer, actor, { confirmation });
    },
  );
}

/** A sign-in is enough, since it gives nobody any power. Safe to repeat. */
export async function declineLink(core: Core, browser: Principal): Promise<void> {
  await core.db.transaction(async (tx) => {
    // Accepting takes this lock too, and an offer affects nothing of the other side's.
    await lockPrincipal(tx, browser.id);
    if ((await standingLinks(tx, [browser.id])).length === 0) return;
    await revokeLink(core, tx, await offerTo(tx, browser), personActor(browser));
  });
}

/** Call under the locks of both sides. */
export async function revokeLink(core: Core, tx: Tx, link: IdentityLink, actor: Actor): Promise<void> {
  await tx.update(identityLinks).set({ revokedAt: core.clock() }).where(eq(identityLinks.id, link.id));
  if (link.acceptedAt) await clearBothSides(core, tx, link, actor);
  await audit(core, tx, 'link_revoked', link, actor);
}

async function clearBothSides(core: Core, tx: Tx, link: IdentityLink, actor: Actor): Promise<void> {
  for (const principalId of [link.browserId, link.agentId]) {
    await clearAccount(core, tx, principalId, 'identity_link_changed', actor);
  }
}

async function offerTo(db: Db, browser: Principal): Promise<IdentityLink> {
  const [link] = await standingLinks(db, [browser.id]);
  if (link?.browserId !== browser.id || link.acceptedAt) throw noOffer();
  return link;
}

function accepting(link: IdentityLink): SigningRequest<object> {
  return { principalId: link.browserId, purpose: 'accept_link', terms: termsOfLink(link), occasion: link.id };
}

async function audit(
  core: Core,
  tx: Tx,
  type: string,
  link: IdentityLink,
  actor: Actor,
  evidence = {},
): Promise<void> {
  const data = { link: termsOfLink(link), ...evidence };
  await recordAndNotify(core, tx, { at: core.clock(), type, principalId: link.browserId, actor, data });
}

function noOffer(): Refusal {
  return new Refusal('moved_on', 'No link is waiting for your answer.', 'Nothing was changed.');
}

function noLink(): Refusal {
  return new Refusal('not_found', 'That identity has no link.', 'Reload the page.');
}

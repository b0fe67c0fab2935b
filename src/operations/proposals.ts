import { and, asc, eq, gt, isNull, not, sql, type SQL } from 'drizzle-orm';
import type { Core } from '../authorizations/core.ts';
import { readAuthorization } from '../authorizations/store.ts';
import type { Db, Tx } from '../db/database.ts';
import { principalOf } from '../identity/principal.ts';
import { activePasskeys } from '../passkeys/passkeys.ts';
import { isPersonFrozen } from '../policy/freezes.ts';
import { addSeconds } from '../values/clock.ts';
import { newId } from '../values/ids.ts';
import { Refusal } from '../values/refusal.ts';
import type { ActionOf, JointAction } from './actions.ts';
import type { Plan } from './plan.ts';
import { proposals } from './tables.ts';

export type Proposal = typeof proposals.$inferSelect;

export function openProposals(db: Db, now: Date): Promise<Proposal[]> {
  return db.select().from(proposals).where(isOpen(now)).orderBy(asc(proposals.proposedAt));
}

export async function openProposal(core: Core, id: string): Promise<Proposal> {
  const [proposal] = await core.db
    .select()
    .from(proposals)
    .where(and(eq(proposals.id, id), isOpen(core.clock())));
  if (!proposal) throw closed();
  return proposal;
}

/** The first operator's half: nothing takes effect but `onProposal`. */
export function planProposal(core: Core, action: JointAction, joint: Plan): Plan {
  return {
    concerns: joint.concerns,
    authorizationId: joint.authorizationId,
    warning: joint.warning,
    async run(tx, authority) {
      const { actor, note, confirmation } = authority;
      if (actor.kind !== 'operator' || !note || !confirmation) throw new Error('Only an operator proposes');
      const proposedAt = core.clock();
      await tx.insert(proposals).values({
        id: newId('prop'),
        action,
        note,
        proposedBy: actor.principalId,
        passkeyId: confirmation.passkey_id,
        proposedAt,
        expiresAt: addSeconds(proposedAt, core.policy.lifetimes.approvalSeconds),
      });
      await joint.onProposal?.(tx, authority);
    },
  };
}

/** The second operator's half. The proposer counts as concerned, so cannot also be the second. */
export function planSecond(core: Core, proposal: Proposal, joint: Plan, note: string | undefined): Plan {
  return {
    ...joint,
    concerns: [...joint.concerns, proposal.proposedBy],
    signs: {
      purpose: 'second',
      terms: { proposal_id: proposal.id, action: proposal.action, note: proposal.note, second_note: note },
    },
    async run(tx, authority) {
      await close(core, tx, proposal);
      await requireProposerStanding(tx, proposal);
      await joint.run(tx, { ...authority, proposer: { kind: 'operator', principalId: proposal.proposedBy } });
    },
  };
}

/**
 * Closes the other proposals on the same person. They were signed for a state that is gone, and a spare
 * one would let a single operator repeat the action later. A recovery drops those of every kind.
 */
export function superseding(
  core: Core,
  action: ActionOf<'recover' | 'link' | 'add_payer' | 'remove_payer'>,
  joint: Plan,
): Plan {
  const target = {
    principal_id: action.principal_id,
    ...(action.type === 'link' && { type: 'link' }),
    ...('account_id' in action && { account_id: action.account_id }),
  };
  const isOnTarget = sql`${proposals.action} @> ${JSON.stringify(target)}::text::jsonb`;
  return {
    ...joint,
    async run(tx, authority) {
      await joint.run(tx, authority);
      const now = core.clock();
      await tx
        .update(proposals)
        .set({ closedAt: now })
        .where(and(isOpen(now), isOnTarget));
    },
  };
}

/** Any approver may drop a proposal, its proposer too, unless it is about them. */
export async function planDismissal(core: Core, proposal: Proposal): Promise<Plan> {
  const concerns = await subjectsOf(core.db, proposal.action);
  const authorizationId = proposal.action.type === 'settle' ? proposal.action.authorization_id : undefined;
  return { concerns, authorizationId, run: (tx) => close(core, tx, proposal) };
}

/** Whom it is about. Without planning it, since a proposal that can no longer be carried out is still shown and dismissed. */
export async function subjectsOf(db: Db, action: JointAction): Promise<string[]> {
  if (action.type === 'link')
    return [action.principal_id, principalOf(action.agent_issuer, action.agent_subject).id];
  if ('principal_id' in action) return [action.principal_id];
  const record = action.type === 'settle' && (await readAuthorization(db, action.authorization_id));
  return record ? [record.principalId] : [];
}

/** A proposer who was frozen or recovered since may have been an impostor. */
async function requireProposerStanding(tx: Tx, { proposedBy, passkeyId }: Proposal): Promise<void> {
  const hasPasskey = (await activePasskeys(tx, proposedBy)).some(({ id }) => id === passkeyId);
  if (hasPasskey && !(await isPersonFrozen(tx, proposedBy))) return;
  throw new Refusal(
    'state_changed',
    'The operator who proposed this is frozen, or no longer has the passkey that signed it.',
    'Nothing was done. Dismiss it, and propose it again if it is still right.',
  );
}

async function close(core: Core, tx: Tx, { id }: Proposal): Promise<void> {
  const now = core.clock();
  const won = await tx
    .update(proposals)
    .set({ closedAt: now })
    .where(and(eq(proposals.id, id), isOpen(now)))
    .returning();
  if (won.length === 0) throw closed();
}

/** A proposal on a record is closed by that record's ending, whoever or whatever ended it. */
function isOpen(now: Date): SQL | undefined {
  const hasEnded = sql`exists (
    select from authorizations record
    where record.id = ${proposals.action} ->> 'authorization_id' and record.finished_at is not null)`;
  return and(isNull(proposals.closedAt), gt(proposals.expiresAt, now), not(hasEnded));
}

function closed(): Refusal {
  return new Refusal(
    'state_changed',
    'That proposal is no longer open: it was decided, it lapsed, or its payment has ended.',
    'Nothing was done. Reload the page.',
  );
}

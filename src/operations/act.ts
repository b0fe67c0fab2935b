import { recordEvent } from '../audit/events.ts';
import type { Core } from '../authorizations/core.ts';
import type { Db, Tx } from '../db/database.ts';
import { lockPrincipals } from '../db/locks.ts';
import { everSamePersonAs } from '../identity/links.ts';
import type { Session } from '../identity/sessions.ts';
import { actOnAssertion } from '../passkeys/account-action.ts';
import type { AssertionAnswer } from '../passkeys/answers.ts';
import { promptAssertion, type AssertionPrompt, type SigningRequest } from '../passkeys/assertion.ts';
import { activePasskeys } from '../passkeys/passkeys.ts';
import { isPersonFrozen } from '../policy/freezes.ts';
import { canonicalDigestIn } from '../values/digest.ts';
import { Refusal } from '../values/refusal.ts';
import { isJoint, type Action } from './actions.ts';
import { planOf } from './dispatch.ts';
import { parseNote } from './note.ts';
import type { Authority, Plan } from './plan.ts';
import { planProposal } from './proposals.ts';

const REASON_NEEDED: Partial<Record<Action['type'], string>> = {
  reject: 'A rejection needs a reason, which the person will read.',
  cancel: 'A cancellation needs a reason, which the payer will read.',
};

/** The routine of a working day. Every other action needs a note. */
const NOTE_OPTIONAL: Action['type'][] = ['approve', 'make_file', 'import'];

/** An action and its note, as typed. */
export interface Intent {
  action: Action;
  note?: string | undefined;
}

/** What the operator should be asked about before the passkey's prompt, if anything. */
export async function warningAbout(
  core: Core,
  operator: Session,
  intent: Intent,
): Promise<string | undefined> {
  const { plan } = await prepare(core, operator, intent);
  await requireStanding(core.db, operator, plan);
  return plan.warning;
}

export async function promptAction(core: Core, operator: Session, intent: Intent): Promise<AssertionPrompt> {
  const { plan, signing } = await prepare(core, operator, intent);
  await requireStanding(core.db, operator, plan);
  return promptAssertion(core, signing);
}

/** Every operator's action passes here: role, a fresh assertion over it, and nobody's own business (G5). */
export async function act(
  core: Core,
  operator: Session,
  intent: Intent,
  answer: AssertionAnswer,
): Promise<void> {
  const { plan, signing, note } = await prepare(core, operator, intent);
  const actor = { kind: 'operator', principalId: operator.principal.id } as const;

  await plan.beforehand?.();
  await actOnAssertion(
    core,
    { ...signing, alsoLock: locksOf(plan) },
    answer,
    async (tx, { confirmation }) => {
      await requireStanding(tx, operator, plan, confirmation.passkey_id);
      await carryOut(core, tx, intent.action, plan, { actor, note, confirmation });
    },
  );
  await plan.afterwards?.(actor);
}

/** The host holds the database and the keys already, so acts alone. It is audited all the same. */
export async function actAsHost(core: Core, hostUser: string, intent: Intent): Promise<void> {
  if (intent.action.type === 'approve') {
    throw new Refusal(
      'not_an_approver',
      'An approval is a passkey’s signature.',
      'Approve it in the console.',
    );
  }
  const authority = { actor: { kind: 'host', user: hostUser }, note: noteOf(intent) } as const;
  const plan = await planOf(core, intent.action, authority.note);
  await plan.beforehand?.();
  await core.db.transaction(async (tx) => {
    await lockPrincipals(tx, locksOf(plan));
    await carryOut(core, tx, intent.action, plan, authority);
  });
  await plan.afterwards?.(authority.actor);
}

async function prepare(
  core: Core,
  operator: Session,
  intent: Intent,
): Promise<{ plan: Plan; signing: SigningRequest<object>; note: string | undefined }> {
  if (operator.role !== 'approver') {
    throw new Refusal('not_an_approver', 'Only an approver can do this.', 'Nothing was done.');
  }
  const { action } = intent;
  const note = noteOf(intent);
  const planned = await planOf(core, action, note);
  const plan = isJoint(action) ? planProposal(core, action, planned) : planned;
  const signs = plan.signs ?? { purpose: 'operate', terms: { action, note } };
  // An approver signs the initiator's terms and nothing more, so the challenge is what holds the rest.
  const occasion =
    action.type === 'approve' ? `${operator.id} ${canonicalDigestIn('hex', { action, note })}` : operator.id;
  return { plan, note, signing: { ...signs, principalId: operator.principal.id, occasion } };
}

/** Asked before the prompt, to spare the operator one, and again under the locks with the passkey used. */
async function requireStanding(
  db: Db,
  { principal }: Session,
  plan: Plan,
  passkeyId?: string,
): Promise<void> {
  const self = await everSamePersonAs(db, principal.id);
  if (plan.concerns.some((id) => self.includes(id))) {
    throw new Refusal(
      'own_business',
      'This is your own request, account or proposal.',
      'Another operator must do it.',
    );
  }
  if (await isPersonFrozen(db, principal.id)) {
    throw new Refusal('operator_frozen', 'Your own account is frozen.', 'Another operator must do it.');
  }
  const usable = (await activePasskeys(db, principal.id)).filter(({ activatedAt }) => activatedAt);
  if (!usable.some(({ id }) => passkeyId === undefined || id === passkeyId)) {
    throw new Refusal(
      'passkey_not_activated',
      'That needs a passkey that is activated for the console.',
      'Create one on your account page. Another operator, or `countersign admin activate`, activates it.',
    );
  }
}

function locksOf({ concerns, alsoLocks = [] }: Plan): string[] {
  return [...concerns, ...alsoLocks];
}

async function carryOut(core: Core, tx: Tx, action: Action, plan: Plan, authority: Authority): Promise<void> {
  const { actor, note, confirmation } = authority;
  await recordEvent(tx, {
    at: core.clock(),
    type: 'operator_action',
    principalId: plan.concerns[0],
    authorizationId: plan.authorizationId,
    actor,
    data: {
      action,
      note,
      confirmation,
      warning: plan.warning,
      signed_terms: plan.signs?.purpose === 'second' ? plan.signs.terms : undefined,
    },
  });
  await plan.run(tx, authority);
}

function noteOf({ action, note }: Intent): string | undefined {
  const parsed = parseNote(note);
  if (parsed || NOTE_OPTIONAL.includes(action.type)) return parsed;
  const message = REASON_NEEDED[action.type] ?? 'This needs a note for the audit log.';
  throw new Refusal('note_required', message, 'Say why, then try again.');
}

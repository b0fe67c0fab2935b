// The account, the person or the record that an action names.
import type { Core } from '../authorizations/core.ts';
import type { Event } from '../authorizations/lifecycle.ts';
import { readAuthorization, transition, type Cause } from '../authorizations/store.ts';
import type { Authorization } from '../authorizations/tables.ts';
import type { Db, Tx } from '../db/database.ts';
import { findPerson, type Person } from '../identity/people.ts';
import type { AccountPolicy } from '../policy/policy.ts';
import { Refusal } from '../values/refusal.ts';
import type { Authority, Plan } from './plan.ts';

export function requireKnownAccount({ policy }: Core, id: string): AccountPolicy {
  const account = policy.accounts.get(id);
  if (!account) throw new Refusal('not_found', 'The policy has no such account.', 'Check its id.');
  return account;
}

export async function requirePerson(core: Core, principalId: string): Promise<Person> {
  const person = await findPerson(core.db, principalId);
  if (!person) throw new Refusal('not_found', 'Nobody with that id has signed in here.', 'Check the id.');
  return person;
}

export async function recordOf(db: Db, action: { authorization_id: string }): Promise<Authorization> {
  const record = await readAuthorization(db, action.authorization_id);
  if (!record) throw new Refusal('not_found', 'There is no such record.', 'Check the id.');
  return record;
}

export function about({ id, principalId }: Authorization): Pick<Plan, 'concerns' | 'authorizationId'> {
  return { concerns: [principalId], authorizationId: id };
}

/** Receipts show every step. The assertion would give away the operator, so only `operator_action` keeps it. */
export function causeOf({ actor, note }: Authority): Cause {
  return { actor, evidence: { note } };
}

export async function mustTransition(
  core: Core,
  tx: Tx,
  record: Authorization,
  step: Event,
  cause: Cause,
): Promise<void> {
  if ((await transition(core, tx, record, step, cause)).error) throw movedOn();
}

export function movedOn(): Refusal {
  return new Refusal(
    'state_changed',
    'The record is no longer in a state for this.',
    'Nothing was done. Reload it.',
  );
}

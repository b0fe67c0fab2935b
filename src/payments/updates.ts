import { SYSTEM } from '../audit/events.ts';
import type { Core } from '../authorizations/core.ts';
import type { Event } from '../authorizations/lifecycle.ts';
import { transitionAll, withAuthorizations, type Step } from '../authorizations/store.ts';
import type { Authorization } from '../authorizations/tables.ts';
import type { Tx } from '../db/database.ts';
import type { NotTaken, PaymentState, ProviderNotice } from '../providers/contract.ts';
import { appendAdjustment, type NewAdjustment } from './adjustments.ts';
import { recordCameBack } from './came-back.ts';
import { recordNotice } from './notices.ts';

/** Anything that a provider says of a payment: in a reply, in a look-up, after a webhook, or in a file. */
export type ProviderAnswer =
  | PaymentState
  | NotTaken
  | { state: 'adjusted'; adjustment: NewAdjustment }
  | { state: 'noticed'; notice: ProviderNotice };

export interface Update {
  record: Authorization;
  answer: ProviderAnswer;
}

/** Kept apart from the outcome, because a refused resend ends nothing. */
const CHANGED_AT_BANK: ProviderNotice = {
  reference: 'changed_at_bank',
  kind: 'changed_at_bank',
  text: 'The bank’s own record of the payee was not what was signed. Countersign sent nothing to that record.',
};

export function applyUpdate(core: Core, record: Authorization, answer: ProviderAnswer): Promise<void> {
  return applyUpdates(core, [{ record, answer }]);
}

export function applyUpdates(core: Core, updates: readonly Update[]): Promise<void> {
  return withAuthorizations(
    core,
    updates.map(({ record }) => record),
    (records, tx) =>
      applyUnderLock(
        core,
        tx,
        updates.map(({ record, answer }, place) => ({ record: records[place] ?? record, answer })),
      ),
  );
}

/** The one way back, with at most one update for each record. A status that comes twice or out of order changes nothing. */
export async function applyUnderLock(core: Core, tx: Tx, updates: readonly Update[]): Promise<void> {
  const steps: Step[] = [];
  for (const { record, answer } of updates) {
    if (answer.state === 'adjusted') await appendAdjustment(core, tx, record, answer.adjustment, SYSTEM);
    else if (answer.state === 'noticed') await recordNotice(core, tx, record, answer.notice);
    else steps.push(...stepsFor(record, answer));
  }
  await transitionAll(core, tx, steps);
  for (const { record, answer } of updates) {
    if (answer.state === 'settled') await recordCameBack(core, tx, record.id, answer.adjustments ?? []);
    if (answer.state === 'not_taken' && answer.cause === 'payee_changed_at_bank')
      await recordNotice(core, tx, record, CHANGED_AT_BANK);
    if (answer.state === 'accepted')
      for (const notice of answer.notices ?? []) await recordNotice(core, tx, record, notice);
  }
}

function stepsFor(from: Authorization, answer: PaymentState | NotTaken): Step[] {
  // Once the provider has named the payment, only its final status changes anything.
  if (from.statement && (answer.state === 'accepted' || answer.state === 'not_taken')) return [];
  const result = answer.state === 'not_taken' ? {} : { statement: answer.statement };
  return [{ from, event: eventFor(answer), cause: { actor: SYSTEM, result } }];
}

function eventFor(update: PaymentState | NotTaken): Event {
  switch (update.state) {
    case 'settled':
      return { type: 'concluded', reason: 'paid' };
    case 'rejected':
      return { type: 'concluded', reason: update.cause };
    case 'accepted':
      return { type: 'accepted' };
    case 'not_taken':
      return { type: 'not_taken', cause: update.cause };
  }
}

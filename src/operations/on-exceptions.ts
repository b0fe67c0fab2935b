import { isNull } from 'drizzle-orm';
import type { Core } from '../authorizations/core.ts';
import { readAuthorizations } from '../authorizations/store.ts';
import { applyEvidence } from '../books/apply-evidence.ts';
import { applyConfirmedMatches } from '../books/entries.ts';
import { listExceptions, type Exception } from '../books/exceptions/list.ts';
import { booksLock } from '../books/import.ts';
import { payersUnder } from '../books/lumps.ts';
import { findSuggestion, suggestDebits, suggestPayments, type Suggestion } from '../books/suggestions.ts';
import { bankDecisions } from '../books/tables.ts';
import type { Db } from '../db/database.ts';
import { Refusal } from '../values/refusal.ts';
import type { ActionOf } from './actions.ts';
import type { Plan } from './plan.ts';
import { about } from './targets.ts';

export async function planMatch(core: Core, action: ActionOf<'match_entry'>): Promise<Plan> {
  const { account_id: accountId, movement, authorization_id: paymentId } = action;
  async function requireSuggestion(db: Db): Promise<Suggestion> {
    const found = await findSuggestion({ ...core, db }, { accountId, movement, paymentId });
    if (!found) throw noMatch();
    return found;
  }
  const suggestion = await requireSuggestion(core.db);
  return {
    ...about(suggestion.payment),
    alsoLocks: [booksLock(accountId)],
    warning: await matchWarning(core, suggestion),
    async run(tx, { actor, note = null }) {
      const { entry } = await requireSuggestion(tx);
      const decision = { authorizationId: paymentId, at: core.clock(), actor, note };
      // A match replaces an explanation of the debit, and never another match.
      const written = await tx
        .insert(bankDecisions)
        .values({ accountId, key: movement, ...decision })
        .onConflictDoUpdate({
          target: [bankDecisions.accountId, bankDecisions.key],
          set: decision,
          setWhere: isNull(bankDecisions.authorizationId),
        })
        .returning({ key: bankDecisions.key });
      if (written.length === 0) throw noMatch();
      await applyConfirmedMatches(tx, accountId, entry.day);
      await applyEvidence(core, tx, [paymentId]);
    },
  };
}

async function matchWarning(core: Core, { entry, payment }: Suggestion): Promise<string | undefined> {
  if (payment.finishedAt && payment.status !== 'completed')
    return 'This payment ended as unpaid. The match records that the bank paid it after all, and can’t be undone.';
  if ((await suggestPayments(core, [entry])).length > 1)
    return 'Another payment fits this debit too. A match can’t be undone, so check with the bank which one it is.';
  if ((await suggestDebits(core, [payment.id])).length > 1)
    return 'Another debit fits this payment too, so it may have been paid twice. The other debit stays unmatched.';
  return undefined;
}

function noMatch(): Refusal {
  return new Refusal(
    'state_changed',
    'That debit and that payment do not fit each other, or one of them is matched already.',
    'Nothing was done. Reload the page.',
  );
}

/** All or none: the note was written for exactly these. */
export async function planExplanation(core: Core, action: ActionOf<'explain'>): Promise<Plan> {
  const ids = [...new Set(action.exceptions)];
  if (ids.length === 0)
    throw new Refusal('nothing_chosen', 'No exception is ticked.', 'Tick those that your note explains.');
  async function requireOpen(db: Db): Promise<Exception[]> {
    const scope = { accountId: action.account_id, kind: action.kind };
    const open = await listExceptions({ ...core, db }, scope, { ids, limit: ids.length });
    if (open.length === ids.length) return open;
    throw new Refusal(
      'state_changed',
      'One of these exceptions has changed or has left the list.',
      'Nothing was done. Reload the page.',
    );
  }
  const exceptions = await requireOpen(core.db);
  const payments = await readAuthorizations(
    core.db,
    exceptions.flatMap(({ authorizationId }) => authorizationId ?? []),
  );
  const underLumps = await payersUnder(
    core.db,
    exceptions.flatMap(({ entryId }) => entryId ?? []),
  );
  return {
    concerns: [...payments.map(({ principalId }) => principalId), ...[...underLumps.values()].flat()],
    alsoLocks: exceptions.map(({ accountId }) => booksLock(accountId)),
    warning: exceptions.some(({ kind }) => kind === 'booked_unpaid')
      ? 'This includes a payment that the bank booked although it was not meant to be paid. Go on only if your note explains that too.'
      : undefined,
    authorizationId: payments.length === 1 ? payments[0]?.id : undefined,
    async run(tx, { actor, note = null }) {
      const [open, at] = [await requireOpen(tx), core.clock()];
      await tx
        .insert(bankDecisions)
        .values(open.map(({ accountId, key }) => ({ accountId, key, at, actor, note })));
    },
  };
}

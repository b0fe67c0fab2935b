import { addPayer, isPayer, removePayer } from '../accounts/payers.ts';
import type { Actor } from '../audit/events.ts';
import { recordAndNotify } from '../audit/notifications.ts';
import type { Core } from '../authorizations/core.ts';
import { openAuthorizations } from '../authorizations/read.ts';
import { cancelOrStopRetries } from '../authorizations/stop.ts';
import type { Db, Tx } from '../db/database.ts';
import { actsFor, samePersonAs } from '../identity/links.ts';
import { activePasskeys } from '../passkeys/passkeys.ts';
import { Refusal } from '../values/refusal.ts';
import type { ActionOf } from './actions.ts';
import type { Plan } from './plan.ts';
import { countStoppable, endingWarning, stoppableInWords } from './stoppable.ts';
import { requireKnownAccount, requirePerson } from './targets.ts';

export async function planPayerAddition(core: Core, action: ActionOf<'add_payer'>): Promise<Plan> {
  const { principal_id: principalId, account_id: accountId } = action;
  requireKnownAccount(core, accountId);
  await requirePerson(core, principalId);

  async function requireFit(db: Db): Promise<void> {
    if (await isPayer(db, principalId, accountId))
      throw new Refusal(
        'state_changed',
        'That person is already a payer of this account.',
        'Nothing was done.',
      );
    // Otherwise whoever has their password could enrol the first passkey, and pay with it.
    if ((await activePasskeys(db, principalId)).length === 0)
      throw new Refusal(
        'no_passkey',
        'That person has no passkey yet.',
        'Ask them to create one on their account page first.',
      );
  }
  await requireFit(core.db);

  return {
    concerns: [principalId],
    async run(tx, { actor }) {
      await requireFit(tx);
      const at = core.clock();
      await addPayer(tx, principalId, accountId, at);
      await recordAndNotify(core, tx, {
        at,
        type: 'payer_added',
        principalId,
        actor,
        data: { account_id: accountId },
      });
    },
  };
}

export async function planPayerRemoval(core: Core, action: ActionOf<'remove_payer'>): Promise<Plan> {
  const { principal_id: principalId, account_id: accountId } = action;
  const noSuchPayer = new Refusal(
    'not_found',
    'That person is no payer of this account.',
    'Nothing was done.',
  );
  if (!(await isPayer(core.db, principalId, accountId))) throw noSuchPayer;
  const concerns = [...new Set([principalId, ...(await samePersonAs(core.db, principalId))])];
  const open = await countStoppable(core, { principalIds: await actsFor(core.db, principalId), accountId });
  return {
    concerns,
    warning: open.waiting + open.scheduled > 0 ? endingWarning(stoppableInWords(open)) : undefined,
    async run(tx, { actor }) {
      if ((await endMemberships(core, tx, principalId, accountId, actor)).length === 0) throw noSuchPayer;
      // An identity that was linked just now is not locked, but has nothing open either: linking ended it all.
      for (const id of (await actsFor(tx, principalId)).filter((one) => concerns.includes(one))) {
        const records = (await openAuthorizations(tx, id)).filter(
          (record) => record.sourceAccountId === accountId,
        );
        await cancelOrStopRetries(core, tx, records, 'payer_removed', actor);
      }
    },
  };
}

/** Of one account, or of all. Gives the accounts' ids. */
export async function endMemberships(
  core: Core,
  tx: Tx,
  principalId: string,
  accountId: string | undefined,
  actor: Actor,
): Promise<string[]> {
  const at = core.clock();
  const accountIds = await removePayer(tx, principalId, accountId, at);
  for (const id of accountIds)
    await recordAndNotify(core, tx, {
      at,
      type: 'payer_removed',
      principalId,
      actor,
      data: { account_id: id },
    });
  return accountIds;
}

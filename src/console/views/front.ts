import type { Core } from '../../authorizations/core.ts';
import { displayTime } from '../../values/time-zone.ts';
import { allFreezes } from '../../policy/freezes.ts';
import { addSeconds, DAY_SECONDS } from '../../values/clock.ts';
import { fileTasks } from '../bank/overview.ts';
import { exceptionsTile } from '../exceptions/views.ts';
import { loadNames } from '../names.ts';
import { crossings } from '../queries/events.ts';
import { passkeysToActivate } from '../queries/people.ts';
import { owedRevocations, unknownOutcomes, waitingApprovals } from '../queries/records.ts';
import type { WhyNot } from '../standing.ts';
import { eventViews } from '../messages/events.ts';
import { capped, SHOWN } from './capped.ts';
import { chartsView, type Period } from './charts.ts';
import { freezeViews } from './freezes.ts';
import { heldView } from './held.ts';
import { proposalViews } from './proposals.ts';
import { doublePaymentViews } from './related.ts';
import { recordRows } from './rows.ts';
import { sealView } from './seal.ts';
import { webhooksAlarm } from './webhooks.ts';

const CROSSINGS_SHOWN = 5;
const RECENT_SECONDS = 7 * DAY_SECONDS;

export async function frontView(core: Core, whyNot: WhyNot, period: Period): Promise<object> {
  const { db } = core;
  const now = core.clock();
  const waiting = await waitingApprovals(db, now, SHOWN + 1);
  const unknown = await unknownOutcomes(db, now, SHOWN + 1);
  const passkeys = await passkeysToActivate(db, SHOWN + 1);
  const owed = await owedRevocations(db, SHOWN + 1);
  const { items } = await crossings(db, { size: CROSSINGS_SHOWN + 1 });
  const crossed = items.filter(({ at }) => at > addSeconds(now, -RECENT_SECONDS));
  const names = await loadNames(core, [
    ...passkeys.flatMap(({ id, principalId }) => [id, principalId]),
    ...owed.map(({ authorizationId }) => authorizationId),
  ]);

  return {
    whyNot: whyNot(),
    approvals: capped(await recordRows(core, waiting, ({ expiresAt }) => displayTime(expiresAt))),
    hasAccounts: core.policy.accounts.size > 0,
    exceptions: await exceptionsTile(core),
    held: await heldView(core),
    files: capped(await fileTasks(core)),
    unknown: capped(
      await recordRows(core, unknown, (record) => displayTime(record.processingAt ?? record.createdAt)),
    ),
    doubles: capped(await doublePaymentViews(core, { limit: SHOWN + 1 })),
    proposals: capped(await proposalViews(core, whyNot), Infinity),
    passkeys: capped(
      passkeys.map(({ id, principalId, createdAt }) => ({
        id,
        principalId,
        owner: names.identity(principalId),
        name: names.passkey(id),
        addedAt: displayTime(createdAt),
        whyNot: whyNot(principalId),
      })),
    ),
    revocations: capped(
      owed.map(({ authorizationId, owedSince }) => ({
        record: names.record(authorizationId),
        since: displayTime(owedSince),
      })),
    ),
    freezes: capped(await freezeViews(core, whyNot, await allFreezes(db)), Infinity),
    crossings: capped(await eventViews(core, crossed), CROSSINGS_SHOWN),
    webhooks: await webhooksAlarm(core),
    seal: await sealView(core),
    charts: await chartsView(core, period),
  };
}

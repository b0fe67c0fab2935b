import { setImmediate as nextTurn } from 'node:timers/promises';
import { SYSTEM, type Actor } from '../audit/events.ts';
import { providerDeadline, pauseOf, type Core } from '../authorizations/core.ts';
import { keepFunding } from '../authorizations/funding.ts';
import { isDue } from '../authorizations/lifecycle.ts';
import { oweRevocation } from '../authorizations/revoke.ts';
import { transitionAll, withAuthorizations, type Step, type Cause } from '../authorizations/store.ts';
import type { Authorization } from '../authorizations/tables.ts';
import { isTransfer, type Transfer } from '../authorizations/terms.ts';
import type { Tx } from '../db/database.ts';
import type { Funding, Mandate } from '../providers/contract.ts';
import { renewBudgetClaims } from '../requests/budgets.ts';
import { groupBy } from '../values/groups.ts';
import { loadReleaseFacts, loadRoom } from './release-facts.ts';
import { FIRST_LOOK_UP_SECONDS, send, type Sendable } from './send.ts';
import { verdictsOn, type Consent, type Verdict } from './verdict.ts';

export type Released =
  /** One for each payment: it resolves once the provider has answered or its deadline has passed. Nobody has to wait. */
  | { kind: 'sending'; answered: Promise<void>[] }
  /** Nothing was sent. The record says where it stands. */
  | { kind: 'stay' };

/**
 * Step 4, the one way out and the point of no return. It checks everything again and commits `processing`, for
 * each record that is still in the stage that got the consent. Then it hands the payments to the sender. Several
 * company payments may share its transaction, and each is judged on its own.
 */
export async function release(
  core: Core,
  wanted: Authorization[],
  consent: Consent,
  actor: Actor,
): Promise<Released> {
  const records = consent.source === 'account' ? await withoutPaused(core, wanted) : wanted;
  if (records.length === 0) return { kind: 'stay' };
  const stages = new Map(records.map(({ id, stage }) => [id, stage]));
  const payments = await withAuthorizations(core, records, async (current, tx) => {
    const transfers = current
      .filter(isTransfer)
      .filter((one) => consent.source !== 'account' || (!one.byFile && isDue(one, core.clock())));
    const committed = await commit(core, tx, await recheckAll(core, tx, transfers, consent), stages, {
      actor,
    });
    const sendable = committed.map((payment) => ({ ...payment, deadline: providerDeadline(core) }));
    if (sendable.length === 0 && consent.source === 'grant')
      for (const record of records) await oweRevocation(core, tx, record);
    return sendable;
  });
  return payments.length > 0 ? { kind: 'sending', answered: send(core, payments) } : { kind: 'stay' };
}

/**
 * While its provider has asked for a pause, a payment stays scheduled and can still be cancelled. Its job comes a
 * moment after those of the payments in flight.
 */
export async function withoutPaused(core: Core, records: Authorization[]): Promise<Authorization[]> {
  const going: Authorization[] = [];
  for (const [id, own] of groupBy(records, ({ terms }) => terms.provider)) {
    const pause = pauseOf(core, id);
    if (pause === 0) going.push(...own);
    else await core.jobs.enqueue(core.db, 'release', `after ${id}`, pause + FIRST_LOOK_UP_SECONDS, id);
  }
  return going;
}

/** The same step for a payment file, in the transaction that stores its bytes. Call under the payers' locks. */
export async function releaseIntoFile(
  core: Core,
  tx: Tx,
  records: Transfer[],
  fileId: string,
  actor: Actor,
): Promise<Transfer[]> {
  const verdicts = await recheckAll(core, tx, records, { source: 'account' });
  const stages = new Map(records.map(({ id, stage }) => [id, stage]));
  return (await commit(core, tx, verdicts, stages, { actor, result: { fileId } })).map(
    ({ record }) => record,
  );
}

async function recheckAll(
  core: Core,
  tx: Tx,
  records: Transfer[],
  consent: Consent,
): Promise<Map<Transfer, Verdict>> {
  const verdicts = new Map<Transfer, Verdict>();
  if (records.length === 0) return verdicts;
  const all = await loadReleaseFacts(core, tx, records);
  for (const [record, verdict] of verdictsOn(core, all, consent, await loadRoom(core, tx, all))) {
    verdicts.set(record, verdict);
    // A file's thousands of signatures must not keep pages waiting.
    if (verdicts.size % 100 === 0) await nextTurn();
    if (verdict.kind === 'unsigned')
      core.log.error(
        { authorizationId: record.id },
        'a payment’s signatures do not cover it, so it is not sent',
      );
  }
  return verdicts;
}

/** With `processing` commit the token for a resend or the day in the budgets, and the job that follows after a crash. */
async function commit(
  core: Core,
  tx: Tx,
  verdicts: Map<Transfer, Verdict>,
  stages: ReadonlyMap<string, number>,
  cause: Cause,
): Promise<Omit<Sendable, 'deadline'>[]> {
  const steps = [...verdicts].flatMap(([from, verdict]): (Step & { authority?: Funding | Mandate })[] => {
    if (verdict.kind === 'unsigned') return [];
    if (verdict.kind === 'stop')
      return [{ from, event: { type: 'stopped', reason: verdict.reason }, cause: { actor: SYSTEM } }];
    if (verdict.kind === 'hold')
      return [{ from, event: { type: 'held', hold: verdict.hold }, cause: { actor: SYSTEM } }];
    return [
      {
        from,
        event: { type: 'committed', fromStage: stages.get(from.id) ?? -1 },
        cause,
        authority: verdict.authority,
      },
    ];
  });
  const committed = (await transitionAll(core, tx, steps)).flatMap(({ record, error }, place) => {
    const authority = steps[place]?.authority;
    return authority && !error && isTransfer(record) ? [{ record, authority }] : [];
  });
  await Promise.all([
    renewBudgetClaims(
      tx,
      committed.map(({ record }) => record),
    ),
    ...committed.flatMap(({ record, authority }) =>
      'token' in authority ? [keepFunding(tx, core.keyring, record, authority)] : [],
    ),
    ...committed.flatMap(({ record: { id, byFile, terms } }) =>
      byFile ? [] : [core.jobs.enqueue(tx, 'reconcile', id, FIRST_LOOK_UP_SECONDS, terms.provider)],
    ),
  ]);
  return committed;
}

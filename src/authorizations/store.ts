import { SYSTEM, type Actor } from '../audit/events.ts';
import { recordAndNotify } from '../audit/notifications.ts';
import type { Db, Tx } from '../db/database.ts';
import { lockPrincipal } from '../db/locks.ts';
import { canonicalDigest } from '../values/digest.ts';
import { announceChange } from './changes.ts';
import type { Core } from './core.ts';
import { discardFunding } from './funding.ts';
import { advance, isExpired, type TransitionError, type Event } from './lifecycle.ts';
import { oweRevocation } from './revoke.ts';
import { insertRows, readAuthorization, updateRow, type Turn } from './rows.ts';
import { isFinal } from './status.ts';
import type { Authorization } from './tables.ts';

export { readAuthorization };

/** Who took a step, and what the step leaves behind. */
export interface Cause {
  actor: Actor;
  /** Goes into the audit event. */
  evidence?: Record<string, unknown>;
  /** Goes into the record. The statement and the card also go into the audit event. */
  result?: Partial<Pick<Authorization, 'providerRef' | 'statement' | 'linkedCard'>>;
}

export function insertRecord(db: Db, record: Authorization, actor: Actor, turn: Turn): Promise<boolean> {
  const data = { status: record.status, terms_digest: canonicalDigest(record.terms).toString('base64url') };
  return insertRows(db, record, { actor, data }, turn);
}

/** Runs `work` in a transaction, on the record as it is under its principal's lock, expired if due. */
export function withAuthorization<Result>(
  core: Core,
  { id, principalId }: Pick<Authorization, 'id' | 'principalId'>,
  work: (record: Authorization, tx: Tx) => Promise<Result>,
): Promise<Result> {
  return core.db.transaction(async (tx) => {
    const [, record] = await Promise.all([lockPrincipal(tx, principalId), readAuthorization(tx, id)]);
    if (!record) throw new Error('Records are never deleted');
    return work(await expireIfOverdue(core, tx, record), tx);
  });
}

async function expireIfOverdue(core: Core, tx: Tx, record: Authorization): Promise<Authorization> {
  if (!isExpired(record, core.clock())) return record;
  return (await transition(core, tx, record, { type: 'expired' }, { actor: SYSTEM })).record;
}

/**
 * The only writer of a record's progress. The change, its audit event, its notice and the clean-up that
 * an ending needs commit together (G6). With an error, nothing is written.
 */
export async function transition(
  core: Core,
  tx: Tx,
  from: Authorization,
  step: Event,
  { actor, evidence, result }: Cause,
): Promise<{ record: Authorization; error?: TransitionError }> {
  const now = core.clock();
  const change = advance(from, step, now);
  if (typeof change === 'string') return { record: from, error: change };

  const {
    providerRef = from.providerRef,
    statement = from.statement,
    linkedCard = from.linkedCard,
  } = result ?? {};
  const record = { ...from, ...change, providerRef, statement, linkedCard };
  const { id, principalId, status, reason, stage } = record;
  const data = { status, reason, stage, statement: result?.statement, card: result?.linkedCard, ...evidence };

  const writes: Promise<unknown>[] = [
    updateRow(tx, record, from.stage),
    recordAndNotify(core, tx, { at: now, type: step.type, principalId, authorizationId: id, actor, data }),
  ];
  if (isFinal(status) && record.processingAt) writes.push(discardFunding(tx, record));
  // Calls wait for an ending or for a second approval to become due, so no other step wakes them.
  if (isFinal(status) || status === 'awaiting_approval') writes.push(announceChange(tx, id));
  await Promise.all(writes);
  if (isFinal(status) && status !== 'completed' && record.visitedAt) await oweRevocation(core, tx, id);
  if (isFinal(status) && core.webhook) await core.jobs.enqueue(tx, 'webhook', id, 0);
  return { record };
}

/** One step in a transaction of its own. Gives the record as it then is, moved or not. */
export function tryTransition(
  core: Core,
  record: Authorization,
  step: Event,
  cause: Cause,
): Promise<Authorization> {
  return withAuthorization(
    core,
    record,
    async (current, tx) => (await transition(core, tx, current, step, cause)).record,
  );
}

import { and, eq, sql } from 'drizzle-orm';
import { SYSTEM, type Actor, type NewEvent } from '../audit/events.ts';
import { recordAndNotify } from '../audit/notifications.ts';
import { auditEvents } from '../audit/tables.ts';
import { builtOnce } from '../db/built-once.ts';
import { insertAll, type Write } from '../db/bulk.ts';
import type { Db, Tx } from '../db/database.ts';
import { lockPrincipal, lockPrincipals } from '../db/locks.ts';
import { secondsBetween } from '../values/clock.ts';
import { canonicalDigestIn } from '../values/digest.ts';
import { announceChange } from './changes.ts';
import type { Core } from './core.ts';
import { discardFunding } from './funding.ts';
import { advance, endsAWait, isExpired, type Event, type TransitionError } from './lifecycle.ts';
import { oweRevocation } from './revoke.ts';
import { stepsThatFollow } from './runs.ts';
import { isFinal } from './status.ts';
import { AUTHORIZATION, authorizations, type Authorization } from './tables.ts';
import { tellOfTransitions } from './telling.ts';

/** Who caused a transition, and what it leaves behind. */
export interface Cause {
  actor: Actor;
  /** Goes into the audit event. */
  evidence?: Record<string, unknown>;
  /** Goes into the record. The statement and the card also go into the audit event. */
  result?: Partial<Pick<Authorization, 'providerRef' | 'fileId' | 'statement' | 'linkedCard'>>;
}

export interface Step {
  from: Authorization;
  event: Event;
  cause: Cause;
}

/** The record as it is after a step, or as it stays. */
export interface Moved {
  record: Authorization;
  error?: TransitionError;
}

export interface Taken extends Step {
  change: Partial<Authorization>;
  record: Authorization;
}

const byId = builtOnce((db) =>
  db
    .select(AUTHORIZATION)
    .from(authorizations)
    .where(eq(authorizations.id, sql.placeholder('id'))),
);

const byIds = builtOnce((db) =>
  db
    .select(AUTHORIZATION)
    .from(authorizations)
    // Through a subquery, so that the plan does not depend on how many there are, and is kept.
    .where(sql`id = any(array(select unnest(${sql.placeholder('ids')}::text[])))`),
);

export async function readAuthorization(db: Db, id: string): Promise<Authorization | undefined> {
  return (await byId(db, { id }))[0];
}

/** For an id that a record or a table gave. */
export async function mustRead(db: Db, id: string): Promise<Authorization> {
  const record = await readAuthorization(db, id);
  if (!record) throw new Error('Records are never deleted');
  return record;
}

export async function readAuthorizations(db: Db, ids: string[]): Promise<Authorization[]> {
  return ids.length === 0 ? [] : byIds(db, { ids });
}

/** The writes that store new records, each with its `requested` event (G6). */
export function insertsOf(records: Authorization[]): (Write | undefined)[] {
  const events = records.map(
    ({ id: authorizationId, principalId, clientId, createdAt: at, status, terms }) => ({
      at,
      type: 'requested',
      principalId,
      authorizationId,
      actor: { kind: 'agent', principalId, clientId } as const,
      data: { status, terms_digest: canonicalDigestIn('base64url', terms) },
    }),
  );
  return [insertAll(authorizations, records), insertAll(auditEvents, events)];
}

/** Runs `work` in a transaction, on the record as it is under its principal's lock, expired if overdue. */
export function withAuthorization<Result>(
  core: Core,
  { id, principalId }: Pick<Authorization, 'id' | 'principalId'>,
  work: (record: Authorization, tx: Tx) => Promise<Result>,
): Promise<Result> {
  return core.db.transaction(async (tx) => {
    const [, record] = await Promise.all([lockPrincipal(tx, principalId), mustRead(tx, id)]);
    return work(await expireIfOverdue(core, tx, record), tx);
  });
}

/** The same for several records, which `work` gets in the order given. */
export function withAuthorizations<Result>(
  core: Core,
  wanted: readonly Pick<Authorization, 'id' | 'principalId'>[],
  work: (records: Authorization[], tx: Tx) => Promise<Result>,
): Promise<Result> {
  const ids = wanted.map(({ id }) => id);
  return core.db.transaction(async (tx) => {
    const [, stored] = await Promise.all([
      lockPrincipals(
        tx,
        wanted.map(({ principalId }) => principalId),
      ),
      readAuthorizations(tx, ids),
    ]);
    const found = new Map(stored.map((record) => [record.id, record]));
    const records: Authorization[] = [];
    for (const record of ids.flatMap((id) => found.get(id) ?? []))
      records.push(await expireIfOverdue(core, tx, record));
    if (records.length !== ids.length) throw new Error('Records are never deleted');
    return work(records, tx);
  });
}

/** A line expires with its whole run. */
async function expireIfOverdue(core: Core, tx: Tx, record: Authorization): Promise<Authorization> {
  if (!isExpired(record, core.clock())) return record;
  const overdue = record.runId ? await mustRead(tx, record.runId) : record;
  const expired = await transition(core, tx, overdue, { type: 'expired' }, { actor: SYSTEM });
  return record.runId ? mustRead(tx, record.id) : expired.record;
}

export async function transition(
  core: Core,
  tx: Tx,
  from: Authorization,
  event: Event,
  cause: Cause,
): Promise<Moved> {
  const [moved = { record: from }] = await transitionAll(core, tx, [{ from, event, cause }]);
  return moved;
}

/**
 * The only writer of records' states. Each change, its audit event, its notice, the clean-up that an ending needs
 * and what follows for a run commit together (G6). For a step with an error, nothing is written.
 */
export async function transitionAll(core: Core, tx: Tx, steps: Step[]): Promise<Moved[]> {
  // For work that was under way when the clock jumped. It ends as after a crash, and another replica takes it up.
  const clockFault = core.clockFault?.();
  if (clockFault) throw new Error(clockFault);
  const now = core.clock();
  const taken: Taken[] = [];
  const results = steps.map((step): Moved => {
    const advanced = advance(step.from, step.event, now);
    if (typeof advanced === 'string') return { record: step.from, error: advanced };
    const change = { ...advanced, ...step.cause.result };
    const record = { ...step.from, ...change };
    taken.push({ ...step, change, record });
    return { record };
  });
  if (taken.length === 0) return results;

  const records = taken.map(({ record }) => record);
  const ended = records.filter(({ status }) => isFinal(status));
  await Promise.all([
    ...taken.map(({ from, change }) => update(tx, from, change)),
    recordAndNotify(core, tx, ...taken.map((one) => eventOf(one, now))),
    ...ended.filter(({ processingAt }) => processingAt).map((record) => discardFunding(tx, record)),
    announceChange(tx, ...records.filter(endsAWait).map(({ id }) => id)),
  ]);
  for (const record of ended)
    if (record.status !== 'completed' && record.visitedAt) await oweRevocation(core, tx, record);
  await scheduleReleases(core, tx, taken, now);
  await tellOfTransitions(core, tx, records, now);
  await transitionAll(core, tx, await stepsThatFollow(tx, taken));

  const unsent = ended.filter((one) => one.sourceAccountId && !one.processingAt).map(({ id }) => id);
  if (unsent.length === 0 || !(await core.bookLate(core, tx, unsent))) return results;
  const current = new Map((await readAuthorizations(tx, unsent)).map((record) => [record.id, record]));
  return results.map((moved) => ({ ...moved, record: current.get(moved.record.id) ?? moved.record }));
}

function eventOf({ record, change, event, cause }: Taken, at: Date): NewEvent {
  const { id: authorizationId, principalId, status, reason, stage, runId } = record;
  const data = {
    status,
    reason,
    stage,
    run_id: runId ?? undefined,
    hold: change.heldFor ?? undefined,
    file_id: change.fileId,
    statement: change.statement,
    card: change.linkedCard,
    ...cause.evidence,
  };
  return { at, type: event.type, principalId, authorizationId, actor: cause.actor, data };
}

/** Payments that fall due together at one provider share a job. One that is due now is released by whoever signed it. */
async function scheduleReleases({ jobs }: Core, tx: Tx, taken: Taken[], now: Date): Promise<void> {
  const releases = taken.flatMap(
    ({
      record: {
        byFile,
        terms: { provider },
      },
      change: { dueAt },
    }) =>
      dueAt && dueAt > now && !byFile
        ? [[`${dueAt.toISOString()} ${provider}`, { dueAt, provider }] as const]
        : [],
  );
  for (const [occasion, { dueAt, provider }] of new Map(releases))
    await jobs.enqueue(tx, 'release', occasion, Math.ceil(secondsBetween(now, dueAt)), provider);
}

/** The shape names the members to change. A null is part of it, because Drizzle can't encode one for a placeholder. */
const updateColumns = builtOnce((db, shape) =>
  db
    .update(authorizations)
    .set(
      JSON.parse(shape, (member, value: unknown) =>
        value === true ? sql.placeholder(member) : value,
      ) as object,
    )
    .where(
      and(eq(authorizations.id, sql.placeholder('id')), eq(authorizations.stage, sql.placeholder('from'))),
    )
    .returning({ id: authorizations.id }),
);

async function update(tx: Tx, { id, stage }: Authorization, change: Partial<Authorization>): Promise<void> {
  const shape = Object.entries(change).map(([member, value]) => [
    member,
    value === null || value === undefined ? value : true,
  ]);
  const updated = await updateColumns(
    tx,
    { ...change, id, from: stage },
    JSON.stringify(Object.fromEntries(shape)),
  );
  if (updated.length === 0) throw new Error('A record changed without its principal’s lock');
}

/** One transition in a transaction of its own. Gives the record as it then is, moved or not. */
export function tryTransition(
  core: Core,
  record: Authorization,
  event: Event,
  cause: Cause,
): Promise<Authorization> {
  return withAuthorization(
    core,
    record,
    async (current, tx) => (await transition(core, tx, current, event, cause)).record,
  );
}

import { and, asc, lte, sql, eq, not, type SQL } from 'drizzle-orm';
import { SYSTEM } from '../audit/events.ts';
import { providerDeadline, outliveRequest, pauseOf, type Core } from '../authorizations/core.ts';
import { isDue } from '../authorizations/lifecycle.ts';
import { readAuthorization } from '../authorizations/store.ts';
import { AWAITS_RELEASE } from '../authorizations/expressions.ts';
import { AUTHORIZATION, authorizations, type Authorization } from '../authorizations/tables.ts';
import { isTransfer, transferOrderOf, type Transfer } from '../authorizations/terms.ts';
import { isOutage } from '../db/outage.ts';
import { findRail } from '../providers/choose.ts';
import { release, withoutPaused } from './release.ts';

const BATCH_SIZE = 200;
/** So many share a release. The next are released once no more than as many are still with the provider. */
const GROUP_SIZE = 10;
const MAX_PROBES = 3;
/** Well within the time for which a job may run. */
const SHIFT_MS = 60_000;
const PROVIDER = sql<string>`terms ->> 'provider'`;

/** For whoever has just made a payment due. It waits for a transfer's release, but not for a run's, nor for the provider. */
export async function releaseIfDue(core: Core, authorizationId: string): Promise<void> {
  const record = await readAuthorization(core.db, authorizationId);
  if (record?.byFile) return;
  if (record?.status === 'active') void releaseRun(core, record);
  else if (record && isDue(record, core.clock()))
    await release(core, [record], { source: 'account' }, SYSTEM);
}

/** Resolves when each line that is due has been answered or left for the job. It never rejects. */
export function releaseRun(core: Core, { id, terms }: Authorization): Promise<void> {
  const releasing = releaseDueAt(core, terms.provider, id).catch((error: unknown) =>
    core.log.warn({ err: error, authorizationId: id }, 'a run’s lines are left to the release job'),
  );
  return outliveRequest(core, releasing);
}

/** Each provider's payments go at its own pace. */
export async function releaseAllDue(core: Core): Promise<void> {
  await Promise.all((await providersWithDue(core)).map((providerId) => releaseDueAt(core, providerId)));
}

/** Releases what is due at one provider, or one run's share of it, longest due first. Safe to run on several replicas at once. */
export async function releaseDueAt(core: Core, providerId: string, runId?: string): Promise<void> {
  const endsAt = performance.now() + SHIFT_MS;
  const mustStop = (): boolean =>
    core.changes.draining || Boolean(core.clockFault?.()) || performance.now() > endsAt;
  const unanswered = new Set<Promise<unknown>>();
  let batch: Authorization[] = [];
  do {
    if (mustStop()) return scheduleOverlooked(core);
    batch = await dueRecords(core, providerId, batch.at(-1), runId);
    const queue = await withoutUnreachable(core, providerId, await withoutPaused(core, batch));
    while (queue.length > 0 && !mustStop()) {
      for (const answered of await releaseGroup(core, queue.splice(0, GROUP_SIZE))) {
        const tracked: Promise<unknown> = answered.then(() => unanswered.delete(tracked));
        unanswered.add(tracked);
      }
      // So that a slow provider sets the pace, and no payment's deadline passes while it waits in line.
      while (unanswered.size > GROUP_SIZE) await Promise.race(unanswered);
    }
  } while (batch.length > 0);
  await Promise.all(unanswered);
}

/** For a payment whose own release was lost to a crash or an error, or came early by this replica's clock. */
export async function scheduleOverlooked(core: Core): Promise<void> {
  for (const providerId of await providersWithDue(core))
    await core.jobs.enqueue(core.db, 'release', `overlooked ${providerId}`, 0, providerId);
}

/**
 * A payment that is sent into silence can no longer be cancelled, and may have to be settled by hand. So the provider
 * is first asked a harmless question. If it gives no answer, its payments stay scheduled until it does or they are held.
 */
async function withoutUnreachable(
  core: Core,
  providerId: string,
  batch: Authorization[],
): Promise<Authorization[]> {
  const probes = batch.filter(isTransfer).slice(0, MAX_PROBES);
  if (probes.length === 0 || (await answersAbout(core, providerId, probes))) return batch;
  return batch.filter(({ expiresAt }) => expiresAt <= core.clock());
}

/** Any one answer will do: a provider may fail on a single payment. */
async function answersAbout(core: Core, providerId: string, records: Transfer[]): Promise<boolean> {
  let failure: unknown;
  for (const { terms } of records) {
    try {
      await findRail(core.providers, providerId)?.lookUp(
        transferOrderOf(terms, null),
        providerDeadline(core),
      );
      return true;
    } catch (error) {
      // The release then keeps them back, and knows for how long.
      if (pauseOf(core, providerId) > 0) return true;
      failure = error;
    }
  }
  core.log.error(
    { err: failure, provider: providerId },
    'due payments wait, because their provider does not answer',
  );
  return false;
}

/** After an error nothing was written, and one payment must not hold up the others, so each is then tried alone. */
async function releaseGroup(core: Core, records: Authorization[]): Promise<Promise<void>[]> {
  try {
    const released = await release(core, records, { source: 'account' }, SYSTEM);
    return released.kind === 'sending' ? released.answered : [];
  } catch (error) {
    const authorizationIds = records.map(({ id }) => id);
    core.log.error(
      { err: error, authorizationIds },
      'due payments were not released, and will be tried again',
    );
    if (records.length === 1 || isOutage(error)) return [];
    const answers = [];
    for (const record of records) answers.push(...(await releaseGroup(core, [record])));
    return answers;
  }
}

function isDueNow({ clock }: Core): SQL | undefined {
  return and(AWAITS_RELEASE, not(authorizations.byFile), lte(authorizations.dueAt, clock()));
}

async function providersWithDue(core: Core): Promise<string[]> {
  const rows = await core.db.selectDistinct({ id: PROVIDER }).from(authorizations).where(isDueNow(core));
  return rows.map(({ id }) => id);
}

function dueRecords(
  core: Core,
  providerId: string,
  after?: Authorization,
  runId?: string,
): Promise<Authorization[]> {
  const { dueAt, id } = authorizations;
  const isLater = after && sql`(${dueAt}, ${id}) > (${after.dueAt?.toISOString()}, ${after.id})`;
  return core.db
    .select(AUTHORIZATION)
    .from(authorizations)
    .where(
      and(
        isDueNow(core),
        eq(PROVIDER, providerId),
        isLater,
        runId ? eq(authorizations.runId, runId) : undefined,
      ),
    )
    .orderBy(asc(dueAt), asc(id))
    .limit(BATCH_SIZE);
}

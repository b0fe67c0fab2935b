import { setTimeout as sleep } from 'node:timers/promises';
import type { Job, JobResult, PgBoss } from 'pg-boss';
import type { Core } from '../authorizations/core.ts';
import { readAuthorization } from '../authorizations/store.ts';
import { JOB_NAMES, type JobName } from '../db/jobs.ts';
import { HANDLERS, sweep } from './handlers.ts';
import { SWEEP, type JobData } from './queue.ts';

/**
 * The jobs that wait for a provider, and how many of each run at once for one provider, on all replicas together.
 * A transaction list makes many calls.
 */
const AT_ONCE_FOR_A_PROVIDER: Partial<Record<JobName, number>> = {
  reconcile: 50,
  'look-up': 50,
  revoke: 50,
  // Each takes all that is due, so a second would only wait for the same locks, and keep a connection from pages.
  release: 1,
  'fetch-transactions': 10,
};

const POLLING = { pollingIntervalSeconds: 1, batchSize: 10, perJobResults: true } as const;
/** Most jobs find nothing left to do, and end together within this time. */
const QUICK_MS = 200;

export async function startWorkers(boss: PgBoss, core: Core): Promise<void> {
  for (const name of JOB_NAMES) {
    const limit = AT_ONCE_FOR_A_PROVIDER[name];
    await (limit ? workWithoutWaiting(boss, core, name, limit) : workInBatches(boss, core, name));
  }
  await boss.work(SWEEP, { pollingIntervalSeconds: 5 }, async () => {
    if (core.clockFault?.()) return;
    await sweep(core).catch((error: unknown) => core.log.warn({ err: error }, 'the sweep failed'));
  });
  await boss.schedule(SWEEP, '* * * * *');
}

/** No more jobs are taken. Those under way go on. */
export async function stopWorkers(boss: PgBoss): Promise<void> {
  await Promise.all([...JOB_NAMES, SWEEP].map((name) => boss.offWork(name, { wait: false })));
}

async function workInBatches(boss: PgBoss, core: Core, name: JobName): Promise<void> {
  await boss.work(name, { ...POLLING, burstWhenBatchFull: true }, (jobs: Job<JobData>[]) =>
    Promise.all(jobs.map((job) => run(core, name, job))),
  );
}

/**
 * A pg-boss worker fetches nothing while it has jobs, and each idle one polls. So a worker that gets some retires
 * with them, and a new one takes its place: no job waits for another, and one worker polls. pg-boss passes over the jobs
 * of a provider that is at its limit.
 */
async function workWithoutWaiting(boss: PgBoss, core: Core, name: JobName, limit: number): Promise<void> {
  const id = await boss.work(name, { ...POLLING, groupConcurrency: limit }, async (jobs: Job<JobData>[]) => {
    // One that was told to stop while it fetched has no successor.
    if (boss.getWipData().some((worker) => worker.id === id && worker.state === 'active'))
      await Promise.all([
        workWithoutWaiting(boss, core, name, limit),
        boss.offWork(name, { id, wait: false }),
      ]);
    const running = new Map(jobs.map((job) => [job, run(core, name, job)]));
    const results = Promise.all(running.values());
    // Each then gives up its place as it ends, or one provider's slow job would keep another's places taken.
    if (!(await Promise.race([results, sleep(QUICK_MS, null, { ref: false })])))
      await Promise.allSettled([...running].map(async ([job, result]) => endAlone(boss, job, await result)));
    return results;
  });
}

function endAlone(boss: PgBoss, job: Job<JobData>, { status }: JobResult): Promise<unknown> {
  return status === 'completed' ? boss.complete(job.name, job) : boss.fail(job.name, job);
}

/** Catches the error itself: pg-boss would store it whole, with a query's parameters, in the job's row. */
async function run(core: Core, name: JobName, { id, data, groupId }: Job<JobData>): Promise<JobResult> {
  // Taken in the moment before the workers were stopped.
  if (core.clockFault?.()) return { id, status: 'failed' };
  try {
    if (groupId || !(await requeueForItsProvider(core, name, data.subjectId)))
      await HANDLERS[name](core, data.subjectId, groupId ?? undefined);
    return { id, status: 'completed' };
  } catch (error) {
    core.log.warn({ err: error, job: name, ...data }, 'a job failed and will be retried');
    return { id, status: 'failed' };
  }
}

/** An earlier version's job names no provider, so no limit would hold for it or its successors. Says whether it was one. */
async function requeueForItsProvider(core: Core, name: JobName, subjectId: string): Promise<boolean> {
  const record = AT_ONCE_FOR_A_PROVIDER[name] ? await readAuthorization(core.db, subjectId) : undefined;
  if (record) await core.jobs.enqueue(core.db, name, subjectId, 0, record.terms.provider);
  return record !== undefined;
}

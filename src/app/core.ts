import { listenForChanges } from '../authorizations/changes.ts';
import type { Core } from '../authorizations/core.ts';
import { bookLate } from '../books/late-bookings.ts';
import type { Database, Db } from '../db/database.ts';
import { openQueue, type JobQueue } from '../jobs/queue.ts';
import type { Policy } from '../policy/policy.ts';
import type { Adapter, ProviderState } from '../providers/contract.ts';
import { stateOf } from '../providers/state.ts';
import { digestPlainKeys, openDigestKey } from '../requests/digest-key.ts';
import { systemClock, type Clock } from '../values/clock.ts';
import { createKeyring } from '../values/keyring.ts';
import type { Log } from '../values/log.ts';
import type { ClockWatch } from './clock-watch.ts';

export interface CoreSettings {
  /** The public origin. Its host name is the passkey domain. */
  origin: string;
  encryptionKeys: [Buffer, ...Buffer[]];
  providers: Adapter[];
  providerDeadlineSeconds: number;
  policy: Policy;
  mailer?: Core['mailer'];
  webhook?: Core['webhook'];
}

export interface Surroundings {
  /** Already prepared, and closed by whoever opened it. */
  database: Database;
  log: Log;
  clock?: Clock | undefined;
  /** Stopped by whoever started it. The sandbox has none, since it moves its clock on purpose. */
  clockWatch?: ClockWatch | undefined;
}

export function adapterStateOf(settings: CoreSettings, db: Db, providerId: string): ProviderState {
  const { encryptionKeys, providerDeadlineSeconds } = settings;
  return stateOf({ db, keyring: createKeyring(encryptionKeys), providerDeadlineSeconds }, providerId);
}

/** Opens no port and works no job, though it can enqueue them. The caller stops the queue. */
export async function openCore(
  settings: CoreSettings,
  { database, log, clock = systemClock, clockWatch }: Surroundings,
): Promise<{ core: Core; queue: JobQueue }> {
  const { origin, policy, providers, providerDeadlineSeconds } = settings;
  const keyring = createKeyring(settings.encryptionKeys);
  const digestKey = await openDigestKey(database.db, keyring);
  await digestPlainKeys(database.db, digestKey);
  for (const adapter of providers) await adapter.open?.(adapterStateOf(settings, database.db, adapter.id));
  const queue = await openQueue(database, log);
  const core: Core = {
    db: database.db,
    requestPool: database.requestPool,
    clock,
    clockFault: clockWatch?.fault,
    log,
    origin,
    relyingParty: { id: new URL(origin).hostname, origin },
    policy,
    keyring,
    digestKey,
    providers,
    providerDeadlineSeconds,
    jobs: queue,
    mailer: settings.mailer,
    webhook: settings.webhook,
    bookLate,
    workUnderWay: new Set(),
    changes: await listenForChanges(database),
  };
  return { core, queue };
}

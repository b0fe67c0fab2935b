import type { Outbox } from '../audit/notifications.ts';
import type { Database, Tx } from '../db/database.ts';
import type { PasskeyContext } from '../passkeys/ceremony.ts';
import type { Policy } from '../policy/policy.ts';
import { hasConsent } from '../providers/choose.ts';
import type { Adapter, Provider } from '../providers/contract.ts';
import type { Keyring } from '../values/keyring.ts';
import type { Log } from '../values/log.ts';
import type { Changes } from './changes.ts';
import type { Terms } from './terms.ts';

/** What the steps depend on. It holds no state about any record: that is all in the database. */
export interface Core extends PasskeyContext, Outbox {
  requestPool: Database['requestPool'];
  /** The public origin, with no trailing slash. */
  origin: string;
  policy: Policy;
  keyring: Keyring;
  /** Idempotency keys are stored as digests under this secret. */
  digestKey: string;
  /** In order of preference. */
  providers: readonly Adapter[];
  providerDeadlineSeconds: number;
  /** Absent when webhooks are off. */
  webhook?: { url: string; secrets: string[] } | undefined;
  /** Says how this replica's clock is off, while it is. Absent where nothing watches it, as in the sandbox. */
  clockFault?: (() => string | undefined) | undefined;
  /** Asks the books about company payments that have just ended unsent, and gives whether the bank paid any. */
  bookLate: (core: Core, tx: Tx, endedIds: string[]) => Promise<boolean>;
  changes: Changes;
  /** Calls to providers that no request waits for, so that shutdown can. */
  workUnderWay: Set<Promise<unknown>>;
  log: Log;
}

/** Shutdown waits for this work, even when its request has been answered. */
export function outliveRequest<Result>({ workUnderWay }: Core, work: Promise<Result>): Promise<Result> {
  const tracked = work.finally(() => workUnderWay.delete(tracked));
  workUnderWay.add(tracked);
  return tracked;
}

export function adapterOf(core: Core, terms: Terms): Adapter {
  const provider = core.providers.find(({ id }) => id === terms.provider);
  if (!provider) throw new Error(`The provider ${terms.provider} is no longer configured`);
  return provider;
}

/** For a record that needs a person's consent. */
export function providerOf(core: Core, terms: Terms): Provider {
  const adapter = adapterOf(core, terms);
  if (!hasConsent(adapter)) throw new Error(`The provider ${terms.provider} takes no consent`);
  return adapter;
}

/** Whole seconds until a provider that has asked for a pause may be called again. */
export function pauseOf({ providers }: Core, providerId: string): number {
  return Math.ceil(providers.find(({ id }) => id === providerId)?.secondsToWait?.() ?? 0);
}

export function providerDeadline(core: Core): AbortSignal {
  return AbortSignal.timeout(core.providerDeadlineSeconds * 1000);
}

/** A random id and nothing else: holding the link proves nothing. */
export function confirmUrl(core: Core, authorizationId: string): string {
  return `${core.origin}/confirm/${authorizationId}`;
}

export function returnUrl(origin: string, providerId: string): string {
  return `${origin}/return/${providerId}`;
}

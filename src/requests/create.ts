import { isDeepStrictEqual } from 'node:util';
import type { Core } from '../authorizations/core.ts';
import { begin, isExpired } from '../authorizations/lifecycle.ts';
import { insertsOf } from '../authorizations/store.ts';
import type { Authorization } from '../authorizations/tables.ts';
import { isTransfer } from '../authorizations/terms.ts';
import { insertAll, writeTogether } from '../db/bulk.ts';
import type { Tx } from '../db/database.ts';
import { lock } from '../db/locks.ts';
import { refuseIfBlocked, refuseIfFrozen } from '../policy/freezes.ts';
import { addSeconds } from '../values/clock.ts';
import { newId } from '../values/ids.ts';
import { Refusal } from '../values/refusal.ts';
import { locksFor } from './candidates.ts';
import { claimsOfNew } from './claims.ts';
import { judge } from './duplicates.ts';
import { loadFacts, type Facts } from './facts.ts';
import { recordUnderKey } from './keys.ts';
import type { PersonsRequest } from './request.ts';
import { idempotencyKeys } from './tables.ts';

export type Outcome =
  | { kind: 'new' | 'existing'; record: Authorization }
  | { kind: 'refused'; refusal: Refusal }
  /** Not judged: the caller has other identities than were locked, or these principals have overdue records. */
  | { kind: 'again'; identities: string[]; overdueOwners: string[] };

/** The person, the invoice and the amount: all that two requests can compete for. */
export function locksOf(requests: PersonsRequest[]): string[] {
  const principals = requests.flatMap(({ identities }) => identities).toSorted();
  return [...principals, ...locksFor(requests.flatMap(({ transfer }) => transfer ?? []))];
}

/**
 * Step 1, the one way in: freezes each request's terms in a `pending` record bound to its caller, and contacts no
 * provider. It locks, reads, judges and writes in one transaction, so nothing can slip between check and write.
 * The requests must have no lock in common, since none is judged against another.
 */
export function createRequests(core: Core, requests: PersonsRequest[]): Promise<Outcome[]> {
  return core.requestPool.transaction(async (tx) => {
    const now = core.clock();
    const [, facts] = await Promise.all([
      lock(tx, locksOf(requests)),
      loadFacts(tx, core.policy, requests, now),
    ]);

    const outcomes: Outcome[] = [];
    const keys: (typeof idempotencyKeys.$inferInsert)[] = [];
    for (const one of facts) {
      const outcome = await decide(core, tx, one, now).catch(asRefused);
      outcomes.push(outcome);
      const { key, fingerprint, caller } = one.request;
      if (key && !one.keyUse && (outcome.kind === 'new' || outcome.kind === 'existing'))
        keys.push({ principalId: caller.principal.id, key, fingerprint, authorizationId: outcome.record.id });
    }

    const records = outcomes.flatMap((outcome) => (outcome.kind === 'new' ? outcome.record : []));
    const claims = claimsOfNew(core.policy, records.filter(isTransfer));
    await writeTogether(tx, [...insertsOf(records), ...claims, insertAll(idempotencyKeys, keys)]);
    return outcomes;
  });
}

/** The guards, in order. Each throws its refusal. */
async function decide(core: Core, tx: Tx, facts: Facts, now: Date): Promise<Outcome> {
  const { request, identities, freezes, keyUse, usage, candidates } = facts;
  const { caller, fingerprint, transfer } = request;
  const { id: principalId, issuer, subject } = caller.principal;
  const { clientId } = caller;

  const overdueOwners = candidates
    .filter((record) => isExpired(record, now))
    .map((record) => record.principalId);
  if (usage.hasOverdue) overdueOwners.push(...identities);
  if (overdueOwners.length > 0 || !isDeepStrictEqual(identities, request.identities))
    return { kind: 'again', identities, overdueOwners };

  refuseIfBlocked(freezes);
  if (keyUse) return { kind: 'existing', record: await recordUnderKey(tx, keyUse, fingerprint) };
  const verdict = judge({ principalId, identities, clientId, fingerprint, transfer }, candidates, now);
  if (verdict.kind === 'existing') return verdict;
  refuseIfFrozen(freezes);

  const common = { id: newId('auth'), principal: { issuer, subject }, client: clientId };
  const terms = await request.draftTerms({ tx, common, identities, usage });
  const expiresAt = addSeconds(now, core.policy.lifetimes.pendingSeconds);
  const record: Authorization = {
    id: terms.id,
    principalId,
    clientId,
    terms,
    fingerprint,
    createdAt: now,
    ...request.columns,
    ...begin(expiresAt, terms.kind === 'transfer' && terms.second_approval),
    ...NO_RESULTS,
  };
  return { kind: 'new', record };
}

const NO_RESULTS = {
  providerRef: null,
  statement: null,
  linkedCard: null,
  adjustedMinor: 0n,
  returnedMinor: 0n,
};

function asRefused(error: unknown): Outcome {
  if (error instanceof Refusal) return { kind: 'refused', refusal: error };
  throw error;
}

import { isDeepStrictEqual } from 'node:util';
import type { Core } from '../authorizations/core.ts';
import { expireOverdue } from '../authorizations/expire.ts';
import { begin, isExpired } from '../authorizations/lifecycle.ts';
import { insertAuthorization, readAuthorizations } from '../authorizations/store.ts';
import type { Authorization } from '../authorizations/tables.ts';
import { isTransfer, type Terms } from '../authorizations/terms.ts';
import type { Tx } from '../db/database.ts';
import { lock } from '../db/locks.ts';
import { readTogether, writeTogether } from '../db/together.ts';
import { identitiesOf } from '../identity/links.ts';
import { agentActor, type Caller } from '../identity/principal.ts';
import { anyFreezeOn, freezesOn, refuseIfBlocked, refuseIfFrozen } from '../policy/freezes.ts';
import type { Usage } from '../policy/limits.ts';
import { addSeconds } from '../values/clock.ts';
import { newId } from '../values/ids.ts';
import { candidateIds, locksFor, openIdsOf } from './candidates.ts';
import { claimsOfNew } from './claims.ts';
import { columnsOf } from './columns.ts';
import { judge, type Payable } from './duplicates.ts';
import { keyWrites, recordUnderKey, useOfKey } from './keys.ts';
import { usageOf } from './usage.ts';

/** A round is repeated only to take a linked identity's lock too, or after expiring what was overdue. */
const MAX_ROUNDS = 10;

/** A tool call, parsed. */
export interface Request {
  /** A digest of its normalised arguments. */
  fingerprint: string;
  key: string | null;
  /** Absent for a card link. */
  transfer?: Payable;
  /** Runs under the locks, and only for a call that is no repeat: checks the limits, and gives the terms to freeze. */
  draftTerms(context: Drafting): Promise<Terms>;
}

export interface Drafting {
  tx: Tx;
  common: Pick<Terms, 'id' | 'principal' | 'client'>;
  identities: readonly string[];
  usage: Usage;
}

export interface Requested {
  record: Authorization;
  /** The call repeated an earlier one and made nothing new. */
  existing: boolean;
}

type Round =
  ({ kind: 'answered' } & Requested) | { kind: 'again'; identities: string[]; overdueOwners: string[] };

/**
 * Step 1, the one way in: freezes the terms in a `pending` record bound to the caller, and contacts no provider.
 * One transaction holds the person, the invoice and the amount, so no other call can slip between check and write.
 */
export async function createRequest(core: Core, caller: Caller, request: Request): Promise<Requested> {
  let identities = [caller.principal.id];
  for (let rounds = 0; rounds < MAX_ROUNDS; rounds++) {
    const round = await core.requestPool.transaction((tx) =>
      createUnderLock(core, tx, caller, identities, request),
    );
    if (round.kind === 'answered') return round;
    identities = round.identities;
    // Ended for good first: a replica whose clock is behind must not pay what this call took for expired.
    for (const principalId of new Set(round.overdueOwners)) await expireOverdue(core, principalId);
  }
  throw new Error('The records that a request depends on kept changing');
}

async function createUnderLock(
  core: Core,
  tx: Tx,
  caller: Caller,
  identities: string[],
  request: Request,
): Promise<Round> {
  const { policy } = core;
  const { fingerprint, key, transfer } = request;
  const party = { principalId: caller.principal.id, clientId: caller.clientId };
  const columns = { ...party, ...columnsOf(transfer), fingerprint };
  const owners = { ofInvoice: policy.sharedChecks ? ('company' as const) : identities, ofAmount: identities };
  const now = core.clock();

  const [, found] = await Promise.all([
    lock(tx, [...identities, ...(transfer ? locksFor(transfer) : [])]),
    readTogether(tx, {
      identities: identitiesOf(party.principalId),
      hasFreeze: anyFreezeOn(party),
      keyUse: useOfKey(party.principalId, key),
      usage: usageOf(policy, { ...columns, identities }, now),
      candidateIds: transfer ? candidateIds(transfer, owners, now) : openIdsOf(party.principalId),
    }),
  ]);
  const candidates = await readAuthorizations(tx, found.candidateIds);
  const overdueOwners = [
    ...(found.usage.hasOverdue ? identities : []),
    ...candidates.filter((record) => isExpired(record, now)).map(({ principalId }) => principalId),
  ];
  if (overdueOwners.length > 0 || !isDeepStrictEqual(found.identities, identities))
    return { kind: 'again', identities: found.identities, overdueOwners };

  const freezes = found.hasFreeze ? await freezesOn(tx, party) : [];
  refuseIfBlocked(freezes);
  if (found.keyUse)
    return { kind: 'answered', record: await recordUnderKey(tx, found.keyUse, fingerprint), existing: true };

  const verdict = judge({ ...party, identities, fingerprint, transfer }, candidates, now);
  if (verdict.kind === 'existing') {
    await writeTogether(tx, keyWrites(tx, key, verdict.record, fingerprint));
    return { kind: 'answered', record: verdict.record, existing: true };
  }

  refuseIfFrozen(freezes);
  const { issuer, subject } = caller.principal;
  const common = { id: newId('auth'), principal: { issuer, subject }, client: caller.clientId };
  const terms = await request.draftTerms({ tx, common, identities, usage: found.usage });
  const record: Authorization = {
    ...columns,
    ...begin(
      addSeconds(now, policy.lifetimes.pendingSeconds),
      terms.kind === 'transfer' && terms.second_approval,
    ),
    ...NO_RESULTS,
    id: terms.id,
    terms,
    createdAt: now,
  };
  const claims = isTransfer(record) ? claimsOfNew(tx, policy, record) : [];
  await insertAuthorization(tx, record, agentActor(caller), [
    ...claims,
    ...keyWrites(tx, key, record, fingerprint),
  ]);
  return { kind: 'answered', record, existing: false };
}

const NO_RESULTS = {
  providerRef: null,
  statement: null,
  linkedCard: null,
  adjustedMinor: 0n,
  returnedMinor: 0n,
};

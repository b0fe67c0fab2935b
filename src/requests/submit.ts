import { setTimeout as sleep } from 'node:timers/promises';
import DataLoader from 'dataloader';
import type { Core } from '../authorizations/core.ts';
import { expireOverdue } from '../authorizations/expire.ts';
import { isOutage } from '../db/outage.ts';
import { contestedBy } from './candidates.ts';
import { createRequests, transfersOf, type Outcome } from './create.ts';
import { isFromAccount, type PersonsRequest, type Request, type Requested } from './request.ts';

/** A round is repeated only to take a linked identity's lock too, or after expiring what was overdue. */
const MAX_ROUNDS = 10;

/**
 * While so many transactions are under way, calls gather, and then share the next one's round trips and its commit.
 * Company payments all need the lock on budgets, so a second transaction of theirs would only wait for it.
 */
const AT_ONCE = { personal: 2, company: 1 };
const MAX_SHARING = 50;
/** Past this, a transaction is stuck on one person's lock, and must not hold up everyone else. */
const MAX_TURN_MS = 100;

type Loader = DataLoader<PersonsRequest, Outcome>;

const loaders = new WeakMap<Core, Record<'personal' | 'company', Loader>>();

/** Takes one tool call to `createRequests`. Gives its record, or throws its refusal. */
export async function submit(core: Core, request: Request): Promise<Requested> {
  const both = loaders.get(core) ?? {
    personal: newLoader(core, AT_ONCE.personal),
    company: newLoader(core, AT_ONCE.company),
  };
  loaders.set(core, both);

  const loader = isFromAccount(request) ? both.company : both.personal;
  let identities = [request.caller.principal.id];
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const outcome = await loader.load({ ...request, identities });
    if (outcome.kind === 'refused') throw outcome.refusal;
    if (outcome.kind !== 'again')
      return {
        record: outcome.record,
        existing: outcome.kind === 'existing',
        listedName: outcome.listedName,
      };
    identities = outcome.identities;
    // Ended for good first: a replica whose clock is behind must not pay what this call took for expired.
    for (const principalId of new Set(outcome.overdueOwners)) await expireOverdue(core, principalId);
  }
  throw new Error('The records that a request depends on kept changing');
}

function newLoader(core: Core, atOnce: number): Loader {
  const latest: Promise<unknown>[] = [];
  return new DataLoader(
    (requests) => {
      const outcomes = createInTurns(core, requests);
      latest.push(Promise.race([outcomes.catch(() => {}), sleep(MAX_TURN_MS, null, { ref: false })]));
      if (latest.length > atOnce) void latest.shift();
      return outcomes;
    },
    {
      cache: false,
      maxBatchSize: MAX_SHARING,
      batchScheduleFn: (go) => void Promise.resolve(latest.at(-atOnce)).then(() => setImmediate(go)),
    },
  );
}

/** A request that needs a lock of an earlier one waits for a later transaction, and so sees that one's result. */
async function createInTurns(core: Core, requests: readonly PersonsRequest[]): Promise<(Outcome | Error)[]> {
  const turns: PersonsRequest[][] = [];
  const firstFreeTurn = new Map<string, number>();
  for (const request of requests) {
    // One run at a time keeps a transaction short.
    const locks = [
      ...request.identities,
      ...contestedBy(transfersOf([request])),
      ...('lines' in request ? ['runs'] : []),
    ];
    const turn = Math.max(...locks.map((name) => firstFreeTurn.get(name) ?? 0));
    (turns[turn] ??= []).push(request);
    for (const name of locks) firstFreeTurn.set(name, turn + 1);
  }

  const outcomes = new Map<PersonsRequest, Outcome | Error | undefined>();
  for (const turn of turns) {
    const results = await createOrSplit(core, turn);
    for (const [place, request] of turn.entries()) outcomes.set(request, results[place]);
  }
  return requests.map((request) => outcomes.get(request) ?? new Error('Each request has an outcome'));
}

/** After an error that is no outage nothing was written, and one call's bad value must not fail the others. */
async function createOrSplit(core: Core, requests: PersonsRequest[]): Promise<(Outcome | Error)[]> {
  try {
    return await createRequests(core, requests);
  } catch (error) {
    if (isOutage(error)) throw error;
    if (requests.length === 1) return [error as Error];
    return (await Promise.all(requests.map((request) => createOrSplit(core, [request])))).flat();
  }
}

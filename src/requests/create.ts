import { and, eq, gt, or } from 'drizzle-orm';
import type { Db } from '../db/database.ts';
import { agentActor, type Caller } from '../identity/principal.ts';
import { freezesOn, refuseIfBlocked, refuseIfFrozen } from '../policy/freezes.ts';
import type { Usage } from '../policy/limits.ts';
import { addSeconds } from '../values/clock.ts';
import { parseDisplayText } from '../values/display-text.ts';
import { newId } from '../values/ids.ts';
import { Refusal } from '../values/refusal.ts';
import type { Core } from '../authorizations/core.ts';
import { expireOverdue } from '../authorizations/expire.ts';
import { begin } from '../authorizations/lifecycle.ts';
import { DUPLICATE_WINDOW_SECONDS, findRepeat, type Asked } from './duplicates.ts';
import { addKey } from '../authorizations/rows.ts';
import { insertRecord } from '../authorizations/store.ts';
import { survey } from './survey.ts';
import {
  authorizations,
  idempotencyKeys,
  OPEN_UNTIL,
  STILL_OPEN,
  type Authorization,
} from '../authorizations/tables.ts';
import type { Terms } from '../authorizations/terms.ts';

const MAX_KEY_LENGTH = 255;
const MAX_ROUNDS = 200;

export interface Requested {
  record: Authorization;
  /** The call repeated an earlier one and made nothing new. */
  existing: boolean;
}

export interface Application {
  asked: Asked;
  idempotencyKey: string | undefined;
  /** Runs only if the call is no repeat: checks the limits and gives the terms to freeze. */
  draftTerms(common: Pick<Terms, 'id' | 'principal' | 'client'>, usage: Usage, now: Date): Promise<Terms>;
}

/**
 * Judges repeats and limits on one snapshot, and stores the result only if no other call of this principal
 * was admitted since, on any replica. Only an admission can make a duplicate or use up a limit, so the
 * judgement still holds. Otherwise the call is judged again, and another has made progress.
 */
export async function admit(core: Core, caller: Caller, application: Application): Promise<Requested> {
  const { idempotencyKey } = application;
  const key = idempotencyKey
    ? parseDisplayText('idempotency_key', idempotencyKey, MAX_KEY_LENGTH)
    : undefined;
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const admitted = await tryToAdmit(core, caller, application, key);
    if (admitted) return admitted;
  }
  throw new Refusal(
    'rate_limited',
    'This user has too many calls under way at once.',
    'Repeat this call in a moment.',
  );
}

async function tryToAdmit(
  core: Core,
  caller: Caller,
  application: Application,
  key: string | undefined,
): Promise<Requested | undefined> {
  const [{ requestPool: db }, { asked }, now] = [core, application, core.clock()];
  const { seen, usage, hasDue, hasFreeze, isKeyKnown, hasRelated } = await survey(
    db,
    core.policy,
    asked,
    key,
    now,
  );
  // Ended for good first: a replica whose clock is behind must not pay what this call took for expired.
  if (hasDue) return expireOverdue(core, asked.principalId).then(() => undefined);

  const freezes = hasFreeze ? await freezesOn(db, asked) : [];
  refuseIfBlocked(freezes);
  const known = key && isKeyKnown && (await recordUnderKey(db, asked, key));
  if (known) return { record: known, existing: true };

  const repeated = hasRelated && findRepeat(asked, await relatedRecords(db, asked, now), now);
  if (repeated) {
    const isKept = !key || (await addKey(db, { ...repeated, fingerprint: asked.fingerprint }, { seen, key }));
    return isKept ? { record: repeated, existing: true } : undefined;
  }

  refuseIfFrozen(freezes);
  const record = await draft(core, caller, application, usage, now);
  return (await insertRecord(db, record, agentActor(caller), { seen, key }))
    ? { record, existing: false }
    : undefined;
}

async function draft(
  core: Core,
  caller: Caller,
  application: Application,
  usage: Usage,
  now: Date,
): Promise<Authorization> {
  const { issuer, subject } = caller.principal;
  const id = newId('auth');
  const terms = await application.draftTerms(
    { id, principal: { issuer, subject }, client: caller.clientId },
    usage,
    now,
  );
  return {
    ...application.asked,
    ...begin(
      addSeconds(now, core.policy.lifetimes.pendingSeconds),
      terms.kind === 'transfer' && terms.second_approval,
    ),
    id,
    terms,
    createdAt: now,
    providerRef: null,
    statement: null,
    linkedCard: null,
  };
}

async function recordUnderKey(db: Db, asked: Asked, key: string): Promise<Authorization | undefined> {
  const [known] = await db
    .select({ fingerprint: idempotencyKeys.fingerprint, record: authorizations })
    .from(idempotencyKeys)
    .innerJoin(authorizations, eq(authorizations.id, idempotencyKeys.authorizationId))
    .where(and(eq(idempotencyKeys.principalId, asked.principalId), eq(idempotencyKeys.key, key)));
  if (known && known.fingerprint !== asked.fingerprint) {
    const { id, status } = known.record;
    throw new Refusal(
      'idempotency_conflict',
      `This idempotency_key belongs to ${id} (${status}), which has other arguments.`,
      'If this call is a retry, read that one with get_authorization. For a different request, use a new key.',
      id,
    );
  }
  return known?.record;
}

/** The open records, and the completed ones that the rules for repeats ask about. */
async function relatedRecords(db: Db, asked: Asked, now: Date): Promise<Authorization[]> {
  const { principalId, payeeAccount, externalKey, repeatOf } = asked;
  const completedAlike =
    payeeAccount === null
      ? undefined
      : and(
          eq(authorizations.status, 'completed'),
          eq(authorizations.payeeAccount, payeeAccount),
          or(
            gt(OPEN_UNTIL, addSeconds(now, -DUPLICATE_WINDOW_SECONDS).toISOString()),
            externalKey === null ? undefined : eq(authorizations.externalKey, externalKey),
            repeatOf === null
              ? undefined
              : or(eq(authorizations.id, repeatOf), eq(authorizations.repeatOf, repeatOf)),
          ),
        );
  return db
    .select()
    .from(authorizations)
    .where(and(eq(authorizations.principalId, principalId), or(STILL_OPEN, completedAlike)));
}

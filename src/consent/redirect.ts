import { eq, lt } from 'drizzle-orm';
import { SYSTEM, type Actor } from '../audit/events.ts';
import type { Db, Tx } from '../db/database.ts';
import { prepared, slot, slots } from '../db/prepared.ts';
import type { Signed } from '../passkeys/assertion.ts';
import type { CardForm, Declined, ConsentPage, Redirect } from '../providers/contract.ts';
import { secretDigest } from '../values/digest.ts';
import { newId, newSecret } from '../values/ids.ts';
import { Refusal } from '../values/refusal.ts';
import { confirmUrl, providerDeadline, providerOf, returnUrl, type Core } from '../authorizations/core.ts';
import { stopIfFrozen } from '../authorizations/stop.ts';
import { customerAt } from './customer.ts';
import { transition, withAuthorization } from '../authorizations/store.ts';
import { attempts, authorizations, type Authorization } from '../authorizations/tables.ts';
import { orderOf, type Terms } from '../authorizations/terms.ts';

export type Attempt = typeof attempts.$inferSelect;

/** The provider's page, and the cookie that marks this browser as the one that was sent there. */
export interface ProviderRedirect {
  url: string;
  attemptId: string;
  cookie: string;
  expiresAt: Date;
}

/** What an attempt keeps encrypted. `state` is kept only with a form, whose page has to post it. */
export interface ConsentSecrets {
  secrets: string;
  page?: { form: CardForm; state: string };
}

/** What the transaction that took the signature hands on. */
interface SignedRequest {
  record: Authorization;
  signed: Signed<Terms>;
  validUntil: Date;
  cardToken: string | undefined;
}

const insertAttempt = prepared('insert_attempt', (db) =>
  db
    .insert(attempts)
    .values(
      slots([
        'id',
        'authorizationId',
        'stage',
        'stateDigest',
        'cookieDigest',
        'encryptedSecrets',
        'expiresAt',
      ]),
    ),
);

const selectAttempt = prepared('find_attempt', (db) =>
  db
    .select({ attempt: attempts, record: authorizations })
    .from(attempts)
    .innerJoin(authorizations, eq(authorizations.id, attempts.authorizationId))
    .where(eq(attempts.stateDigest, slot('stateDigest'))),
);

/** Step 4: the first contact with the provider. Gives nothing if the record ended or moved on meanwhile. */
export async function openAttempt(
  core: Core,
  cleared: SignedRequest,
  actor: Actor,
): Promise<ProviderRedirect | undefined> {
  const { record, validUntil: expiresAt } = cleared;
  const [id, state] = [newId('try'), newSecret()];
  const opening = await begin(core, cleared, state);

  return withAuthorization(core, record, async (current, tx) => {
    if (current.stage !== record.stage) return undefined;
    if ('cause' in opening) {
      await transition(core, tx, current, { type: 'stopped', reason: opening.cause }, { actor: SYSTEM });
      return undefined;
    }
    const { secrets, providerRef = null } = opening;
    const step = { type: 'sent_to_provider', fromStage: record.stage } as const;
    const evidence = { attempt_id: id, provider_ref: opening.providerRef };
    const sent = await transition(core, tx, current, step, { actor, evidence, result: { providerRef } });
    if (sent.error) return undefined;

    const [url, kept]: [string, ConsentSecrets] =
      'url' in opening
        ? [opening.url, { secrets }]
        : [`${confirmUrl(core, record.id)}/card`, { secrets, page: { form: opening.form, state } }];
    return storeAttempt(core, tx, sent.record, { id, state, url, kept, expiresAt });
  });
}

/** Sends a browser that is back on to one more page: an attempt of its own, which ends when the first would. */
export async function continueAttempt(
  core: Core,
  tx: Tx,
  record: Authorization,
  {
    url,
    secrets,
    state,
    fromStage,
    expiresAt,
  }: Redirect & { state: string; fromStage: number; expiresAt: Date },
): Promise<ProviderRedirect | undefined> {
  if (await stopIfFrozen(core, tx, record)) return undefined;
  const id = newId('try');
  const step = { type: 'sent_onward', fromStage, validUntil: expiresAt } as const;
  const sent = await transition(core, tx, record, step, { actor: SYSTEM, evidence: { attempt_id: id } });
  if (sent.error) return undefined;
  return storeAttempt(core, tx, sent.record, { id, state, url, kept: { secrets }, expiresAt });
}

async function begin(core: Core, cleared: SignedRequest, state: string): Promise<ConsentPage | Declined> {
  const { record, signed, cardToken } = cleared;
  const provider = providerOf(core, signed.terms);
  const deadline = providerDeadline(core);
  try {
    const payerRef = await customerAt(core.db, provider, record.principalId, deadline);
    const start = { state, returnUrl: returnUrl(core.origin, provider.id), payerRef, cardToken };
    return await provider.begin(orderOf(signed.terms, record.providerRef), start, deadline);
  } catch (error) {
    core.log.warn({ err: error, authorizationId: record.id }, 'the provider could not begin an attempt');
    throw new Refusal(
      'provider_unavailable',
      `${provider.name} could not be reached.`,
      'No money moved. Try again in a moment.',
    );
  }
}

async function storeAttempt(
  core: Core,
  tx: Tx,
  record: Authorization,
  {
    id,
    state,
    url,
    kept,
    expiresAt,
  }: { id: string; state: string; url: string; kept: ConsentSecrets; expiresAt: Date },
): Promise<ProviderRedirect> {
  const cookie = newSecret();
  await insertAttempt(tx, {
    id,
    authorizationId: record.id,
    stage: record.stage,
    stateDigest: secretDigest(state),
    cookieDigest: secretDigest(cookie),
    encryptedSecrets: await core.keyring.encrypt('provider-secret', JSON.stringify(kept), rowOf(id, record)),
    expiresAt,
  });
  return { url, attemptId: id, cookie, expiresAt };
}

export function isSameBrowser(
  attempt: Attempt,
  cookieOf: (attemptId: string) => string | undefined,
): boolean {
  return secretDigest(cookieOf(attempt.id) ?? '') === attempt.cookieDigest;
}

export async function findAttempt(
  db: Db,
  state: string,
): Promise<{ attempt: Attempt; record: Authorization } | undefined> {
  const [found] = await selectAttempt(db, { stateDigest: secretDigest(state) });
  return found;
}

export async function secretsOf(
  core: Core,
  attempt: Attempt,
  record: Authorization,
): Promise<ConsentSecrets> {
  const secrets = await core.keyring.decrypt(
    'provider-secret',
    attempt.encryptedSecrets,
    rowOf(attempt.id, record),
  );
  if (secrets === undefined) throw new Error('The attempt’s secrets do not open under any configured key');
  return JSON.parse(secrets) as ConsentSecrets;
}

export async function deleteAttemptsBefore(db: Db, time: Date): Promise<void> {
  await db.delete(attempts).where(lt(attempts.expiresAt, time));
}

function rowOf(attemptId: string, record: Authorization): string[] {
  return ['attempts', attemptId, record.principalId];
}

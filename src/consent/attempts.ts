import { eq, lt, sql } from 'drizzle-orm';
import type { Core } from '../authorizations/core.ts';
import { AUTHORIZATION, authorizations, type Authorization } from '../authorizations/tables.ts';
import { builtOnce } from '../db/built-once.ts';
import { insertAll, writeTogether } from '../db/bulk.ts';
import type { Db, Tx } from '../db/database.ts';
import type { CardForm } from '../providers/contract.ts';
import { secretDigest } from '../values/digest.ts';
import { newId, newSecret } from '../values/ids.ts';
import { attempts } from './tables.ts';

export type Attempt = typeof attempts.$inferSelect;

/** The cookie that marks a browser as the one that an attempt belongs to. */
export interface AttemptCookie {
  attemptId: string;
  cookie: string;
  expiresAt: Date;
}

export interface ProviderRedirect extends AttemptCookie {
  url: string;
}

export function newAttemptCookie(expiresAt: Date): AttemptCookie {
  return { attemptId: newId('try'), cookie: newSecret(), expiresAt };
}

/** What an attempt keeps encrypted. `state` is kept only with a form, whose page has to post it. */
export interface ConsentSecrets {
  secrets: string;
  page?: { form: CardForm; state: string };
  /** A further page of the provider's, for a browser that did not wait to hear of it. */
  onwardUrl?: string;
}

interface NewAttempt extends AttemptCookie {
  state: string;
  kept: ConsentSecrets;
}

export async function storeAttempt(
  { keyring }: Pick<Core, 'keyring'>,
  tx: Tx,
  record: Authorization,
  { attemptId: id, cookie, state, kept, expiresAt }: NewAttempt,
): Promise<void> {
  const attempt: Attempt = {
    id,
    authorizationId: record.id,
    stage: record.stage,
    stateDigest: secretDigest(state),
    cookieDigest: secretDigest(cookie),
    encryptedSecrets: await keyring.encrypt('provider-secret', JSON.stringify(kept), rowOf(id, record)),
    expiresAt,
  };
  await writeTogether(tx, [insertAll(attempts, [attempt])]);
}

export function isSameBrowser(
  attempt: Attempt,
  cookieOf: (attemptId: string) => string | undefined,
): boolean {
  return secretDigest(cookieOf(attempt.id) ?? '') === attempt.cookieDigest;
}

const byState = builtOnce((db) =>
  db
    .select({ attempt: attempts, record: AUTHORIZATION })
    .from(attempts)
    .innerJoin(authorizations, eq(authorizations.id, attempts.authorizationId))
    .where(eq(attempts.stateDigest, sql.placeholder('digest'))),
);

export async function findAttempt(
  db: Db,
  state: string,
): Promise<{ attempt: Attempt; record: Authorization } | undefined> {
  const [found] = await byState(db, { digest: secretDigest(state) });
  return found;
}

export async function secretsOf(
  { keyring }: Pick<Core, 'keyring'>,
  attempt: Attempt,
  record: Authorization,
): Promise<ConsentSecrets> {
  const secrets = await keyring.decrypt(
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

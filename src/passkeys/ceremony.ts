import { and, eq, lt, sql } from 'drizzle-orm';
import { builtOnce } from '../db/built-once.ts';
import { insertAll, writeTogether } from '../db/bulk.ts';
import type { Db, Tx } from '../db/database.ts';
import { addSeconds, type Clock } from '../values/clock.ts';
import { newSecret } from '../values/ids.ts';
import { challenges } from './tables.ts';

/** From settings, never from a request. */
export interface RelyingParty {
  id: string;
  origin: string;
}

export interface PasskeyContext {
  db: Db;
  clock: Clock;
  relyingParty: RelyingParty;
  policy: { lifetimes: { challengeSeconds: number; freshSignInSeconds: number } };
}

type Challenge = typeof challenges.$inferSelect;

export async function issueNonce(
  context: PasskeyContext,
  db: Db,
  holder: Pick<Challenge, 'principalId' | 'occasion'> & { allowedBy?: string | undefined },
): Promise<string> {
  const nonce = newSecret();
  const expiresAt = addSeconds(context.clock(), context.policy.lifetimes.challengeSeconds);
  await writeTogether(db, [insertAll(challenges, [{ ...holder, nonce, expiresAt }])]);
  return nonce;
}

const takeChallenge = builtOnce((db) =>
  db
    .delete(challenges)
    .where(
      and(
        eq(challenges.nonce, sql.placeholder('nonce')),
        eq(challenges.principalId, sql.placeholder('principalId')),
      ),
    )
    .returning(),
);

/** Spends the nonce whether or not its answer then verifies. */
export async function spendNonce(
  tx: Tx,
  { nonce, principalId, occasion }: Pick<Challenge, 'nonce' | 'principalId' | 'occasion'>,
  now: Date,
): Promise<Challenge | undefined> {
  const [challenge] = await takeChallenge(tx, { nonce, principalId });
  return challenge?.occasion === occasion && challenge.expiresAt > now ? challenge : undefined;
}

export async function deleteExpiredChallenges(db: Db, now: Date): Promise<void> {
  await db.delete(challenges).where(lt(challenges.expiresAt, now));
}

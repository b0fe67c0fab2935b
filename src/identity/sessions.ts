import { and, eq, gt, lt, sql } from 'drizzle-orm';
import { builtOnce } from '../db/built-once.ts';
import type { Db } from '../db/database.ts';
import { secretDigest } from '../values/digest.ts';
import { newSecret } from '../values/ids.ts';
import { displayNameOf } from './people.ts';
import type { Principal } from './principal.ts';
import type { SignedIn } from './sign-in.ts';
import { people, sessions, type Role } from './tables.ts';

export interface Session {
  id: string;
  principal: Principal;
  /** For recognition only. */
  displayName: string;
  authenticatedAt: Date;
  role: Role | null;
}

/** Gives the cookie's value, of which the database keeps only a digest. */
export async function startSession(db: Db, signedIn: SignedIn, now: Date, expiresAt: Date): Promise<string> {
  const { principal, authenticatedAt, ...profile } = signedIn;
  const latest = { ...profile, signedInAt: now };
  const cookie = newSecret();
  await db
    .insert(people)
    .values({ ...principal, ...latest })
    .onConflictDoUpdate({ target: people.id, set: latest });
  await db.insert(sessions).values({
    cookieDigest: secretDigest(cookie),
    personId: principal.id,
    authenticatedAt,
    role: profile.role,
    expiresAt,
  });
  return cookie;
}

const liveSession = builtOnce((db) =>
  db
    .select()
    .from(sessions)
    .innerJoin(people, eq(people.id, sessions.personId))
    .where(
      and(
        eq(sessions.cookieDigest, sql.placeholder('digest')),
        gt(sessions.expiresAt, sql.placeholder('now')),
      ),
    ),
);

export async function findSession(db: Db, cookie: string, now: Date): Promise<Session | undefined> {
  const [row] = await liveSession(db, { digest: secretDigest(cookie), now: now.toISOString() });
  if (!row) return undefined;
  const { id, issuer, subject } = row.people;
  return {
    id: row.sessions.cookieDigest,
    principal: { id, issuer, subject },
    displayName: displayNameOf(row.people),
    role: row.sessions.role,
    authenticatedAt: row.sessions.authenticatedAt,
  };
}

export async function sessionIdsOf(db: Db, personId: string, now: Date): Promise<string[]> {
  const rows = await db
    .select({ id: sessions.cookieDigest })
    .from(sessions)
    .where(and(eq(sessions.personId, personId), gt(sessions.expiresAt, now)));
  return rows.map(({ id }) => id);
}

const extend = builtOnce((db) =>
  db
    .update(sessions)
    .set({ expiresAt: sql`greatest(expires_at, ${sql.placeholder('until')})` })
    .where(eq(sessions.cookieDigest, sql.placeholder('id'))),
);

export async function keepSessionUntil(db: Db, { id }: Session, until: Date): Promise<void> {
  await extend(db, { id, until: until.toISOString() });
}

export async function endSession(db: Db, session: Session): Promise<void> {
  await db.delete(sessions).where(eq(sessions.cookieDigest, session.id));
}

export async function endSessionsOf(db: Db, personId: string): Promise<void> {
  await db.delete(sessions).where(eq(sessions.personId, personId));
}

export async function deleteExpiredSessions(db: Db, now: Date): Promise<void> {
  await db.delete(sessions).where(lt(sessions.expiresAt, now));
}

import { and, eq, isNotNull, isNull, or, sql } from 'drizzle-orm';
import { builtOnce } from '../db/built-once.ts';
import { selectForEach } from '../db/bulk.ts';
import type { Db } from '../db/database.ts';
import type { Principal } from './principal.ts';
import { identityLinks } from './tables.ts';

export type IdentityLink = typeof identityLinks.$inferSelect;

const { acceptedAt, revokedAt } = identityLinks;
const IDS = sql`any(${sql.placeholder('ids')}::text[])`;
const NAMES_ANY = or(eq(identityLinks.agentId, IDS), eq(identityLinks.browserId, IDS));

const standing = builtOnce((db) =>
  db
    .select()
    .from(identityLinks)
    .where(and(NAMES_ANY, isNull(revokedAt))),
);

/** Offered or accepted, on either side. A principal is in at most one. */
export function standingLinks(db: Db, principalIds: string[]): Promise<IdentityLink[]> {
  return standing(db, { ids: principalIds });
}

const acceptedBy = builtOnce((db) =>
  db
    .select()
    .from(identityLinks)
    .where(
      and(
        eq(identityLinks.browserId, sql.placeholder('browserId')),
        isNotNull(acceptedAt),
        isNull(revokedAt),
      ),
    ),
);

/** The accepted link by which this browser identity acts for an agent's principal. */
export async function linkOfBrowser(db: Db, browserId: string): Promise<IdentityLink | undefined> {
  return (await acceptedBy(db, { browserId }))[0];
}

/** The same issuer and subject, or an identity link that operators made and the visitor accepted. */
export async function isInitiator(
  db: Db,
  visitor: Principal,
  { principalId }: { principalId: string },
): Promise<boolean> {
  return visitor.id === principalId || (await linkOfBrowser(db, visitor.id))?.agentId === principalId;
}

/** Whose records and cards this browser identity may act on: its own, and its linked principal's. */
export async function actsFor(db: Db, browserId: string): Promise<string[]> {
  const link = await linkOfBrowser(db, browserId);
  return link ? [browserId, link.agentId] : [browserId];
}

/** For limits and duplicates: the principal `input.id`, and the other side of its accepted link if it has one. */
export const LINKED_IDENTITIES = sql<string[]>`coalesce((
  select array[agent_id, browser_id] from identity_links
  where (agent_id = input.id or browser_id = input.id) and accepted_at is not null and revoked_at is null
), array[input.id])`;

export async function identitiesOf(db: Db, id: string): Promise<string[]> {
  return (await selectForEach(db, { id: 'text' }, [{ id }], LINKED_IDENTITIES)).flat();
}

/** Both sides of this principal's standing link, even if it is only offered. */
export async function samePersonAs(db: Db, principalId: string): Promise<string[]> {
  const [link] = await standingLinks(db, [principalId]);
  return link ? [link.browserId, link.agentId] : [principalId];
}

const everMade = builtOnce(
  (db) =>
    db
      .select()
      .from(identityLinks)
      .where(and(NAMES_ANY, or(isNotNull(acceptedAt), isNull(revokedAt)))),
  { needsSettings: true },
);

/**
 * For keeping people apart (G5). Revoking a link does not make one person two, so every link that was
 * ever accepted counts, through any number of steps, and so does a standing offer.
 */
export async function everSamePersonAs(db: Db, principalId: string): Promise<string[]> {
  const found = new Set([principalId]);
  // A Set's iterator also visits what is added on the way.
  for (const id of found)
    for (const link of await everMade(db, { ids: [id] })) found.add(link.agentId).add(link.browserId);
  return [...found];
}

/** What the browser identity signs to accept, and what a receipt shows. */
export function termsOfLink(link: IdentityLink): object {
  return { id: link.id, agent: link.agent, browser: link.browser };
}

import { asc, eq, ilike, isNotNull, or, sql } from 'drizzle-orm';
import { authorizations } from '../../authorizations/tables.ts';
import { accountIdsOfPayer } from '../../console/queries/accounts.ts';
import type { Db } from '../../db/database.ts';
import { standingLinks } from '../../identity/links.ts';
import type { Person } from '../../identity/people.ts';
import { isPrincipalId } from '../../identity/principal.ts';
import { identityLinks, people } from '../../identity/tables.ts';
import { passkeyFingerprint } from '../../operations/fingerprint.ts';
import { activePasskeys } from '../../passkeys/passkeys.ts';
import { isPersonFrozen } from '../../policy/freezes.ts';
import { quoted, type ListCommand } from './task.ts';

const MAX_LISTED = 50;

export interface Named {
  id: string;
  inWords: string;
}

/** By principal id or subject. Never by email: two people can have one, and anyone may claim it. */
export async function findNamed(db: Db, typed = ''): Promise<Named> {
  const text = typed.trim();
  const isId = isPrincipalId(text);
  const signedIn = await db
    .select()
    .from(people)
    .where(eq(isId ? people.id : people.subject, text));
  const linkedAgents = await db
    .select()
    .from(identityLinks)
    .where(isId ? eq(identityLinks.agentId, text) : sql`${identityLinks.agent}->>'subject' = ${text}`);
  // An agent can ask for someone who has never signed in. Only their id is indexed.
  const askers = isId
    ? await db.select().from(authorizations).where(eq(authorizations.principalId, text)).limit(1)
    : [];

  const found = new Map([
    ...askers.map(({ principalId, terms }) => [principalId, terms.principal.subject] as const),
    ...linkedAgents.map(({ agentId, agent }) => [agentId, agent.subject] as const),
    ...signedIn.map(({ id, subject }) => [id, subject] as const),
  ]);
  const [first, ...others] = found;
  if (!first) {
    throw new Error(
      `Nobody here has the id or subject ${quoted(text)}. An email or a name is not enough: ` +
        'find the id with `countersign admin people <text>`.',
    );
  }
  if (others.length > 0)
    throw new Error(`Several issuers have that subject. Give one id: ${[...found.keys()].join(', ')}.`);
  const [id, subject] = first;
  const email = signedIn[0]?.email;
  return { id, inWords: `${quoted(subject)} (${email ? `${quoted(email)}, ` : ''}${id})` };
}

/** The operators, or whoever matches the text. */
export const listPeople: ListCommand = async ({ db }, words) => {
  const search = words.join(' ').trim();
  const pattern = `%${search.replace(/[\\%_]/g, '\\$&')}%`;
  const columns = [people.id, people.subject, people.name, people.email];
  const found = await db
    .select()
    .from(people)
    .where(search ? or(...columns.map((column) => ilike(column, pattern))) : isNotNull(people.role))
    .orderBy(asc(people.subject), asc(people.id))
    .limit(MAX_LISTED + 1);
  if (found.length === 0) {
    return search
      ? 'Nobody who has signed in matches that.'
      : 'No operator has signed in yet. If one has, check OIDC_ROLE_CLAIM against their ID token.';
  }

  const entries: string[] = [];
  for (const person of found.slice(0, MAX_LISTED)) entries.push(await describePerson(db, person));
  if (found.length > MAX_LISTED) entries.push(`These are the first ${MAX_LISTED}. Add text to search by.`);
  return entries.join('\n\n');
};

export async function describePerson(
  db: Db,
  { id, issuer, subject, name, email, role }: Person,
): Promise<string> {
  const [link] = await standingLinks(db, [id]);
  const other = link && (link.browserId === id ? link.agentId : link.browserId);
  const keys = (await activePasskeys(db, id)).map(
    (key) =>
      `${key.id} ${quoted(key.label)}, created ${key.createdAt.toISOString()}, ` +
      `${key.activatedAt ? 'activated' : 'not activated'}, fingerprint ${passkeyFingerprint(key)}`,
  );
  const facts = [
    ['subject', `${quoted(subject)} at ${issuer}`],
    ['name', name && quoted(name)],
    ['email', email && quoted(email)],
    ['role', role],
    ['payer of', (await accountIdsOfPayer(db, id)).join(', ')],
    ['frozen', (await isPersonFrozen(db, id)) && 'yes'],
    ['link', link && `${other}, ${link.acceptedAt ? 'accepted' : 'offered'}`],
    ...(keys.length > 0 ? keys : ['none']).map((key) => ['passkey', key] as const),
  ] as const;
  return [id, ...facts.flatMap(([label, value]) => (value ? `  ${label.padEnd(8)} ${value}` : []))].join(
    '\n',
  );
}

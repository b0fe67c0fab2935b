import { isPrincipalId, principalOf } from '../../identity/principal.ts';
import { displayTime } from '../../values/time-zone.ts';
import type { Site } from '../../pages/site.ts';
import { agentIssuerOf } from '../agent-issuer.ts';
import { personPath, withQuery } from '../paths.ts';
import { findAgentPrincipal, listPeople } from '../queries/people.ts';
import { findPerson } from '../../identity/people.ts';

export async function peopleView(site: Site, text: string, cursor: string | undefined): Promise<object> {
  const { items, nextCursor } = await listPeople(site.core.db, text, cursor);
  const unseen = text && !cursor ? await agentPrincipalNamed(site, text) : [];
  return {
    text,
    people: [
      ...unseen,
      ...items.map((person) => ({
        ...person,
        href: personPath(person.id),
        signedIn: displayTime(person.signedInAt),
      })),
    ],
    next: nextCursor && withQuery('/console/people', { q: text, before: nextCursor }),
  };
}

/** Someone known only from agents' tokens has no name or email, so only their whole subject or id finds them. */
async function agentPrincipalNamed(site: Site, text: string): Promise<object[]> {
  const { db } = site.core;
  const id = isPrincipalId(text.toLowerCase())
    ? text.toLowerCase()
    : principalOf((await agentIssuerOf(site)) ?? '', text).id;
  const principal = (await findPerson(db, id)) ? undefined : await findAgentPrincipal(db, id);
  return principal ? [{ ...principal, href: personPath(id), signedIn: 'Never' }] : [];
}

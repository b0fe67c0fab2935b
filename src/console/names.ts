import type { Core } from '../authorizations/core.ts';
import { readAuthorizations } from '../authorizations/store.ts';
import type { Authorization } from '../authorizations/tables.ts';
import { moneyOf } from '../authorizations/terms.ts';
import { displayNameOf, findPeople } from '../identity/people.ts';
import type { Principal } from '../identity/principal.ts';
import { displayMoney } from '../values/money.ts';
import { accountPath, personPath, recordPath } from './paths.ts';
import { code, say, type Mention, type Phrase } from './phrase.ts';
import { findAgentPrincipal, findPasskeys } from './queries/people.ts';

/** What to call the things that a page mentions. */
export interface Names {
  person(id: string): Mention;
  /** Two people can share an email, so wherever an operator decides, the issuer and subject show too. */
  identity(id: string): Phrase;
  client(id: string): Mention;
  account(id: string): Mention;
  passkey(id: string): Phrase;
  record(id: string): Mention;
}

/** Takes actors and ids of every kind, and looks each kind up together. */
export async function loadNames({ db, policy }: Core, things: unknown[]): Promise<Names> {
  const mentioned = things.map((one) =>
    one instanceof Object && 'principalId' in one ? one.principalId : one,
  );
  const idsOf = (prefix: string, among = mentioned): string[] => [
    ...new Set(among.filter((id): id is string => typeof id === 'string' && id.startsWith(prefix))),
  ];
  const records = byId(await readAuthorizations(db, idsOf('auth_')));
  const passkeys = byId(await findPasskeys(db, idsOf('key_')));
  const owners = [...records.values()].map(({ principalId, terms }) => ({
    id: principalId,
    ...terms.principal,
  }));
  const principalIds = idsOf('usr_', [...mentioned, ...owners.map(({ id }) => id)]);
  const people = byId(await findPeople(db, principalIds));
  const principals = byId<Principal>([...owners, ...people.values()]);
  for (const id of principalIds) {
    const found = principals.get(id) ?? (await findAgentPrincipal(db, id));
    if (found) principals.set(id, found);
  }

  function person(id: string): Mention {
    const known = people.get(id);
    const text = known ? displayNameOf(known) : principals.get(id)?.subject;
    return text === undefined ? code(id) : { text, href: personPath(id) };
  }

  return {
    person,
    identity(id) {
      const principal = principals.get(id);
      return principal
        ? say`${person(id)} (${code(principal.subject)} at ${code(principal.issuer)})`
        : [person(id)];
    },
    client: (id) => ({ text: policy.clients.get(id)?.name ?? id }),
    account: (id) => ({ text: policy.accounts.get(id)?.source.name ?? id, href: accountPath(id) }),
    passkey(id) {
      const passkey = passkeys.get(id);
      if (!passkey) return [code(id)];
      return say`“${{ text: passkey.label }}” ${code(id)}${passkey.removedAt && ', since removed'}`;
    },
    record(id) {
      const record = records.get(id);
      return record ? { text: titleOf(record), href: recordPath(id) } : code(id);
    },
  };
}

function titleOf({ terms }: Authorization): string {
  // Without its totals, which an event long past may have seen otherwise.
  if (terms.kind === 'run') return terms.label ? `the run “${terms.label}”` : 'a payment run';
  return terms.kind === 'transfer' ? `${displayMoney(moneyOf(terms))} to ${terms.payee.name}` : 'a card link';
}

function byId<Item extends { id: string }>(items: Item[]): Map<string, Item> {
  return new Map(items.map((item) => [item.id, item]));
}

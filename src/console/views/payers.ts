// Who signs for an account, with the fingerprints that its backend may list.
import { payersOf } from '../../accounts/payers.ts';
import type { Core } from '../../authorizations/core.ts';
import type { Person } from '../../identity/people.ts';
import { passkeyView } from '../../pages/account-view.ts';
import { displayTime } from '../../values/time-zone.ts';
import type { Passkey } from '../../passkeys/passkeys.ts';
import { tidy } from '../../search/filter.ts';
import { loadNames } from '../names.ts';
import { approvingPasskeys, passkeysOfPeople, possiblePayers } from '../queries/accounts.ts';
import type { WhyNot } from '../standing.ts';

const MAX_CANDIDATES = 100;

export async function payerViews(core: Core, whyNot: WhyNot, accountId: string): Promise<object[]> {
  const payers = await payersOf(core.db, accountId);
  const ids = payers.map(({ principalId }) => principalId);
  const names = await loadNames(core, ids);
  const passkeys = await passkeysOfPeople(core.db, ids);
  return payers.map(({ principalId, addedAt }) => ({
    id: principalId,
    identity: names.identity(principalId),
    addedAt: displayTime(addedAt),
    passkeys: passkeyViewsOf(principalId, passkeys),
    whyNot: whyNot(principalId),
  }));
}

export async function approverViews(core: Core): Promise<object[]> {
  const passkeys = await approvingPasskeys(core.db);
  const ids = [...new Set(passkeys.map(({ principalId }) => principalId))];
  const names = await loadNames(core, ids);
  return ids.map((id) => ({ identity: names.identity(id), passkeys: passkeyViewsOf(id, passkeys) }));
}

/** Whom this operator can propose, which leaves out themselves. */
export async function candidatesView(
  { db }: Core,
  whyNot: WhyNot,
  accountId: string,
  text: string,
): Promise<object> {
  const found = await possiblePayers(db, accountId, text, MAX_CANDIDATES + 1);
  const offered = found.slice(0, MAX_CANDIDATES).filter(({ id }) => !whyNot(id));
  return {
    text,
    options: offered.map((person) => [person.id, choiceOf(person)]),
    hasMore: found.length > MAX_CANDIDATES,
  };
}

/** Only the subject and issuer tell namesakes apart. An option can't isolate its parts, so direction marks go. */
function choiceOf({ name, email, subject, issuer }: Person): string {
  return tidy([name, email, `${subject} at ${issuer}`].filter(Boolean).join(' · '));
}

function passkeyViewsOf(ownerId: string, passkeys: Passkey[]): object[] {
  return passkeys.filter(({ principalId }) => principalId === ownerId).map(passkeyView);
}

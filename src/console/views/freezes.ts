import type { Core } from '../../authorizations/core.ts';
import { doubtAboutClient } from '../../operations/freeze.ts';
import { knownClients } from '../../operations/known-clients.ts';
import { displayTime } from '../../values/time-zone.ts';
import { allFreezes, isBlock, type Freeze } from '../../policy/freezes.ts';
import { loadNames } from '../names.ts';
import type { WhyNot } from '../standing.ts';
import { frozenInWords } from '../messages/actions.ts';

export async function freezesView(core: Core, whyNot: WhyNot, client: string): Promise<object> {
  const all = await allFreezes(core.db);
  return {
    freezes: await freezeViews(core, whyNot, all),
    isAllFrozen: all.some(({ principalId, clientId }) => !principalId && !clientId),
    clients: await knownClients(core),
    client,
    whyNot: whyNot(),
  };
}

/** Operators' freezes. People's own blocks show on their pages. */
export async function freezeViews(core: Core, whyNot: WhyNot, found: Freeze[]): Promise<object[]> {
  const freezes = found.filter((freeze) => !isBlock(freeze));
  const names = await loadNames(
    core,
    freezes.map(({ principalId }) => principalId),
  );
  const clients = freezes.some(({ clientId }) => clientId) ? await knownClients(core) : [];
  return freezes.map((freeze) => ({
    id: freeze.id,
    words: frozenInWords(freeze, names),
    clientId: freeze.clientId,
    doubt: freeze.clientId && doubtAboutClient(clients, freeze.clientId),
    since: displayTime(freeze.since),
    note: freeze.note,
    whyNot: whyNot(freeze.principalId),
  }));
}

import type { Core } from '../../src/authorizations/core.ts';
import { HANDLERS } from '../../src/jobs/handlers.ts';
import { act, actAsHost, promptAction } from '../../src/operations/act.ts';
import type { Action } from '../../src/operations/actions.ts';
import { acceptLink, promptLinkAcceptance } from '../../src/operations/link.ts';
import { allFreezes } from '../../src/policy/freezes.ts';
import { sendNotice } from './backend.ts';
import type { Entry } from './money-back.ts';
import { partnerOf, type Name } from './people.ts';
import type { World } from './world.ts';

const note = 'Part of a schedule';

/** What operators and the host do, through the steps that the console and the admin command call. */
export function officeOf(world: World, core: Core) {
  const asHost = (action: Action) => actAsHost(core, 'model', { action, note });

  async function asOperator(action: Action, name: Name = 'olga') {
    const { session, passkey } = world.user(name);
    const { nonce, options } = await promptAction(core, session, { action, note });
    await act(core, session, { action, note }, { nonce, credential: passkey.assert(options) });
  }

  async function freeze(what: 'all' | 'assistant' | 'capped' | Name) {
    if (what === 'all') return asOperator({ type: 'freeze_all' });
    if (what === 'assistant' || what === 'capped') return asHost({ type: 'freeze_client', client_id: what });
    return asOperator({ type: 'freeze_person', principal_id: world.user(what).principal.id });
  }

  /** Ordered by whom they name: ids are random, and linked identities are frozen at the same instant. */
  async function freezes() {
    const nameOf = (id: string | null) =>
      [...world.users.values()].find((one) => one.principal.id === id)?.name;
    return (await allFreezes(core.db))
      .map(({ id, principalId, clientId }) => ({ id, of: nameOf(principalId) ?? clientId ?? 'all' }))
      .toSorted((a, b) => a.of.localeCompare(b.of));
  }

  async function offerLink(browser: Name) {
    const { issuer, subject } = world.user(partnerOf(browser)).principal;
    const { id } = world.user(browser).principal;
    await asHost({ type: 'link', principal_id: id, agent_issuer: issuer, agent_subject: subject });
  }

  async function accept(name: Name) {
    const browser = world.user(name);
    const { nonce, options } = await promptLinkAcceptance(core, browser.principal);
    await acceptLink(core, browser.principal, { nonce, credential: browser.passkey.assert(options) });
    world.signers.set(partnerOf(name), browser);
  }

  async function revokeLink() {
    await asHost({ type: 'revoke_link', principal_id: world.user('ann').principal.id });
    world.signers.clear();
  }

  async function report({ authorizationId, kind, cents, reference, via }: Entry) {
    const isRelays = world.bank.verdicts.some(({ id }) => id === authorizationId);
    // A backend can tell only of returns.
    if (via === 'operator' || (isRelays && kind !== 'return')) {
      const amount = (cents / 100).toFixed(2);
      return asOperator({ type: 'adjust', authorization_id: authorizationId, kind, amount, reference });
    }
    // As after a webhook that came twice: one job runs now, and the other when the schedule says.
    if (isRelays) await sendNotice(core, authorizationId);
    else await core.jobs.enqueue(core.db, 'look-up', authorizationId, 0);
    return HANDLERS['look-up'](core, authorizationId);
  }

  return { asHost, asOperator, freeze, freezes, offerLink, accept, revokeLink, report };
}

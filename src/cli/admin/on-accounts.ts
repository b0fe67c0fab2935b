import type { Core } from '../../authorizations/core.ts';
import { linkedCards } from '../../cards/cards.ts';
import { createDiscoveries } from '../../identity/issuer.ts';
import { standingLinks } from '../../identity/links.ts';
import type { IdentitySettings } from '../../identity/settings.ts';
import { countStoppable } from '../../operations/stoppable.ts';
import { activePasskeys } from '../../passkeys/passkeys.ts';
import { counted } from '../../values/counted.ts';
import { findNamed } from './people.ts';
import { quoted, type PrepareTask } from './task.ts';

export const activate: PrepareTask = async ({ db }, [who, typedKey = '']) => {
  const person = await findNamed(db, who);
  const passkeyId = typedKey.trim().toLowerCase();
  return {
    action: { type: 'activate_passkey', principal_id: person.id, passkey_id: passkeyId },
    done: `Activated passkey ${passkeyId} of ${person.inWords}. It acts in the console while they are an approver.`,
  };
};

export const recover: PrepareTask = async (core, [who]) => {
  const { db } = core;
  const person = await findNamed(db, who);
  const [link] = await standingLinks(db, [person.id]);
  const keys = counted((await activePasskeys(db, person.id)).length, 'passkey');
  const held = await holdings(core, link?.acceptedAt ? [link.browserId, link.agentId] : [person.id]);
  const next =
    'They are then a payer of no account. The next person to sign in as them can create a passkey.';
  return {
    action: { type: 'recover', principal_id: person.id },
    warning: `This would remove ${keys}${link ? ', the identity link' : ''} and every sign-in of ${person.inWords}, and end ${held}. ${next}`,
    done: `Recovered ${person.inWords}: their passkeys, sign-ins, cards, waiting requests and scheduled payments are gone. ${next}`,
  };
};

export const link: PrepareTask = async (core, [who, typedSubject = ''], options, settings) => {
  const person = await findNamed(core.db, who);
  const subject = typedSubject.trim();
  const issuer = options.issuer?.trim() ?? (await agentIssuer(settings));
  return {
    action: { type: 'link', principal_id: person.id, agent_issuer: issuer, agent_subject: subject },
    done:
      `Offered ${person.inWords} a link to ${quoted(subject)} at ${issuer}. ` +
      `Nothing changes until they accept it with a passkey at ${core.origin}/account.`,
  };
};

export const unlink: PrepareTask = async (core, [who]) => {
  const { db } = core;
  const person = await findNamed(db, who);
  const [found] = await standingLinks(db, [person.id]);
  if (!found) throw new Error(`${person.inWords} has no identity link.`);
  const { browser, agent, browserId, agentId, acceptedAt } = found;
  const what = `the ${acceptedAt ? '' : 'offered '}link between ${quoted(browser.subject)} and the agent’s ${quoted(agent.subject)}`;
  const effect = acceptedAt ? `, and end ${await holdings(core, [browserId, agentId])}` : '';
  return {
    action: { type: 'revoke_link', principal_id: person.id },
    warning: `This would revoke ${what}${effect}.`,
    done: `Revoked ${what}.${acceptedAt ? ' The cards, waiting requests and scheduled payments of both are gone.' : ''}`,
  };
};

/** The action's own warning counts the scheduled payments. */
async function holdings(core: Core, principalIds: string[]): Promise<string> {
  const { waiting } = await countStoppable(core, { principalIds });
  const cards = await linkedCards(core.db, ...principalIds);
  return `${counted(waiting, 'waiting request')} and ${counted(cards.length, 'linked card')}`;
}

/** Asked of the issuer, because its tokens' `iss` may differ from the setting by a slash. */
async function agentIssuer(settings: IdentitySettings): Promise<string> {
  const { discoverAgents } = createDiscoveries(settings);
  const configuration = await discoverAgents().catch(() => {
    throw new Error(
      'The agents’ issuer could not be asked for its name. Pass --issuer with its tokens’ iss.',
    );
  });
  return configuration.serverMetadata().issuer;
}

import type { Core } from '../../authorizations/core.ts';
import { usageByCurrency } from '../../requests/usage.ts';
import { linkedCards } from '../../cards/cards.ts';
import { standingLinks } from '../../identity/links.ts';
import { findPerson } from '../../identity/people.ts';
import { isPrincipalId } from '../../identity/principal.ts';
import { cardView, passkeyView } from '../../pages/account-view.ts';
import { displayTime } from '../../values/time-zone.ts';
import type { Site } from '../../pages/site.ts';
import { activePasskeys } from '../../passkeys/passkeys.ts';
import { freezesNaming, isBlock } from '../../policy/freezes.ts';
import { Refusal } from '../../values/refusal.ts';
import { agentIssuerOf } from '../agent-issuer.ts';
import { loadNames } from '../names.ts';
import { LIST_PATH, personPath, withQuery } from '../paths.ts';
import { accountIdsOfPayer } from '../queries/accounts.ts';
import { accountEvents } from '../queries/events.ts';
import { findAgentPrincipal } from '../queries/people.ts';
import { latestRecordsOf } from '../queries/records.ts';
import type { WhyNot } from '../standing.ts';
import { eventViews } from '../messages/events.ts';
import { freezeViews } from './freezes.ts';
import { meterView } from './meter.ts';
import { proposalViews } from './proposals.ts';
import { recordRows } from './rows.ts';

const RECORDS_SHOWN = 10;
const EVENTS_SHOWN = 20;

export async function personView(
  site: Site,
  whyNot: WhyNot,
  id: string,
  before: number | undefined,
): Promise<object> {
  const { core } = site;
  const { db } = core;
  const isId = isPrincipalId(id);
  const person = isId ? await findPerson(db, id) : undefined;
  const principal = person ?? (isId ? await findAgentPrincipal(db, id) : undefined);
  if (!principal)
    throw new Refusal('not_found', 'There is no such person.', 'Check that you copied the whole id.');

  const [link] = await standingLinks(db, [id]);
  const ids = link?.acceptedAt ? [link.browserId, link.agentId] : [id];
  const history = await latestRecordsOf(db, ids, RECORDS_SHOWN);
  const events = await accountEvents(db, id, { before, size: EVENTS_SHOWN });
  const freezes = await freezesNaming(db, id);
  const names = await loadNames(core, [link?.browserId, link?.agentId]);

  return {
    id,
    title: person?.name ?? person?.email ?? principal.subject,
    principal,
    person: person && { ...person, signedInAt: displayTime(person.signedInAt) },
    whyNot: whyNot(id),
    freezes: await freezeViews(core, whyNot, freezes),
    blocked: freezes.filter(isBlock).map(({ clientId }) => names.client(clientId ?? '').text),
    link: link && {
      browser: names.identity(link.browserId),
      agent: link.agent,
      agentHref: link.agentId !== id && personPath(link.agentId),
      isAccepted: link.acceptedAt !== null,
    },
    agentIssuer: person && !link && !whyNot(id) && (await agentIssuerOf(site)),
    proposals: await proposalViews(core, whyNot, id),
    accounts: (await accountIdsOfPayer(db, id)).map((accountId) => names.account(accountId)),
    scheduledHref: withQuery(LIST_PATH, { person: id, status: 'scheduled' }),
    passkeys: (await activePasskeys(db, id)).map(passkeyView),
    cards: (await linkedCards(db, id)).map((card) => cardView(card, core.clock())),
    budgets: await budgetsOf(core, id),
    history: await recordRows(core, history, ({ createdAt }) => displayTime(createdAt)),
    allHistory: withQuery(LIST_PATH, { person: id }),
    events: await eventViews(core, events.items),
    olderEvents: events.nextCursor && withQuery(personPath(id), { before: events.nextCursor }),
  };
}

async function budgetsOf(core: Core, principalId: string): Promise<object[]> {
  const { currencies } = core.policy;
  const usages = await usageByCurrency(core, { principalId, clientId: '' }, [...currencies.keys()]);
  return usages.map(([currency, usage]) => {
    const { per24Hours = 0n, per30Days = 0n } = currencies.get(currency) ?? {};
    return {
      currency,
      meters: [
        meterView(currency, usage.last24Hours, per24Hours),
        meterView(currency, usage.last30Days, per30Days),
      ],
    };
  });
}

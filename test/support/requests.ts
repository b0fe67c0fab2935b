import { randomInt, randomUUID } from 'node:crypto';
import { composeIBAN } from 'ibantools';
import { connectAgent } from './agent.ts';
import { createPerson } from './person.ts';
import { newAccount, type TestSandbox } from './sandbox.ts';

export const IBAN = 'DE89370400440532013000';

type Site = Pick<TestSandbox, 'origin' | 'mcpUrl' | 'token'>;

/** A real MCP client acting for `account`, with short ways to make the usual requests. */
export async function agentFor(
  site: Site,
  account: string,
  options: { traffic?: string[]; clientId?: string } = {},
) {
  const token = await site.token(account, { client_id: options.clientId });
  const agent = await connectAgent({
    mcpUrl: site.mcpUrl,
    token,
    delivery: 'link',
    traffic: options.traffic,
  });

  async function record(tool: string, args: Record<string, unknown>) {
    const result = await agent.call(tool, args);
    if (result.isError) throw new Error(result.text);
    return result.record;
  }
  async function request(tool: string, args: Record<string, unknown>) {
    const { id, confirm_url: url } = await record(tool, args);
    return { id, url: url! };
  }

  return {
    ...agent,
    token,
    transfer: (args: Record<string, unknown> = {}) => request('request_transfer', transferArguments(args)),
    cardLink: (args: Record<string, unknown> = {}) => request('link_card', args),
    read: (id: string, waitSeconds = 0) => record('get_authorization', { id, wait_seconds: waitSeconds }),
    cards: async () => (await agent.call<{ cards: { id: string }[] }>('list_cards', {})).record.cards,
  };
}

/** Each call is for an invoice of its own, so that it repeats no other. */
export function transferArguments(args: Record<string, unknown> = {}) {
  return {
    amount: '12.50',
    currency: 'EUR',
    payee: { name: 'Acme Supplies GmbH', iban: IBAN },
    external_id: `INV-${randomUUID().slice(0, 8)}`,
    ...args,
  };
}

/** A new account, with its agent and its browser. */
export async function newUser(site: Site, stem = 'alice') {
  const account = newAccount(stem);
  const [agent, person] = [await agentFor(site, account), createPerson(site, account)];
  return {
    account,
    agent,
    person,
    linkCard: async () => {
      const link = await agent.cardLink();
      await person.complete(link.url);
      return { linkId: link.id, cardId: (await agent.read(link.id)).card!.id };
    },
  };
}

/** A payee that no other test pays, since the checks for duplicates span everyone in a sandbox. */
export function newPayee(name = `Supplier ${randomUUID().slice(0, 8)}X`) {
  const number = String(randomInt(1e9)).padStart(10, '0');
  return { name, iban: composeIBAN({ countryCode: 'DE', bban: `37040044${number}` })! };
}

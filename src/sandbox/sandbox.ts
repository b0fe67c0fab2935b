import type { Surroundings } from '../app/core.ts';
import { startServer, type Server, type ServerSettings } from '../app/server.ts';
import { prepareDatabase } from '../app/prepare-database.ts';
import { accountProblems } from '../config/accounts.ts';
import { presetFor } from '../identity/presets.ts';
import { resourceOf } from '../mcp/http/resource.ts';
import { parsePolicy } from '../policy/file.ts';
import type { Policy } from '../policy/policy.ts';
import { createOauthBank } from '../providers/oauth-bank/adapter.ts';
import { createRelay } from '../providers/relay/adapter.ts';
import type { Clock } from '../values/clock.ts';
import { signingKeyOf } from '../values/signing-keys.ts';
import type { CompanyAccount } from './bank/files/accounts.ts';
import { makePayer, onEnrolled } from './host.ts';
import { openInbox } from './inbox/inbox.ts';
import { startNeighbours, type Neighbours } from './neighbours.ts';
import { startPlayground } from './playground/server.ts';
import { SANDBOX_POLICY } from './policy.ts';
import { openSampleHistory, type SampleHistory } from './sample/history.ts';
import { siteUrl } from './site.ts';
import { openSandboxStore } from './store.ts';

export interface SandboxOptions extends Surroundings {
  /** The first of four. */
  port: number;
  /** Where people reach the server, if a proxy stands before it. */
  origin?: string | undefined;
  policy?: Policy | undefined;
  /** By default, the server's. */
  bankClock?: Clock | undefined;
  adjust?: ((settings: ServerSettings) => ServerSettings) | undefined;
}

export interface Sandbox {
  origin: string;
  identityUrl: string;
  bankUrl: string;
  playgroundUrl: string;
  settings: ServerSettings;
  server: Server;
  sample: SampleHistory;
  close(): Promise<void>;
}

/** The identity provider and the bank alone. The server on the first port may be the sandbox's or the user's own. */
export async function startAroundServer(
  options: SandboxOptions,
  playgroundUrl?: string,
): Promise<{ origin: string; policy: Policy; neighbours: Neighbours }> {
  const { port, database, bankClock = options.clock } = options;
  // Cookies are kept apart by host, not by port, so Countersign alone is `localhost`.
  const origin = options.origin ?? `http://localhost:${port}`;
  await prepareDatabase(database, 'sandbox');

  const policy = options.policy ?? parsePolicy(SANDBOX_POLICY, 'the sandbox’s policy');
  const neighbours = await startNeighbours({
    origin,
    identityPort: port + 1,
    bankPort: port + 2,
    db: database.db,
    clock: bankClock,
    companyAccounts: companyAccountsIn(policy),
    playgroundUrl,
  });
  return { origin, policy, neighbours };
}

export async function startSandbox(options: SandboxOptions): Promise<Sandbox> {
  const { port, database, adjust = (settings) => settings } = options;
  const { origin, policy, neighbours } = await startAroundServer(options, siteUrl(port + 3));
  const providers = [createOauthBank(neighbours.bank), createRelay(neighbours.relay)];
  const problems = accountProblems(policy, providers);
  if (problems.length > 0) {
    await neighbours.close();
    throw new Error(problems.join('\n'));
  }

  const identityUrl = neighbours.identity.issuer;
  const bankUrl = neighbours.bank.issuer;
  const store = await openSandboxStore(database.db, 'playground');
  const stage = { mcpUrl: `${origin}/mcp`, identityUrl, bankUrl };
  const inbox = openInbox(store);
  const sample = await openSampleHistory(stage, store);

  const { clientId } = neighbours.identity;
  const { signIn, agentTokens } = presetFor('generic', { resource: resourceOf(origin), clientId });
  const settings = adjust({
    origin,
    listen: { host: 'localhost', port },
    trustedProxies: [],
    identity: neighbours.identity,
    signIn,
    agentTokens,
    onEnrolled,
    onCaller: makePayer,
    encryptionKeys: [neighbours.encryptionKey],
    signingKeys: [signingKeyOf(neighbours.signingSeed)],
    providers,
    providerDeadlineSeconds: 10,
    policy,
    mailer: inbox.mailer,
    maxBusyRequests: 256,
    requestsPerMinute: 6000,
  });
  const server = await startServer(settings, options);
  // Last, because a page that was left open asks it about the server at once.
  const sources = [...settings.policy.accounts.values()].map(({ source }) => source);
  const playground = await startPlayground({ ...stage, port: port + 3, store, inbox, sample, sources });

  return {
    origin,
    identityUrl,
    bankUrl,
    playgroundUrl: playground.url,
    settings,
    server,
    sample,
    async close() {
      await playground.close();
      await sample.close();
      await server.close();
      await neighbours.close();
    },
  };
}

/** Accounts that pay by file come first, because the bank's page opens on the first. */
function companyAccountsIn({ accounts }: Policy): CompanyAccount[] {
  return [...accounts.values()]
    .toSorted((a, b) => Number(a.provider === 'relay') - Number(b.provider === 'relay'))
    .flatMap(({ source: { id, holder, iban } }) => (iban ? [{ id, holder, iban }] : []));
}

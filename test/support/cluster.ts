import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { openPglite } from '../../src/db/pglite.ts';
import { startNeighbours, type Neighbours } from '../../src/sandbox/neighbours.ts';
import { freePorts } from './ports.ts';
import { createDatabase } from './postgres.ts';
import { startProxy } from './proxy.ts';
import { createReplica, type Environment, type Replica } from './replica.ts';
import { sandboxControls } from './sandbox.ts';

/** Limits that no test meets by accident. */
export const ROOMY_POLICY = `
currencies:
  EUR: { per_transfer: 10000, per_24_hours: 100000000, per_30_days: 100000000 }
max_open_records: 1000
requests_per_hour: { principal: 1000000, client: 1000000 }
`;

interface ClusterOptions {
  /** The server on which the cluster makes its own, empty database. */
  postgresUrl: string;
  /** The policy file's text. */
  policy?: string;
  /** Added to every replica's environment. */
  settings?: Environment;
  /** Lets the policy's accounts pay through the bank's relay. */
  withRelay?: boolean;
}

interface Deployment {
  origin: string;
  databaseUrl: string;
  policyFile: string;
  neighbours: Neighbours;
}

/** All that `serve` is told, apart from its port. */
function serveEnvironment({ origin, databaseUrl, policyFile, neighbours }: Deployment): Environment {
  const { identity, bank, encryptionKey } = neighbours;
  return {
    DATABASE_URL: databaseUrl,
    PUBLIC_URL: origin,
    POLICY_FILE: policyFile,
    ENCRYPTION_KEYS: encryptionKey.toString('base64'),
    SIGNING_KEYS: neighbours.signingSeed.toString('base64'),
    OIDC_ISSUER: identity.issuer,
    OIDC_CLIENT_ID: identity.clientId,
    OIDC_CLIENT_SECRET: identity.clientSecret,
    BANK_NAME: bank.name,
    BANK_ISSUER: bank.issuer,
    BANK_API_URL: bank.apiUrl,
    BANK_CLIENT_ID: bank.clientId,
    BANK_PRIVATE_KEY: JSON.stringify(bank.privateKey),
    REQUESTS_PER_MINUTE: '1000000',
    LOG_LEVEL: 'warn',
  };
}

/**
 * Two real `serve` processes, started together behind a round-robin proxy. The identity provider and the
 * bank run in this process on a store of their own, so that the ledger outlives Countersign's database.
 */
export async function startCluster({
  postgresUrl,
  policy = ROOMY_POLICY,
  settings,
  withRelay,
}: ClusterOptions) {
  const closers: (() => Promise<unknown>)[] = [];
  async function close(): Promise<void> {
    for (const closer of closers.splice(0).toReversed()) await closer();
  }

  try {
    const folder = await mkdtemp(join(tmpdir(), 'countersign-cluster-'));
    closers.push(() => rm(folder, { recursive: true, force: true }));
    const policyFile = join(folder, 'policy.yaml');
    await writeFile(policyFile, policy);

    const port = await freePorts(5);
    const origin = `http://localhost:${port}`;
    const store = await openPglite();
    closers.push(() => store.close());
    const neighbours = await startNeighbours({
      origin,
      identityPort: port + 1,
      bankPort: port + 2,
      db: store.db,
    });
    closers.push(() => neighbours.close());

    const databaseUrl = await createDatabase(postgresUrl);
    const environment = {
      ...serveEnvironment({ origin, databaseUrl, policyFile, neighbours }),
      ...(withRelay && { RELAY_URL: neighbours.relay.url, RELAY_SECRETS: neighbours.relay.secrets.join() }),
      // Shortens restarts.
      NODE_COMPILE_CACHE: join(folder, 'compiled'),
      ...settings,
    };
    const replicas: [Replica, Replica] = [
      createReplica(port + 3, environment),
      createReplica(port + 4, environment),
    ];
    closers.push(() => Promise.all(replicas.map((replica) => replica.stop('SIGKILL'))));
    await Promise.all(replicas.map((replica) => replica.start()));

    const proxy = await startProxy(
      port,
      replicas.map((replica) => replica.port),
    );
    closers.push(() => proxy.close());

    const urls = { identityUrl: neighbours.identity.issuer, bankUrl: neighbours.bank.issuer };
    return {
      ...urls,
      ...sandboxControls(urls),
      origin,
      mcpUrl: `${origin}/mcp`,
      databaseUrl,
      environment,
      replicas,
      proxy,
      close,
    };
  } catch (error) {
    await close();
    throw error;
  }
}

export type Cluster = Awaited<ReturnType<typeof startCluster>>;

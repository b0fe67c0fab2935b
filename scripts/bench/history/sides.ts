import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { signingKeyOf } from '../../../src/values/signing-keys.ts';
import type { Cluster } from '../../../test/support/cluster.ts';
import { freePorts } from '../../../test/support/ports.ts';
import { startPostgres } from '../../../test/support/postgres.ts';
import { createReplica, type Environment, type Replica } from '../../../test/support/replica.ts';
import { reconfigure } from '../reconfigure.ts';
import { POLICY } from './cast.ts';
import { generateHistory } from './generate.ts';

/** Only while the history is written. It is measured with the settings that every other measure has. */
const LOADING = { wal_level: 'minimal', max_wal_senders: '0', autovacuum: 'off' };

export interface Side {
  records: number;
  databaseUrl: string;
  environment: Environment;
  server: Replica;
}

export interface Sides {
  small: Side;
  large: Side;
  close(): Promise<void>;
}

/** Two databases of the same people and the same year, one ten times as busy, each with its own `serve`. */
export async function startSides(cluster: Cluster, records: number, principals: number): Promise<Sides> {
  const postgres = await startPostgres({ durable: true });
  const { SIGNING_KEYS = '' }: Environment = cluster.environment;
  const policyFile = join(postgres.folder, 'policy.yaml');
  await writeFile(policyFile, POLICY);
  const history = {
    principals,
    issuer: cluster.identityUrl,
    origin: cluster.origin,
    signingKey: signingKeyOf(Buffer.from(SIGNING_KEYS, 'base64')),
  };

  async function sideWith(count: number): Promise<Side> {
    const databaseUrl = await generateHistory(postgres.url, { ...history, records: count });
    const environment = { ...cluster.environment, DATABASE_URL: databaseUrl, POLICY_FILE: policyFile };
    return {
      records: count,
      databaseUrl,
      environment,
      server: createReplica(await freePorts(1), environment),
    };
  }

  await reconfigure(postgres, LOADING);
  const [small, large] = await Promise.all([sideWith(Math.round(records / 10)), sideWith(records)]);
  await reconfigure(postgres, {});
  await Promise.all([small, large].map(({ server }) => server.start()));

  return {
    small,
    large,
    async close() {
      await Promise.all([small, large].map(({ server }) => server.stop('SIGKILL')));
      await postgres.stop();
    },
  };
}

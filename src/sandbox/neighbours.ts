import { generateKeyPairSync, randomBytes } from 'node:crypto';
import type { JWK } from 'jose';
import { returnUrl } from '../authorizations/core.ts';
import type { Db } from '../db/database.ts';
import type { IssuerSettings } from '../identity/settings.ts';
import { resourceOf } from '../mcp/http/resource.ts';
import { SIGN_IN_CALLBACK } from '../pages/sign-in.ts';
import type { OauthBankSettings } from '../providers/oauth-bank/adapter.ts';
import type { RelaySettings } from '../providers/relay/adapter.ts';
import { DAY_SECONDS, type Clock } from '../values/clock.ts';
import { newSecret } from '../values/ids.ts';
import { KEY_BYTES } from '../values/keyring.ts';
import type { CompanyAccount } from './bank/files/accounts.ts';
import { RELAY_PATH } from './bank/relay.ts';
import { startBank } from './bank/server.ts';
import { startIdentityProvider } from './identity/server.ts';
import { openSandboxStore } from './store.ts';

const CLIENT_ID = 'countersign';
const PROVIDER_ID = 'bank';

/** The identity provider and the bank, with the settings that a server at `origin` needs to use them. */
export interface Neighbours {
  identity: IssuerSettings;
  bank: OauthBankSettings;
  relay: RelaySettings;
  encryptionKey: Buffer;
  signingSeed: Buffer;
  close(): Promise<void>;
}

interface Options {
  origin: string;
  identityPort: number;
  bankPort: number;
  db: Db;
  clock?: Clock | undefined;
  companyAccounts?: CompanyAccount[];
  playgroundUrl?: string;
}

export async function startNeighbours({
  origin,
  identityPort,
  bankPort,
  db,
  clock,
  companyAccounts,
  playgroundUrl,
}: Options): Promise<Neighbours> {
  const store = await openSandboxStore(db, 'countersign');
  const secrets = await store.remember('secrets', 'all', newSecrets);
  const { d: _private, ...publicKey } = secrets.bankKey;

  const relaySecret = await store.remember(
    'secrets',
    'relay',
    () => `whsec_${randomBytes(KEY_BYTES).toString('base64')}`,
  );

  const identityProvider = await startIdentityProvider({
    port: identityPort,
    store: await openSandboxStore(db, 'identity'),
    resource: resourceOf(origin),
    pageClient: { id: CLIENT_ID, secret: secrets.clientSecret, redirectUri: origin + SIGN_IN_CALLBACK },
  });
  const bank = await startBank({
    port: bankPort,
    store: await openSandboxStore(db, 'bank'),
    clock,
    client: { id: CLIENT_ID, publicKey, redirectUri: returnUrl(origin, PROVIDER_ID) },
    relaySecret,
    companyAccounts,
    playgroundUrl,
  });

  return {
    identity: { issuer: identityProvider.url, clientId: CLIENT_ID, clientSecret: secrets.clientSecret },
    bank: {
      id: PROVIDER_ID,
      name: 'Sandbox Bank',
      issuer: bank.url,
      apiUrl: bank.apiUrl,
      clientId: CLIENT_ID,
      privateKey: secrets.bankKey,
      accepts: {
        accounts: ['iban', 'local'],
        currencies: Intl.supportedValuesOf('currency'),
        maxReferenceLength: 140,
      },
      resendWindowSeconds: DAY_SECONDS,
    },
    relay: {
      name: 'Sandbox Bank',
      url: bank.url + RELAY_PATH,
      secrets: [relaySecret],
      resendWindowSeconds: DAY_SECONDS,
    },
    encryptionKey: Buffer.from(secrets.encryptionKey, 'base64'),
    signingSeed: Buffer.from(await store.remember('secrets', 'signing', newSecret), 'base64url'),
    async close() {
      await Promise.all([identityProvider.close(), bank.close()]);
    },
  };
}

function newSecrets(): { clientSecret: string; encryptionKey: string; bankKey: JWK } {
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  return {
    clientSecret: newSecret(),
    encryptionKey: randomBytes(KEY_BYTES).toString('base64'),
    bankKey: { ...privateKey.export({ format: 'jwk' }), kid: CLIENT_ID, alg: 'ES256' },
  };
}

import { importJWK } from 'jose';
import { LRUCache } from 'lru-cache';
import * as oauth from 'openid-client';
import { z } from 'zod';
import { isLoopback } from '../../values/loopback.ts';
import { boundedFetch } from '../bounded-fetch.ts';
import { parseAnswer } from '../errors.ts';
import { isSafeAddress, type OauthBankSettings, signingAlgorithm } from './settings.ts';

/** Between redeeming a code and paying there is one transaction. */
const FRESH_TOKEN_MS = 10_000;

/** Serves one adapter call, and sends nothing after that call's deadline. */
export interface Connection {
  config: oauth.Configuration;
  /**
   * A key of this process alone. No access token is stored, and a confidential client's refresh token is
   * not bound to the DPoP key (RFC 9449, section 5), so replicas have no key to share.
   */
  DPoP: oauth.DPoPHandle;
  apiUrl: string;
  /** By refresh token: the access token that came with it a moment ago, until a payment takes it. */
  freshTokens: LRUCache<string, string>;
}

interface Discovered {
  metadata: oauth.ServerMetadata;
  clientAuth: oauth.ClientAuth;
}

export function createConnector(settings: OauthBankSettings): (deadline: AbortSignal) => Promise<Connection> {
  // The result is kept, not the promise: one call's failure or deadline must not become another's.
  let discovered: Discovered | undefined;
  const proofKeys = oauth.randomDPoPKeyPair('ES256');
  const freshTokens = new LRUCache<string, string>({ max: 1000, ttl: FRESH_TOKEN_MS, ttlAutopurge: true });

  return async (deadline) => {
    const { metadata, clientAuth } = (discovered ??= await discover(settings, deadline));
    const config = new oauth.Configuration(metadata, settings.clientId, undefined, clientAuth);
    config[oauth.customFetch] = boundedFetch(deadline);
    if (isLoopback(new URL(settings.issuer))) oauth.allowInsecureRequests(config);
    const DPoP = oauth.getDPoPHandle(config, await proofKeys);
    return { config, DPoP, apiUrl: settings.apiUrl, freshTokens };
  };
}

async function discover(settings: OauthBankSettings, deadline: AbortSignal): Promise<Discovered> {
  const { issuer, clientId, privateKey } = settings;
  const key = (await importJWK(privateKey, signingAlgorithm(privateKey))) as oauth.CryptoKey;
  const clientAuth = oauth.PrivateKeyJwt({ key, kid: privateKey.kid });
  const config = await oauth.discovery(new URL(issuer), clientId, undefined, clientAuth, {
    [oauth.customFetch]: boundedFetch(deadline),
    execute: isLoopback(new URL(issuer)) ? [oauth.allowInsecureRequests] : [],
  });
  const metadata = config.serverMetadata();

  const endpoint = z.string().refine((address) => isSafeAddress(address, issuer));
  const required = z.object({
    issuer: z.literal(issuer),
    authorization_endpoint: endpoint,
    pushed_authorization_request_endpoint: endpoint,
    token_endpoint: endpoint,
    authorization_response_iss_parameter_supported: z.literal(true),
    // A server that doesn't know PKCE ignores it without a word.
    code_challenge_methods_supported: z.array(z.string()).refine((methods) => methods.includes('S256')),
  });
  parseAnswer(required, metadata, 'metadata');
  return { metadata, clientAuth };
}

import type { JWK } from 'jose';
import { isLoopback } from '../../values/loopback.ts';
import type { Accepts } from '../contract.ts';

export interface OauthBankSettings {
  id: string;
  name: string;
  /** Exactly as the bank's metadata spells it. */
  issuer: string;
  /** The root of the payments API, and its resource indicator (RFC 8707). */
  apiUrl: string;
  clientId: string;
  /** Signs the client assertions. ES256 or PS256, with a `kid`. */
  privateKey: JWK;
  accepts: Accepts;
  resendWindowSeconds: number;
}

/** Stops a misconfigured server at start, before a person has signed anything. */
export function checkSettings({ issuer, apiUrl, privateKey }: OauthBankSettings): void {
  for (const [name, address] of Object.entries({ issuer, apiUrl })) {
    if (!isSafeAddress(address, issuer) || /[?#]/.test(address)) {
      throw new Error(
        `The bank's ${name} must be an https address with no query or fragment. ` +
          'Plain http is allowed only on loopback, and only if the issuer is there too.',
      );
    }
  }
  if (!privateKey.kid || !privateKey.d || !signingAlgorithm(privateKey)) {
    throw new Error("The bank's privateKey must be a private ES256 or PS256 JWK with a kid.");
  }
}

export function isSafeAddress(address: string, issuer: string): boolean {
  const [url, issuerUrl] = [URL.parse(address), URL.parse(issuer)];
  if (!url || !issuerUrl) return false;
  return url.protocol === 'https:' || (url.protocol === 'http:' && isLoopback(url) && isLoopback(issuerUrl));
}

export function signingAlgorithm({ kty, crv, alg }: JWK): 'ES256' | 'PS256' | undefined {
  if (kty === 'EC' && crv === 'P-256' && (alg ?? 'ES256') === 'ES256') return 'ES256';
  if (kty === 'RSA' && (alg ?? 'PS256') === 'PS256') return 'PS256';
  return undefined;
}

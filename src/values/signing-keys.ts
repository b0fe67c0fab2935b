import { createPrivateKey, createPublicKey, type KeyObject } from 'node:crypto';
import { z } from 'zod';
import { canonicalDigestIn } from './digest.ts';

export const ED25519_BYTES = 32;
export const MAX_JWKS_LENGTH = 256 * 1024;

/** RFC 8410, section 7: what stands before the seed in an Ed25519 key's PKCS #8 form. */
const PKCS8_PREFIX = Buffer.from('302e020100300506032b657004220420', 'hex');

export interface PublicKey {
  /** The RFC 7638 thumbprint. */
  id: string;
  /** The 32 bytes of the key in base64url, as in its JWK. */
  x: string;
  key: KeyObject;
}

export interface SigningKey extends PublicKey {
  privateKey: KeyObject;
}

/** The first key signs; all of them are published and trusted. */
export type SigningKeys = readonly [SigningKey, ...PublicKey[]];

export function publicKeyOf(bytes: Buffer): PublicKey {
  const jwk = { kty: 'OKP', crv: 'Ed25519', x: bytes.toString('base64url') };
  const key = createPublicKey({ key: jwk, format: 'jwk' });
  return { id: canonicalDigestIn('base64url', jwk), x: jwk.x, key };
}

export function signingKeyOf(seed: Buffer): SigningKey {
  const der = Buffer.concat([PKCS8_PREFIX, seed]);
  const privateKey = createPrivateKey({ key: der, format: 'der', type: 'pkcs8' });
  const { x = '' } = createPublicKey(privateKey).export({ format: 'jwk' });
  return { ...publicKeyOf(Buffer.from(x, 'base64url')), privateKey };
}

export function jwksOf(keys: readonly PublicKey[]): { keys: object[] } {
  return {
    keys: keys.map(({ id, x }) => ({ kty: 'OKP', crv: 'Ed25519', x, kid: id, alg: 'EdDSA', use: 'sig' })),
  };
}

const keySet = z.object({ keys: z.array(z.unknown()) });
const ed25519 = z.object({ kty: z.literal('OKP'), crv: z.literal('Ed25519'), x: z.base64url().length(43) });

/** Takes a JWK Set, or its JSON. Keys of other kinds are ignored (RFC 7517, section 5). */
export function parseJwks(jwks: string | object): PublicKey[] {
  const keys = keySet.safeParse(typeof jwks === 'string' ? parseJson(jwks) : jwks).data?.keys ?? [];
  const usable = keys.flatMap((key) => ed25519.safeParse(key).data ?? []);
  if (usable.length === 0) {
    throw new Error('The keys are no JWK Set with an Ed25519 key. Save the server’s /.well-known/jwks.json.');
  }
  return usable.map(({ x }) => publicKeyOf(Buffer.from(x, 'base64url')));
}

function parseJson(text: string): unknown {
  if (text.length > MAX_JWKS_LENGTH) throw new Error('The keys are too large to be a JWK Set.');
  try {
    // `trim` also removes a byte-order mark.
    return JSON.parse(text.trim());
  } catch {
    throw new Error('The keys are not JSON in UTF-8. Save the server’s /.well-known/jwks.json as it is.');
  }
}

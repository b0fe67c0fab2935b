import { generateKeyPairSync, hash, sign, type KeyObject } from 'node:crypto';
import { fingerprintOf } from '../../src/receipts/order.ts';
import { canonicalDigest } from '../../src/values/digest.ts';
import { newSecret } from '../../src/values/ids.ts';

export const ORIGIN = 'https://pay.example';

export const KEY_TYPES = {
  ES256: () => generateKeyPairSync('ec', { namedCurve: 'P-256' }),
  EdDSA: () => generateKeyPairSync('ed25519'),
  RS256: () => generateKeyPairSync('rsa', { modulusLength: 2048 }),
};
export type Algorithm = keyof typeof KEY_TYPES;

/** Signs as an order or a mandate holds it. */
export function newPasskey(alg: Algorithm = 'ES256') {
  const { publicKey, privateKey } = KEY_TYPES[alg]();
  const jwkOf = (key: KeyObject) => ({ ...(key.export({ format: 'jwk' }) as Record<string, string>), alg });
  return {
    jwk: jwkOf(publicKey),
    privateJwk: jwkOf(privateKey),
    fingerprint: fingerprintOf(jwkOf(publicKey)),
    sign(purpose: string, terms: object, origin = ORIGIN, more: object = {}) {
      const nonce = newSecret();
      const challenge = canonicalDigest({ purpose, nonce, terms }).toString('base64url');
      const clientData = Buffer.from(JSON.stringify({ type: 'webauthn.get', challenge, origin, ...more }));
      const data = Buffer.concat([
        hash('sha256', new URL(origin).hostname, 'buffer'),
        Buffer.of(5, 0, 0, 0, 0),
      ]);
      const signed = Buffer.concat([data, hash('sha256', clientData, 'buffer')]);
      return {
        signer: { issuer: 'https://login.example', subject: newSecret() },
        kind: 'passkey',
        purpose,
        nonce,
        public_key: jwkOf(publicKey) as Record<string, string>,
        authenticator_data: data.toString('base64url'),
        client_data_json: clientData.toString('base64url'),
        signature: sign(alg === 'EdDSA' ? null : 'sha256', signed, privateKey).toString('base64url'),
      };
    },
  };
}

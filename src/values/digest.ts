import { createHmac, hash } from 'node:crypto';
import canonicalize from 'canonicalize';

/** SHA-256 of a value's RFC 8785 JSON. */
export function canonicalDigest(value: object): Buffer<ArrayBuffer> {
  return hash('sha256', canonicalize(value) ?? '', 'buffer');
}

/** The same as text, which takes half the time of encoding a buffer afterwards. */
export function canonicalDigestIn(encoding: 'base64url' | 'hex', value: object): string {
  return hash('sha256', canonicalize(value) ?? '', encoding);
}

/** What the database keeps of a random secret, so that reading a table gives no cookie or `state`. */
export function secretDigest(secret: string): string {
  return hash('sha256', secret, 'base64url');
}

/** For text that could be guessed, so that a plain digest would give it away. */
export function keyedDigest(key: string, text: string): string {
  return createHmac('sha256', key).update(text).digest('base64url');
}

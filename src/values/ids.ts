import { randomBytes } from 'node:crypto';
import { Refusal } from './refusal.ts';

type IdPrefix =
  'adj' | 'auth' | 'card' | 'file' | 'freeze' | 'import' | 'key' | 'link' | 'prop' | 'rule' | 'try';

/** 128 random bits. Hex survives what chat apps and models do to `-`, `_` and letter case in a link. */
export function newId(prefix: IdPrefix): string {
  return `${prefix}_${randomBytes(16).toString('hex')}`;
}

export function isId(prefix: IdPrefix, text: string): boolean {
  return text.startsWith(`${prefix}_`) && /^[0-9a-f]{32}$/.test(text.slice(prefix.length + 1));
}

export function parseId(prefix: IdPrefix, field: string, typed: string): string {
  const id = typed.trim().toLowerCase();
  if (!isId(prefix, id)) {
    const remedy = `Pass an id that an earlier result gave, whole. It starts with ${prefix}_.`;
    throw new Refusal('not_found', `${field} names nothing here.`, remedy);
  }
  return id;
}

/** The id's 32 hex digits: within ISO 20022's 35 characters and every bank's character set. */
export function idForBank(id: string): string {
  return id.slice(-32).toUpperCase();
}

export function endToEndId(payment: { id: string }): string {
  return idForBank(payment.id);
}

/** The id that a bank's file names, if the text has the form of ours. */
export function idFromBank(prefix: IdPrefix, text: string | undefined): string | undefined {
  return text && /^[0-9a-f]{32}$/i.test(text) ? `${prefix}_${text.toLowerCase()}` : undefined;
}

/** 256 random bits, for cookies, nonces and `state`. */
export function newSecret(): string {
  return randomBytes(32).toString('base64url');
}

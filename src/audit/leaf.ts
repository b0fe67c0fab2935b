import canonicalize from 'canonicalize';
import { canonicalDigestIn } from '../values/digest.ts';
import { leafHash } from './merkle.ts';

/** An event as the tree holds it and as a receipt shows it. A stored format: it never changes. */
export interface Leaf {
  id: number;
  at: string;
  type: string;
  principal_id: string | null;
  authorization_id: string | null;
  data: Record<string, unknown>;
  /** Commits to who acted and to their note, so that the event can be proved without telling either. */
  private_digest: string;
}

interface Row {
  id: number;
  at: Date;
  type: string;
  principalId: string | null;
  authorizationId: string | null;
  actor: object;
  data: Record<string, unknown>;
  salt: string;
}

export function leafOf({ id, at, type, principalId, authorizationId, actor, data, salt }: Row): Leaf {
  // Spreading would make any number or empty array look like `{}`.
  if (Object.getPrototypeOf(data) !== Object.prototype) throw new Error(`Event ${id} has no object as data`);
  const { note, ...shown } = data;
  return {
    id,
    at: at.toISOString(),
    type,
    principal_id: principalId,
    authorization_id: authorizationId,
    data: shown,
    private_digest: canonicalDigestIn('base64url', { actor, note, salt }),
  };
}

export function hashOfLeaf(leaf: Leaf): Buffer {
  return leafHash(canonicalize(leaf) ?? '');
}

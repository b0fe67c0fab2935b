import type { Actor } from '../audit/events.ts';
import { canonicalDigest } from '../values/digest.ts';

/** An issuer and its subject claim. Never an email, a name or an argument. */
export interface Principal {
  /** Derived from the two others, so equal ids mean the same principal. */
  id: string;
  issuer: string;
  subject: string;
}

/** An agent client acting for a principal, as its verified access token says. */
export interface Caller {
  principal: Principal;
  clientId: string;
}

export function principalOf(issuer: string, subject: string): Principal {
  return { id: `usr_${canonicalDigest([issuer, subject]).toString('hex', 0, 20)}`, issuer, subject };
}

export function isPrincipalId(text: string): boolean {
  return /^usr_[0-9a-f]{40}$/.test(text);
}

export function agentActor({ principal, clientId }: Caller): Actor {
  return { kind: 'agent', principalId: principal.id, clientId };
}

export function personActor(principal: Principal): Actor {
  return { kind: 'person', principalId: principal.id };
}

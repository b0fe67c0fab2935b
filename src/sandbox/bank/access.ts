import { hash } from 'node:crypto';
import type { FastifyRequest } from 'fastify';
import { calculateJwkThumbprint, EmbeddedJWK, jwtVerify } from 'jose';
import type { Provider } from 'oidc-provider';
import { addSeconds, MINUTE_SECONDS } from '../../values/clock.ts';
import { secretDigest } from '../../values/digest.ts';
import type { SandboxStore } from '../store.ts';
import { ALGORITHMS } from './authorization-server.ts';

const PROOF_SECONDS = MINUTE_SECONDS;
const CLOCK_SKEW_SECONDS = 10;

interface Access {
  /** Absent from a client's own token. */
  accountId?: string | undefined;
  rar?: unknown;
}

export type AccessError = 'invalid_token' | 'invalid_dpop_proof' | 'insufficient_scope';

export type AccessCheck = (request: FastifyRequest, scope: string) => Promise<Access | AccessError>;

/** RFC 9449, section 7.1. A bound token sent as `Bearer` is refused (section 7.2). */
export function createAccessCheck(provider: Provider, store: SandboxStore, apiUrl: string): AccessCheck {
  return async (request, scope) => {
    const value = /^DPoP (\S+)$/i.exec(request.headers.authorization ?? '')?.[1];
    if (!value) return 'invalid_token';
    const token = (await provider.AccessToken.find(value)) ?? (await provider.ClientCredentials.find(value));
    if (!token?.jkt || token.aud !== apiUrl) return 'invalid_token';

    const proof = await readProof(request, new URL(apiUrl).origin, value);
    if (proof?.thumbprint !== token.jkt) return 'invalid_dpop_proof';
    const proofId = secretDigest(`${token.jkt} ${proof.id}`);
    const firstUse = await store.putIfAbsent('dpop-proof', proofId, true, { expiresAt: proof.usableUntil });
    if (!firstUse) return 'invalid_dpop_proof';

    return token.scopes.has(scope) ? token : 'insufficient_scope';
  };
}

/** RFC 9449, section 4.3. */
async function readProof(
  request: FastifyRequest,
  origin: string,
  accessToken: string,
): Promise<{ thumbprint: string; id: string; usableUntil: Date } | undefined> {
  const verified = await jwtVerify(String(request.headers.dpop), EmbeddedJWK, {
    typ: 'dpop+jwt',
    algorithms: [...ALGORITHMS],
    maxTokenAge: PROOF_SECONDS,
    clockTolerance: CLOCK_SKEW_SECONDS,
  }).catch(() => undefined);
  if (!verified?.protectedHeader.jwk) return undefined;

  const { jti, iat, htm, htu, ath } = verified.payload;
  if (typeof jti !== 'string' || iat === undefined) return undefined;
  if (htm !== request.method || htu !== origin + new URL(request.url, origin).pathname) return undefined;
  if (ath !== hash('sha256', accessToken, 'base64url')) return undefined;
  return {
    thumbprint: await calculateJwkThumbprint(verified.protectedHeader.jwk),
    id: jti,
    usableUntil: addSeconds(new Date(iat * 1000), PROOF_SECONDS + CLOCK_SKEW_SECONDS + 1),
  };
}

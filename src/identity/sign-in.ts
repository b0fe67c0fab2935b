import * as oidc from 'openid-client';
import { newSecret } from '../values/ids.ts';
import { subjectIn } from './claims.ts';
import { IssuerUnavailable, withOAuthError, type Discover } from './issuer.ts';
import { principalOf, type Principal } from './principal.ts';
import { readProfile, type Profile, type UserInfoFailure } from './profile.ts';
import type { SignInRules } from './settings.ts';

/** What the browser that began a sign-in must bring back to finish it. */
export interface PendingSignIn {
  state: string;
  nonce: string;
  codeVerifier: string;
  maxAgeSeconds: number;
}

export interface SignedIn extends Profile {
  principal: Principal;
  authenticatedAt: Date;
}

export interface SignInRequest {
  redirectUri: string;
  /** Always sent, because only `max_age` obliges the issuer to report `auth_time` (OIDC Core 3.1.2.1). */
  maxAgeSeconds: number;
  /** Asks who is there even if the issuer remembers someone. */
  forceLogin: boolean;
  extraScopes: readonly string[];
}

export async function beginSignIn(
  discover: Discover,
  { redirectUri, maxAgeSeconds, forceLogin, extraScopes }: SignInRequest,
): Promise<{ url: URL; pending: PendingSignIn }> {
  const pending = { state: newSecret(), nonce: newSecret(), codeVerifier: newSecret(), maxAgeSeconds };
  const url = oidc.buildAuthorizationUrl(await discover(), {
    redirect_uri: redirectUri,
    scope: [...new Set(['openid', 'profile', 'email', ...extraScopes])].join(' '),
    state: pending.state,
    nonce: pending.nonce,
    code_challenge: await oidc.calculatePKCECodeChallenge(pending.codeVerifier),
    code_challenge_method: 'S256',
    max_age: String(maxAgeSeconds),
    ...(forceLogin && { prompt: 'login' }),
  });
  return { url, pending };
}

/** Throws IssuerUnavailable where the failure is none of the person's doing. */
export async function finishSignIn(
  discover: Discover,
  callback: URL,
  pending: PendingSignIn,
  rules: SignInRules,
): Promise<SignedIn & { userInfoFailure?: UserInfoFailure }> {
  const config = await discover();
  const tokens = await oidc
    .authorizationCodeGrant(config, callback, {
      expectedState: pending.state,
      expectedNonce: pending.nonce,
      pkceCodeVerifier: pending.codeVerifier,
      maxAge: pending.maxAgeSeconds,
    })
    .catch(async (thrown: unknown) => {
      const cause = await withOAuthError(thrown);
      throw isVerdict(cause) ? cause : new IssuerUnavailable('The code could not be redeemed', { cause });
    });
  const claims = tokens.claims();
  if (claims?.auth_time === undefined) throw new Error('The ID token has no auth_time');
  const subject = subjectIn(claims, rules.subjectClaims);
  if (!subject) throw new Error(`The ID token names no subject in ${rules.subjectClaims.join(' and ')}`);
  return {
    principal: principalOf(claims.iss, subject),
    authenticatedAt: new Date(claims.auth_time * 1000),
    ...(await readProfile(config, claims, tokens.access_token, rules)),
  };
}

/** RFC 6749 §4.1.2.1 and §5.2. The last means that this server's own secret is wrong or has expired. */
const ISSUER_ERRORS = ['server_error', 'temporarily_unavailable', 'invalid_client'];

/** openid-client's codes for an answer that arrived whole and failed a check. */
const FAILED_CHECK = /^OAUTH_(INVALID_RESPONSE|JWT_\w+|UNSUPPORTED_OPERATION)$/;

/** Whether the sign-in itself was refused, and the issuer did not merely fail. */
function isVerdict(error: unknown): boolean {
  if (error instanceof oidc.AuthorizationResponseError) return !ISSUER_ERRORS.includes(error.error);
  if (error instanceof oidc.ResponseBodyError) {
    return [400, 403].includes(error.status) && !ISSUER_ERRORS.includes(error.error);
  }
  return error instanceof oidc.ClientError && FAILED_CHECK.test(error.code ?? '');
}

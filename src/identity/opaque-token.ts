import { LRUCache } from 'lru-cache';
import * as oidc from 'openid-client';
import { secretDigest } from '../values/digest.ts';
import { IssuerUnavailable, RETRY_PAUSE_MS, withOAuthError, type Discover } from './issuer.ts';
import type { AgentTokenRules } from './settings.ts';
import { judgeClaims } from './token-claims.ts';
import { quoted, refused, type TokenVerdict } from './token-verdict.ts';

/** RFC 6750 §2.1, with a bound. */
const BEARER_TOKEN = /^[\w.~+/-]{1,2048}={0,2}$/;

const REFUSALS_REMEMBERED = 10_000;
const REFUSAL_MS = 30_000;
const NEW_TOKENS_PER_SECOND = 50;
const NEW_TOKENS_PER_ADDRESS = 10;

interface Presenter {
  address: string;
  /** This token was good when last asked about. It is then no junk, and a flood must not lock it out. */
  known: boolean;
}

/** Checks a token that is no JWT by asking its issuer (RFC 7662). */
export function createOpaqueTokenCheck(
  discover: Discover,
  rules: AgentTokenRules,
): (token: string, presenter: Presenter) => Promise<TokenVerdict> {
  // Introspections that are under way, were refused or failed. Good tokens are cached apart, so junk can't evict them.
  const recent = new LRUCache<string, { verdict: Promise<TokenVerdict>; untilMs: number }>({
    max: REFUSALS_REMEMBERED,
  });
  const mayAsk = createRateLimit();

  return async (token, { address, known }) => {
    if (!rules.introspection) return refused('opaque', 'It is not a JWT, and introspection is off.');
    if (!BEARER_TOKEN.test(token)) return refused('malformed', 'It is too long, or has a stray character.');

    const key = secretDigest(token);
    const earlier = recent.get(key);
    if (earlier && earlier.untilMs > Date.now()) return earlier.verdict;
    if (!known && !mayAsk(address)) throw new IssuerUnavailable('Too many unknown tokens to introspect');

    const asked = { verdict: introspect(discover, token, rules), untilMs: Infinity };
    recent.set(key, asked);
    try {
      const verdict = await asked.verdict;
      if (verdict.accepted) recent.delete(key);
      else asked.untilMs = Date.now() + REFUSAL_MS;
      return verdict;
    } catch (error) {
      asked.untilMs = Date.now() + RETRY_PAUSE_MS;
      throw error;
    }
  };
}

async function introspect(discover: Discover, token: string, rules: AgentTokenRules): Promise<TokenVerdict> {
  const config = await discover();
  const answer = await oidc
    .tokenIntrospection(config, token, { token_type_hint: 'access_token' })
    .catch(async (cause: unknown) => {
      if (cause instanceof oidc.ResponseBodyError && cause.error === 'unsupported_token_type')
        return undefined;
      throw new IssuerUnavailable('Introspection failed', { cause: await withOAuthError(cause) });
    });
  if (!answer?.active) {
    return refused(
      'inactive',
      'The issuer says that it is unknown, expired, revoked or not ours to ask about.',
    );
  }
  // A refresh token is active too, and the hint is only a hint (§2.1).
  if (!/^(bearer|access_token)$/i.test(answer.token_type ?? '')) {
    return refused('not_an_access_token', `Its token_type is ${quoted(answer.token_type)}, not Bearer.`);
  }
  // `iss` is optional (§2.2), and this answer came from the issuer's own endpoint.
  const { issuer } = config.serverMetadata();
  return judgeClaims({ iss: issuer, ...answer }, issuer, rules);
}

/** Counts each second afresh. One address cannot use up the whole. */
function createRateLimit(): (address: string) => boolean {
  let second = 0;
  let askers: string[] = [];

  return (address) => {
    const now = Math.floor(Date.now() / 1000);
    if (now !== second) [second, askers] = [now, []];
    if (askers.length >= NEW_TOKENS_PER_SECOND) return false;
    if (askers.filter((one) => one === address).length >= NEW_TOKENS_PER_ADDRESS) return false;
    askers.push(address);
    return true;
  };
}

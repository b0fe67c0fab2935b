import { claimAt, subjectIn, textAt, type Claims } from './claims.ts';
import { principalOf } from './principal.ts';
import type { AgentTokenRules, Scope } from './settings.ts';
import { machineMark, otherKindMark } from './token-marks.ts';
import { quoted, refused, type Refused, type TokenVerdict } from './token-verdict.ts';

/** For `nbf` alone, so that a new token works although the issuer's clock runs a little ahead. */
const CLOCK_SKEW_SECONDS = 30;

const SCOPES: readonly Scope[] = ['payments:read', 'payments:write'];

/** Judges claims that are known to come from `issuer`, by its signature or by introspection. */
export function judgeClaims(claims: Claims, issuer: string, rules: AgentTokenRules): TokenVerdict {
  const { iss, aud, exp, nbf = 0 } = claims;
  const now = Date.now() / 1000;
  if (iss !== issuer) return refused('wrong_issuer', `Its iss is ${quoted(iss)}, not ${issuer}.`);

  const kind = otherKindMark(claims);
  if (kind) return refused('not_an_access_token', `It is not an access token: ${kind}.`);
  if (![aud].flat().some((one) => typeof one === 'string' && rules.audiences.includes(one))) {
    return refused('wrong_audience', `Its aud is ${quoted(aud)}, not ${rules.audiences.join(' or ')}.`);
  }
  if (typeof exp !== 'number') return missing('expiry', 'exp');
  if (exp <= now) return refused('expired', `It expired ${Math.ceil(now - exp)} s ago.`);
  if (typeof nbf !== 'number' || nbf > now + CLOCK_SKEW_SECONDS) {
    return refused('not_yet_valid', `Its nbf, ${quoted(nbf)}, has not come yet. Check both clocks.`);
  }
  // RFC 9449 §7.2.
  if ('cnf' in claims) {
    return refused('sender_constrained', 'It is bound to a key (cnf), and only bearer tokens are taken.');
  }

  const clientId = rules.clientClaims.map((name) => textAt(claims, name)).find(Boolean);
  if (!clientId) return missing('client', rules.clientClaims.join(' or '));
  const machine = machineMark(claims, clientId, rules.preset);
  if (machine) return refused('machine_only', `It acts for no person: ${machine}.`);

  // Few issuers set `typ: at+jwt`. An ID token that bears no other mark still has no scope.
  const granted = rules.scopeClaims.map((name) => scopesIn(claimAt(claims, name))).find(Boolean);
  if (!granted) return missing('scopes', rules.scopeClaims.join(' or '));
  const subject = subjectIn(claims, rules.subjectClaims);
  if (!subject) return missing('subject', rules.subjectClaims.join(' and '));

  const caller = { principal: principalOf(issuer, subject), clientId };
  const scopes = SCOPES.filter((scope) => granted.includes(rules.scopeNames[scope]));
  const clientName = textAt(claims, 'client_name') ?? textAt(claims, 'app_displayname');
  return { accepted: true, access: { caller, scopes, clientName }, expiresAtMs: exp * 1000 };
}

function scopesIn(value: unknown): unknown[] | undefined {
  if (typeof value === 'string') return value.split(' ');
  return Array.isArray(value) ? value : undefined;
}

function missing(what: string, where: string): Refused {
  return refused('missing_claim', `It names no ${what} in ${where}.`);
}

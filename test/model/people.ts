import type { Core } from '../../src/authorizations/core.ts';
import { stopAllThatLostASignature } from '../../src/authorizations/signatures.ts';
import { principalOf, type Principal } from '../../src/identity/principal.ts';
import { findSession, startSession, type Session } from '../../src/identity/sessions.ts';
import { activatePasskey } from '../../src/passkeys/activate.ts';
import { allowedRegistration, allowPasskey, promptAllowance } from '../../src/passkeys/allow.ts';
import { promptAssertion, type AssertionPrompt } from '../../src/passkeys/assertion.ts';
import { enrolPasskey, promptFirstPasskey, type RegistrationPrompt } from '../../src/passkeys/enrol.ts';
import { removePasskey, removingAPasskey } from '../../src/passkeys/remove.ts';
import { addSeconds, HOUR_SECONDS } from '../../src/values/clock.ts';
import { Refusal } from '../../src/values/refusal.ts';
import { createAuthenticator } from '../support/authenticator.ts';

/**
 * Only ann and bob are ever linked, so that everyone has a sure stranger. Both are approvers, so that only
 * the rule against one's own business stops them. They also begin as payers. Cat has no role, and olga never
 * asks for a payment.
 */
export const NAMES = ['ann', 'bob', 'cat', 'olga'] as const;
export type Name = (typeof NAMES)[number];

export const strangerTo = (name: Name): Name => (name === 'cat' ? 'ann' : 'cat');
export const partnerOf = (name: Name): Name => (name === 'ann' ? 'bob' : 'ann');

type Passkey = ReturnType<typeof createAuthenticator> & { id: string };

export interface User {
  name: Name;
  principal: Principal;
  session: Session;
  /** The one in use. */
  passkey: Passkey;
  /** All that they ever had. */
  passkeys: Passkey[];
}

export async function enrol(core: Core, name: Name): Promise<User> {
  const principal = principalOf('https://identity.example', name);
  const session = await signIn(core, name, principal);
  const passkey = await register(core, session, await promptFirstPasskey(core, session));
  return { name, principal, session, passkey, passkeys: [passkey] };
}

/** After a recovery. */
export async function enrolAgain(core: Core, user: User) {
  const session = await signIn(core, user.name, user.principal);
  const passkey = await register(core, session, await promptFirstPasskey(core, session));
  Object.assign(user, { session, passkey, passkeys: [...user.passkeys, passkey] });
}

/** The new one is in use from now on. Gives the id of the one before, which still works. */
export async function addPasskey(core: Core, user: User) {
  const { session, passkey: old } = user;
  await allowPasskey(core, session, answerTo(await promptAllowance(core, session), old));
  // Another operation may have used up the allowance.
  const prompt = await allowedRegistration(core, session);
  if (!prompt) return undefined;
  user.passkey = await register(core, session, prompt);
  user.passkeys.push(user.passkey);
  return old.id;
}

export async function dropPasskey(core: Core, { principal, passkey }: User, id: string) {
  const prompt = await promptAssertion(core, removingAPasskey(principal, id));
  await removePasskey(core, principal, id, answerTo(prompt, passkey));
  await stopAllThatLostASignature(core);
}

function answerTo({ nonce, options }: AssertionPrompt, passkey: Passkey) {
  return { nonce, credential: passkey.assert(options) };
}

async function signIn(core: Core, name: Name, principal: Principal) {
  const now = core.clock();
  const role = name === 'cat' ? null : ('approver' as const);
  const signedIn = { principal, name: null, email: null, mailable: false, role, authenticatedAt: now };
  const cookie = await startSession(core.db, signedIn, now, addSeconds(now, HOUR_SECONDS));
  const session = await findSession(core.db, cookie, now);
  if (!session) throw new Refusal('signed_out', 'A second recovery ended the sign-in.', 'Sign in again.');
  return session;
}

async function register(core: Core, session: Session, { nonce, options }: RegistrationPrompt) {
  const passkey = createAuthenticator(core.origin);
  const answer = { nonce, credential: passkey.register(options), forPayments: false };
  const id = await enrolPasskey(core, session, answer);
  await core.db.transaction((tx) => activatePasskey(tx, session.principal.id, id, core.clock()));
  return { ...passkey, id };
}

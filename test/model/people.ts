import { randomUUID } from 'node:crypto';
import type { Core } from '../../src/authorizations/core.ts';
import { principalOf } from '../../src/identity/principal.ts';
import { findSession, startSession } from '../../src/identity/sessions.ts';
import { activatePasskey } from '../../src/passkeys/activate.ts';
import { enrolPasskey, promptFirstPasskey } from '../../src/passkeys/enrol.ts';
import { activePasskeys } from '../../src/passkeys/passkeys.ts';
import { addSeconds, HOUR_SECONDS } from '../../src/values/clock.ts';
import { createAuthenticator } from '../support/authenticator.ts';

/**
 * Only ann and bob are ever linked, so that everyone has a sure stranger. Both are approvers, so that only
 * the rule against one's own business stops them. Cat has no role, and olga never asks for a payment.
 */
export type Name = 'ann' | 'bob' | 'cat' | 'olga';

export const strangerTo = (name: Name): Name => (name === 'cat' ? 'ann' : 'cat');
export const partnerOf = (name: Name): Name => (name === 'ann' ? 'bob' : 'ann');

export type User = Awaited<ReturnType<typeof enrol>>;

export async function enrol(core: Core, name: Name) {
  const now = core.clock();
  const principal = principalOf('https://identity.example', randomUUID());
  const role = name === 'cat' ? null : ('approver' as const);
  const signedIn = { principal, name: null, email: null, mailable: false, role, authenticatedAt: now };
  const cookie = await startSession(core.db, signedIn, now, addSeconds(now, HOUR_SECONDS));
  const session = (await findSession(core.db, cookie, now))!;
  const passkey = createAuthenticator(core.origin);
  const { nonce, options } = await promptFirstPasskey(core, session);
  await enrolPasskey(core, session, { nonce, credential: passkey.register(options), forPayments: false });
  const [stored] = await activePasskeys(core.db, principal.id);
  await core.db.transaction((tx) => activatePasskey(tx, principal.id, stored!.id, now));
  return { name, principal, session, passkey };
}

// To add a passkey, a person signs with one that they have. That allows one session, here or on a new device, to enrol it.
import { and, eq, gt, isNotNull } from 'drizzle-orm';
import { recordEvent } from '../audit/events.ts';
import { personActor } from '../identity/principal.ts';
import { sessionIdsOf, type Session } from '../identity/sessions.ts';
import { foldDigitsAndWidth } from '../values/digits.ts';
import { canonicalDigest } from '../values/digest.ts';
import { Refusal } from '../values/refusal.ts';
import { actOnAssertion } from './account-action.ts';
import type { AssertionAnswer } from './answers.ts';
import { promptAssertion, type AssertionPrompt, type SigningRequest } from './assertion.ts';
import { issueNonce, type PasskeyContext } from './ceremony.ts';
import { promptRegistration, registrationBy, type RegistrationPrompt } from './enrol.ts';
import { challenges } from './tables.ts';

/** Names a sign-in among the few that one person has. It is no secret: only a passkey makes anything of it. */
export function deviceCodeOf(sessionId: string): string {
  const number = canonicalDigest(['device code', sessionId]).readUIntBE(0, 6) % 1e8;
  return String(number).padStart(8, '0').replace(/\d{4}/, '$& ');
}

/** `typedCode` is what the new device shows. Without it, this sign-in is meant. */
export async function promptAllowance(
  context: PasskeyContext,
  session: Session,
  typedCode?: string,
): Promise<AssertionPrompt> {
  return promptAssertion(context, allowing(session, await signInMeant(context, session, typedCode)));
}

export async function allowPasskey(
  context: PasskeyContext,
  session: Session,
  answer: AssertionAnswer,
  typedCode?: string,
): Promise<void> {
  const { principal } = session;
  const sessionId = await signInMeant(context, session, typedCode);
  await actOnAssertion(context, allowing(session, sessionId), answer, async (tx, { terms, confirmation }) => {
    const holder = { principalId: principal.id, occasion: registrationBy(sessionId) };
    // However often it is allowed, a sign-in can add one passkey.
    await tx.delete(challenges).where(eq(challenges.occasion, holder.occasion));
    await issueNonce(context, tx, { ...holder, allowedBy: confirmation.passkey_id });
    await recordEvent(tx, {
      at: context.clock(),
      type: 'passkey_addition_allowed',
      principalId: principal.id,
      actor: personActor(principal),
      data: { confirmation, device_code: terms.device_code },
    });
  });
}

/** The registration that a passkey has allowed this sign-in, until its challenge lapses or is spent. */
export async function allowedRegistration(
  context: PasskeyContext,
  session: Session,
): Promise<RegistrationPrompt | undefined> {
  const { occasion, allowedBy, expiresAt } = challenges;
  const [allowed] = await context.db
    .select()
    .from(challenges)
    .where(
      and(eq(occasion, registrationBy(session.id)), isNotNull(allowedBy), gt(expiresAt, context.clock())),
    );
  return allowed && promptRegistration(context, session, allowed.nonce);
}

function allowing(
  { principal: { id, issuer, subject } }: Session,
  sessionId: string,
): SigningRequest<{ principal: object; device_code: string }> {
  const terms = { principal: { issuer, subject }, device_code: deviceCodeOf(sessionId) };
  return { principalId: id, purpose: 'add_passkey', terms, occasion: `allow ${sessionId}` };
}

async function signInMeant(
  { db, clock }: PasskeyContext,
  session: Session,
  typedCode: string | undefined,
): Promise<string> {
  if (typedCode === undefined) return session.id;
  const digitsOf = (code: string): string => foldDigitsAndWidth(code).replace(/\D/g, '');
  const [meant, another] = (await sessionIdsOf(db, session.principal.id, clock())).filter(
    (id) => digitsOf(deviceCodeOf(id)) === digitsOf(typedCode),
  );
  if (meant && !another) return meant;
  throw new Refusal(
    'unknown_device',
    'No device that is signed in to this account shows that code.',
    'Check the eight digits, and that both devices are signed in as you.',
  );
}

import {
  generateAuthenticationOptions,
  verifyAuthenticationResponse,
  type PublicKeyCredentialRequestOptionsJSON,
} from '@simplewebauthn/server';
import { decodeClientDataJSON } from '@simplewebauthn/server/helpers';
import type { Tx } from '../db/database.ts';
import { canonicalDigest } from '../values/digest.ts';
import { Refusal } from '../values/refusal.ts';
import type { AssertionAnswer } from './answers.ts';
import { issueNonce, spendNonce, type PasskeyContext, type RelyingParty } from './ceremony.ts';
import { activePasskeys, descriptorOf, notePasskeyUse, type Passkey } from './passkeys.ts';
import { isProvable } from './proof.ts';
import { PAYMENT_TYPE, showsPayment, type ShownPayment } from './secure-payment.ts';

/** What a principal is asked to sign. The server builds it twice: to ask, and again to check. */
export interface SigningRequest<Terms extends object> {
  principalId: string;
  purpose: string;
  terms: Terms;
  /** Not signed: it limits when the challenge may be answered. */
  occasion: string;
  /** Allows Secure Payment Confirmation, in which the browser itself shows and signs these. */
  payment?: Payment | undefined;
}

export interface Payment extends Pick<ShownPayment, 'amount' | 'currency' | 'payeeName'> {
  instrumentName: string;
}

/** The whole assertion, as the audit log keeps it. */
export interface Confirmation {
  purpose: string;
  nonce: string;
  passkey_id: string;
  authenticator_data: string;
  client_data_json: string;
  signature: string;
}

declare const verified: unique symbol;

/** Only `checkAssertion` makes one, so a step that takes it cannot run on unsigned terms (G2). */
export interface Signed<Terms> {
  readonly [verified]: true;
  kind: 'signed';
  terms: Terms;
  confirmation: Confirmation;
}

export type AssertionFault = 'stale_challenge' | 'unknown_passkey' | 'invalid_assertion';

export interface BadAssertion {
  kind: 'bad_assertion';
  fault: AssertionFault;
}

export interface AssertionPrompt {
  nonce: string;
  options: PublicKeyCredentialRequestOptionsJSON;
  payment?: (Payment & { credentialIds: string[] }) | undefined;
}

export function challengeOver(purpose: string, nonce: string, terms: object): Buffer<ArrayBuffer> {
  return canonicalDigest({ purpose, nonce, terms });
}

export async function promptAssertion<Terms extends object>(
  context: PasskeyContext,
  { principalId, purpose, terms, occasion, payment }: SigningRequest<Terms>,
): Promise<AssertionPrompt> {
  const owned = await activePasskeys(context.db, principalId);
  if (owned.length === 0) {
    throw new Refusal('no_passkey', 'You have no passkey yet.', 'Reload the page and create one.');
  }
  const nonce = await issueNonce(context, context.db, { principalId, occasion });
  const options = await generateAuthenticationOptions({
    rpID: context.relyingParty.id,
    challenge: challengeOver(purpose, nonce, terms),
    allowCredentials: owned.map(descriptorOf),
    userVerification: 'required',
    timeout: context.policy.lifetimes.challengeSeconds * 1000,
  });
  const credentialIds = owned
    .filter(({ forPayments }) => forPayments)
    .map(({ credentialId }) => credentialId);
  return {
    nonce,
    options,
    payment: payment && credentialIds.length > 0 ? { ...payment, credentialIds } : undefined,
  };
}

/** Call under the principal's lock. A fault is returned, not thrown, so that the spent nonce commits. */
export async function checkAssertion<Terms extends object>(
  context: PasskeyContext,
  tx: Tx,
  { principalId, purpose, terms, occasion, payment }: SigningRequest<Terms>,
  { nonce, credential }: AssertionAnswer,
): Promise<Signed<Terms> | BadAssertion> {
  const now = context.clock();
  const [spent, owned] = await Promise.all([
    spendNonce(tx, { nonce, principalId, occasion }, now),
    activePasskeys(tx, principalId),
  ]);
  if (!spent) return { kind: 'bad_assertion', fault: 'stale_challenge' };

  // The library does not ask whose credential it is.
  const passkey = owned.find(({ credentialId }) => credentialId === credential.id);
  if (!passkey) return { kind: 'bad_assertion', fault: 'unknown_passkey' };

  const challenge = challengeOver(purpose, nonce, terms);
  const signCount = await verify(context.relyingParty, passkey, challenge, payment, credential);
  if (signCount === undefined) return { kind: 'bad_assertion', fault: 'invalid_assertion' };

  await notePasskeyUse(tx, passkey, signCount, now);
  const confirmation: Confirmation = {
    purpose,
    nonce,
    passkey_id: passkey.id,
    authenticator_data: credential.response.authenticatorData,
    client_data_json: credential.response.clientDataJSON,
    signature: credential.response.signature,
  };
  return { kind: 'signed', terms, confirmation } as Signed<Terms>;
}

export function refusalOf(fault: AssertionFault): Refusal {
  const causes: Record<AssertionFault, string> = {
    stale_challenge: 'That passkey prompt is out of date.',
    unknown_passkey: 'That passkey does not belong to this account.',
    invalid_assertion: 'Your passkey’s answer could not be verified.',
  };
  return new Refusal(
    fault,
    causes[fault],
    'Nothing was confirmed. Try again with a passkey of this account.',
  );
}

/** Gives the new sign count. The library throws for most failures but returns a flag for a bad signature. */
async function verify(
  relyingParty: RelyingParty,
  passkey: Passkey,
  challenge: Buffer,
  payment: Payment | undefined,
  { response: { userHandle, ...response }, ...credential }: AssertionAnswer['credential'],
): Promise<number | undefined> {
  if (userHandle && userHandle !== Buffer.from(passkey.principalId).toString('base64url')) return undefined;
  try {
    const clientData = decodeClientDataJSON(response.clientDataJSON);
    // The library lets a framed ceremony through when the browser names no top origin.
    if (clientData.crossOrigin) return undefined;
    const { id: rpId, origin } = relyingParty;
    const showedTheseTerms = payment && showsPayment(clientData, { ...payment, rpId, origin });
    const result = await verifyAuthenticationResponse({
      response: { ...credential, response, clientExtensionResults: {} },
      expectedChallenge: challenge.toString('base64url'),
      expectedType: showedTheseTerms ? PAYMENT_TYPE : 'webauthn.get',
      expectedOrigin: origin,
      expectedRPID: rpId,
      requireUserVerification: true,
      credential: {
        id: passkey.credentialId,
        publicKey: Buffer.from(passkey.publicKey, 'base64url'),
        counter: passkey.signCount,
      },
    });
    return result.verified && isProvable(passkey.publicKey, response)
      ? result.authenticationInfo.newCounter
      : undefined;
  } catch {
    return undefined;
  }
}

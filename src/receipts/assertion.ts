import { hash } from 'node:crypto';
import { clientDataOf, isSignedBy } from '../passkeys/proof.ts';
import { PAYMENT_TYPE, showsPayment, type ShownPayment } from '../passkeys/secure-payment.ts';
import { canonicalDigestIn } from '../values/digest.ts';
import { decode, ensure } from './checks.ts';
import type { Assertion } from './format.ts';

// WebAuthn, section 6.1: the RP ID's hash, one byte of flags, then a count of four bytes.
const RP_ID_HASH_BYTES = 32;
const MIN_AUTHENTICATOR_DATA_BYTES = 37;
const PRESENT_AND_VERIFIED = 0b101;

const CLIENT_DATA_TYPES = { passkey: 'webauthn.get', secure_payment_confirmation: PAYMENT_TYPE };

export interface Expected {
  /** Names the assertion in a failure. */
  name: string;
  purpose: string;
  terms: object;
  origin: string;
  /** Allows Secure Payment Confirmation. */
  payment?: Omit<ShownPayment, 'rpId' | 'origin'> | undefined;
}

/** WebAuthn, section 7.2, as far as it can be checked after the fact. */
export function checkAssertion(
  assertion: Assertion,
  { name, purpose, terms, origin, payment }: Expected,
): void {
  const rpId = new URL(origin).hostname;
  const clientData = clientDataOf(assertion.client_data_json);
  const authenticatorData = decode(assertion.authenticator_data);
  const challenge = canonicalDigestIn('base64url', { purpose, nonce: assertion.nonce, terms });

  ensure(assertion.purpose === purpose, 'purpose', `${name} was not made to ${purpose}.`);
  ensure(clientData.challenge === challenge, 'challenge', `${name} does not sign these terms.`);
  // A link may be years older than the payment. A server can change its port, but not its passkeys' domain.
  const isOurPage =
    purpose === 'authorize'
      ? clientData.origin === origin
      : URL.parse(String(clientData.origin))?.hostname === rpId;
  ensure(isOurPage && !clientData.crossOrigin, 'origin', `${name} was not made on a page of ${origin}.`);
  ensure(
    authenticatorData.subarray(0, RP_ID_HASH_BYTES).equals(hash('sha256', rpId, 'buffer')),
    'origin',
    `${name} was not made by a passkey for ${rpId}.`,
  );
  ensure(
    authenticatorData.length >= MIN_AUTHENTICATOR_DATA_BYTES &&
      (authenticatorData.readUInt8(RP_ID_HASH_BYTES) & PRESENT_AND_VERIFIED) === PRESENT_AND_VERIFIED,
    'user_verification',
    `${name} was made without verifying the user.`,
  );
  ensure(
    clientData.type === CLIENT_DATA_TYPES[assertion.kind],
    'kind',
    `${name} is not of the kind it says.`,
  );
  ensure(
    assertion.kind === 'passkey' || (payment && showsPayment(clientData, { ...payment, rpId, origin })),
    'kind',
    `${name} shows a payment that is not the one in the terms.`,
  );

  ensure(
    isSignedBy(
      assertion.public_key,
      authenticatorData,
      decode(assertion.client_data_json),
      decode(assertion.signature),
    ),
    'passkey_signature',
    `${name} has a signature that does not verify.`,
  );
}

import assert from 'node:assert/strict';
import { createHash, verify } from 'node:crypto';
import canonicalize from 'canonicalize';
import type { Confirmation } from '../../../src/passkeys/assertion.ts';
import type { Event, Evidence, History } from '../evidence.ts';
import type { User } from '../people.ts';
import { actedThroughLink, everLinked } from '../timeline.ts';
import { ORIGIN } from '../world.ts';

const USER_VERIFIED = 0x04;
const sha256 = (data: string | Buffer) => createHash('sha256').update(data).digest();

export function signedBeforeAnyContact({ record, signatures, firstContact }: History, evidence: Evidence) {
  if (!firstContact) return;
  assert.ok(
    signatures[0] && signatures[0].event.at <= firstContact,
    'the bank was contacted before any signature',
  );

  for (const { event, by } of signatures) {
    assert.ok(by, 'nobody signed');
    const [signer, initiator] = [by.principal.id, record.principalId];
    assert.ok(
      signer === initiator || actedThroughLink(evidence, signer, initiator, event),
      'the initiator did not sign',
    );
    verifyAssertion(event, by, 'authorize', record.terms);
  }
}

export function approvedBySomeoneElse({ record, approvals, released }: History, evidence: Evidence) {
  if (released && record.terms.kind === 'transfer' && record.terms.second_approval)
    assert.ok(approvals.length > 0, 'a payment left without the approval that it needed');

  for (const { event, by } of approvals) {
    assert.ok(!released || event.id < released.id, 'the approval came after the payment');
    assert.ok(by?.session.role === 'approver', 'the approval is not an approver’s');
    const ids = [by.principal.id, record.principalId];
    assert.ok(
      ids[0] !== ids[1] && !everLinked(evidence, ids, 'accepted', event),
      'someone approved their own request',
    );
    verifyAssertion(event, by, 'approve', record.terms);
  }
}

/** Checks the stored assertion with the person's own key, and with none of the server's code. */
function verifyAssertion({ data }: Event, signer: User, purpose: string, terms: object) {
  const { nonce, ...assertion } = data.confirmation as Confirmation;
  const authenticatorData = Buffer.from(assertion.authenticator_data, 'base64url');
  const clientData = Buffer.from(assertion.client_data_json, 'base64url');
  const { type, origin, challenge } = JSON.parse(clientData.toString());
  const overTerms = sha256(canonicalize({ purpose, nonce, terms })!);
  assert.equal(challenge, overTerms.toString('base64url'), 'the assertion is over other terms');
  assert.deepEqual([type, origin], ['webauthn.get', ORIGIN]);
  assert.ok(authenticatorData.readUInt8(32) & USER_VERIFIED, 'the user was not verified');

  const message = Buffer.concat([authenticatorData, sha256(clientData)]);
  const signature = Buffer.from(assertion.signature, 'base64url');
  assert.ok(verify('sha256', message, signer.passkey.publicKey, signature), 'another key signed');
}

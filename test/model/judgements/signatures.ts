import assert from 'node:assert/strict';
import { createHash, verify } from 'node:crypto';
import canonicalize from 'canonicalize';
import type { Confirmation } from '../../../src/passkeys/assertion.ts';
import type { Event, Evidence, History } from '../evidence.ts';
import type { User } from '../people.ts';
import { termsSignedIn } from '../signed-terms.ts';
import { actedThroughLink, everLinked } from '../timeline.ts';
import { ORIGIN } from '../stage.ts';

const USER_VERIFIED = 0x04;
const sha256 = (data: string | Buffer) => createHash('sha256').update(data).digest();

export function signedBeforeAnyContact(history: History, evidence: Evidence) {
  const { record, signatures, firstContact } = history;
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
    verifyAssertion(event, by, 'authorize', termsSignedIn(event, history, evidence));
  }
}

export function approvedBySomeoneElse(history: History, evidence: Evidence) {
  const { record, wish, signatures, approvals, released } = history;
  const signed = signatures[0] && termsSignedIn(signatures[0].event, history, evidence);
  const isToUnlisted = wish?.fromAccount && wish.payee;
  if (released && signed && 'second_approval' in signed && (signed.second_approval || isToUnlisted))
    assert.ok(approvals.length > 0, 'a payment left without the approval that it needed');

  for (const { event, by } of approvals) {
    assert.ok(!released || event.id < released.id, 'the approval came after the payment');
    assert.ok(by?.session.role === 'approver', 'the approval is not an approver’s');
    const ids = [by.principal.id, record.principalId];
    assert.ok(
      ids[0] !== ids[1] && !everLinked(evidence, ids, 'accepted', event),
      'someone approved their own request',
    );
    verifyAssertion(event, by, 'approve', termsSignedIn(event, history, evidence));
  }
}

/** Only the initiator's own removal takes turns with the release. Another's counts once the release began after it. */
export function noRemovedPasskeyCounts(
  { record, signatures, approvals, released }: History,
  evidence: Evidence,
) {
  if (!released) return;
  for (const { event, by } of [...signatures, ...approvals]) {
    const passkeyId = (event.data.confirmation as Confirmation).passkey_id;
    const removal = evidence.events.find(
      ({ type, principalId, data, committed }) =>
        (type === 'passkey_removed' && data.passkey_id === passkeyId) ||
        (type === 'account_recovered' && principalId === by?.principal.id && committed > event.committed),
    );
    if (!removal) continue;
    const isOwn = removal.principalId === record.principalId;
    assert.ok(
      isOwn ? removal.committed > released.committed : removal.ended > released.began,
      'a payment left on the word of a removed passkey',
    );
  }
}

/** What a rail is given is what was verified above. */
export function mandateIsTheSigned({ record, orders, signatures, approvals }: History) {
  const signatureIn = (signings: History['signatures']) =>
    (signings.at(-1)?.event.data.confirmation as Confirmation | undefined)?.signature;
  for (const { mandate } of orders) {
    assert.deepEqual(
      [mandate.terms, mandate.confirmation.signature, mandate.approval?.signature],
      [record.terms, signatureIn(signatures), signatureIn(approvals)],
    );
    assert.equal(mandate.confirmation.signer.subject, signatures.at(-1)?.by?.principal.subject);
  }
}

/** As the order arrived, and by the backend's own list of passkeys. */
export function backendAcceptsEveryOrder({ record, verdicts, bookings, signatures, approvals }: History) {
  if (record.terms.provider === 'relay')
    assert.ok(verdicts.length >= bookings.length, 'a payment went past the backend');
  for (const verdict of verdicts) {
    assert.ok(verdict.valid, `the backend would refuse an order: ${verdict.valid || verdict.message}`);
    assert.deepEqual(
      [verdict.payer, verdict.approver],
      [signatures.at(-1)?.by?.name, approvals.at(-1)?.by?.name ?? null],
    );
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
  const passkey = signer.passkeys.find(({ id }) => id === assertion.passkey_id);
  assert.ok(passkey && verify('sha256', message, passkey.publicKey, signature), 'another key signed');
}

// For a company's own backend: checks that people signed an order, without trusting the server that sent it.
import { z } from 'zod';
import { addSeconds, MINUTE_SECONDS } from '../values/clock.ts';
import { canonicalDigestIn } from '../values/digest.ts';
import { idForBank } from '../values/ids.ts';
import { dayIn } from '../values/time-zone.ts';
import { checkAssertion, type Expected } from './assertion.ts';
import { ensure, FailedCheck, type Check } from './checks.ts';
import type { Assertion } from './format.ts';
import { orderSchema, type RelayOrder } from './order-format.ts';
import { checkApprovalNarrows, demandsApproval, termsSignedFor } from './runs.ts';

export type { RelayOrder };

/** As much as Standard Webhooks allows, so that an order sent at midnight passes a backend whose clock is slow. */
const CLOCK_TOLERANCE_SECONDS = 5 * MINUTE_SECONDS;

/**
 * Each person's passkeys, by fingerprint, under a name of your choice. Give a person the same name as payer and as
 * approver. With `any`, the check shows only that some key signed, which the server could have made.
 */
type People = Readonly<Record<string, readonly string[]>> | 'any';

export interface Trusted {
  /** Countersign's `PUBLIC_URL`. */
  origin: string;
  payers: People;
  approvers: People;
}

const people = z.union([z.literal('any'), z.record(z.string(), z.array(z.base64url().length(43)))]);
const trustedSchema = z.object({
  origin: z.url({ protocol: /^https?$/ }).transform((url) => new URL(url).origin),
  payers: people,
  approvers: people,
});

const mandateSchema = orderSchema.pick({ terms: true, confirmation: true, approval: true });

export type OrderVerdict =
  /** `payer` and `approver` are names from `Trusted`, or with `any` the fingerprints. */
  | { valid: true; order: RelayOrder; payer: string; approver: string | null }
  | { valid: false; check: Check | 'instruction'; message: string };

/**
 * It can't tell whether the order came before: the backend must pay each `id` once. It throws only for a malformed
 * `trusted`, which is no reason to reject an order.
 */
export function verifyOrder(message: unknown, trusted: Trusted, now: Date = new Date()): OrderVerdict {
  const checked = trustedSchema.parse(trusted);
  try {
    const order = orderSchema.parse(message);
    const signers = checkSigners(order, checked);
    const fault = faultInInstruction(order, now);
    return fault
      ? { valid: false, check: 'instruction', message: fault }
      : { valid: true, order, ...signers };
  } catch (error) {
    if (error instanceof FailedCheck) return { valid: false, check: error.check, message: error.message };
    return { valid: false, check: 'format', message: 'The order cannot be read.' };
  }
}

/** For the server's own release: whether the assertions are over these terms, whoever's keys made them. */
export function isSigned({ origin, ...mandate }: { origin: string }): boolean {
  try {
    checkSigners(mandateSchema.parse(mandate), { origin, payers: 'any', approvers: 'any' });
    return true;
  } catch {
    return false;
  }
}

/** The key's RFC 7638 thumbprint. */
export function fingerprintOf({ kty, crv, x, y, n, e }: Record<string, string>): string {
  return canonicalDigestIn(
    'base64url',
    kty === 'RSA' ? { kty, n, e } : { kty, crv, x, y: kty === 'EC' ? y : undefined },
  );
}

function checkSigners(
  { terms, confirmation, approval }: z.infer<typeof mandateSchema>,
  { origin, payers, approvers }: Trusted,
): { payer: string; approver: string | null } {
  const over = (given: Assertion, name: string): Pick<Expected, 'name' | 'terms' | 'origin'> => ({
    name,
    origin,
    terms: termsSignedFor(terms, given, name),
  });
  // A browser's payment dialog shows one payee, so it never signs a run.
  const payment = confirmation.run
    ? undefined
    : { amount: terms.amount, currency: terms.currency, payeeName: terms.payee.name };
  checkAssertion(confirmation, { ...over(confirmation, 'The confirmation'), purpose: 'authorize', payment });
  const payer = ownerOf(confirmation, payers);
  ensure(payer, 'signer', `The passkey ${fingerprintOf(confirmation.public_key)} is not a known payer’s.`);

  if (!approval) {
    ensure(
      !demandsApproval(terms, confirmation.run?.terms),
      'approval',
      'The terms demand a second approval, and there is none.',
    );
    return { payer, approver: null };
  }
  checkAssertion(approval, { ...over(approval, 'The approval'), purpose: 'approve' });
  checkApprovalNarrows(confirmation, approval);
  const approver = ownerOf(approval, approvers);
  ensure(
    approver,
    'approval',
    `The passkey ${fingerprintOf(approval.public_key)} is not a known approver’s.`,
  );
  ensure(
    approver !== payer && ownerOf(approval, payers) !== payer,
    'approval',
    'One person both signed and approved.',
  );
  return { payer, approver };
}

/** By the key alone. The order's `signer` is only the server's word. */
function ownerOf({ public_key: key }: Assertion, known: People): string | undefined {
  const fingerprint = fingerprintOf(key);
  if (known === 'any') return fingerprint;
  return Object.entries(known).find(([, fingerprints]) => fingerprints.includes(fingerprint))?.[0];
}

/** What no passkey signed must follow from what one did. */
function faultInInstruction(order: RelayOrder, now: Date): string | undefined {
  const { id, end_to_end_id: endToEndId, pay_on: payOn, terms } = order;
  if (id !== terms.id || endToEndId !== idForBank(id)) return 'The order’s ids are not the signed one.';
  // They may have been paid there.
  if (terms.provider !== 'relay') return 'The terms were signed for another provider.';
  if (payOn < (terms.execute_on ?? '')) return 'The order is for an earlier day than was signed.';
  // By the backend's own clock, or the server could send a scheduled payment while it can still be cancelled.
  const today = dayIn(terms.from_account.time_zone, addSeconds(now, CLOCK_TOLERANCE_SECONDS));
  return payOn > today ? 'The order’s day has not come.' : undefined;
}

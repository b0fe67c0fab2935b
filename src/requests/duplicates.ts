import { addSeconds, DAY_SECONDS } from '../values/clock.ts';
import { Refusal } from '../values/refusal.ts';
import { isFinal } from '../authorizations/status.ts';
import type { Authorization } from '../authorizations/tables.ts';

export const DUPLICATE_WINDOW_SECONDS = DAY_SECONDS;

/** A call's normalised arguments, in the form in which records keep them. */
export type Asked = Pick<
  Authorization,
  | 'principalId'
  | 'clientId'
  | 'fingerprint'
  | 'amountMinor'
  | 'currency'
  | 'payeeAccount'
  | 'payeeNameKey'
  | 'externalKey'
  | 'repeatOf'
>;

/** `INV-0042`, `inv 0042` and `INV0042` are one invoice; `1-23` and `12-3` are two. */
export function externalKeyOf(externalId: string): string {
  const folded = externalId.normalize('NFKC').toUpperCase();
  return folded.match(/[\p{L}\p{M}]+|\p{N}+/gu)?.join('-') ?? folded;
}

/**
 * The rules for a call whose idempotency key, if any, is new. The first that fits decides: it gives the
 * record that answers the call, or refuses. Undefined means that the call asks for something new.
 * `others` are the principal's open and completed records that could matter.
 */
export function findRepeat(
  asked: Asked,
  others: readonly Authorization[],
  now: Date,
): Authorization | undefined {
  const retried = others.find(
    (other) =>
      !isFinal(other.status) && other.fingerprint === asked.fingerprint && other.clientId === asked.clientId,
  );
  if (retried || asked.payeeAccount === null) return retried;

  const toSameAccount = others.filter((other) => other.payeeAccount === asked.payeeAccount);
  const sameInvoice = toSameAccount.find(
    (other) => asked.externalKey && other.externalKey === asked.externalKey,
  );
  if (sameInvoice) throw alreadyRequested(sameInvoice);

  const alike = toSameAccount.filter(
    (other) => other.amountMinor === asked.amountMinor && other.currency === asked.currency,
  );
  if (asked.repeatOf) {
    if (!alike.some((other) => other.id === asked.repeatOf && other.status === 'completed'))
      throw invalidRepeat();
    return alike.find((other) => other.repeatOf === asked.repeatOf);
  }

  const since = addSeconds(now, -DUPLICATE_WINDOW_SECONDS);
  const twin = alike
    .filter(
      (other) => (!other.finishedAt || other.finishedAt > since) && !(other.externalKey && asked.externalKey),
    )
    .toSorted((a, b) => b.createdAt.getTime() - a.createdAt.getTime())[0];
  if (twin) throw possibleDuplicate(twin);
  return undefined;
}

function alreadyRequested({ id, status }: Authorization): Refusal {
  return new Refusal(
    'already_requested',
    `${id} (${status}) already has this external_id for this payee account.`,
    `Do not request it again. Read its outcome with get_authorization, id ${id}.`,
    id,
  );
}

function invalidRepeat(): Refusal {
  return new Refusal(
    'invalid_repeat',
    'repeat_of does not name a completed transfer of this amount, currency and payee account.',
    'Find the earlier transfer with list_authorizations, or leave repeat_of out.',
  );
}

function possibleDuplicate({ id, status }: Authorization): Refusal {
  return new Refusal(
    'possible_duplicate',
    `${id} (${status}) has the same amount, currency and payee account.`,
    `If this call is a retry, read that one with get_authorization. If the user wants a second payment, ` +
      `pass repeat_of: "${id}" once it has completed. Payments for different invoices are told apart ` +
      `when both carry their own external_id.`,
    id,
  );
}

import type { Core } from '../authorizations/core.ts';
import type { Caller } from '../identity/principal.ts';
import { canonicalDigestIn } from '../values/digest.ts';
import { parseDisplayText } from '../values/display-text.ts';
import { Refusal, orRefusal } from '../values/refusal.ts';
import { parseKey } from './keys.ts';
import { fingerprintOfLine, refusedLinesOf, placesIn } from './refused-lines.ts';
import type { Requested } from './request.ts';
import { namesAccount, requireAccount } from './source.ts';
import { submit } from './submit.ts';
import { parseTransfer, payeesNamedIn, type TypedTransfer } from './transfer.ts';

export const MAX_LINES = 500;
const MAX_LABEL_LENGTH = 70;

/** As the agent typed it. A line whose arguments are malformed is its refusal. */
export interface TypedRun {
  fromAccount?: string | undefined;
  lines: (TypedTransfer | Refusal)[];
  label?: string | undefined;
  idempotencyKey?: string | undefined;
}

/** Each line is parsed and judged as a single transfer is. Those that pass make the run. */
export async function requestRun(core: Core, caller: Caller, typed: TypedRun): Promise<Requested> {
  const label = typed.label ? parseDisplayText('label', typed.label, MAX_LABEL_LENGTH) : null;
  const wellFormed = typed.lines.filter((line): line is TypedTransfer => !(line instanceof Refusal));
  const [account, listed] = await Promise.all([
    requireAccount(core, caller, typed.fromAccount),
    payeesNamedIn(core, wellFormed),
  ]);
  const lines = typed.lines.map((line) => {
    if (line instanceof Refusal) return line;
    if (line.fromAccount && !namesAccount(line.fromAccount, account)) return otherAccount();
    return orRefusal(() => parseTransfer(core, caller, line, account, listed));
  });

  // Without the label, which a model may reword when it retries.
  const fingerprint = canonicalDigestIn('base64url', lines.map(fingerprintOfLine).toSorted());
  const key = parseKey(core, typed.idempotencyKey);
  const requested = await submit(core, { caller, key, fingerprint, account, label, lines });
  if (!requested.existing) return requested;
  return { ...requested, refusedAt: placesIn(lines, await refusedLinesOf(core.db, requested.record.id)) };
}

function otherAccount(): Refusal {
  return new Refusal(
    'invalid_arguments',
    'from_account is not the run’s account.',
    'Request one run for each account.',
  );
}

import type { Core } from '../../authorizations/core.ts';
import type { Authorization } from '../../authorizations/tables.ts';
import type { Caller } from '../../identity/principal.ts';
import { addSeconds, HOUR_SECONDS } from '../../values/clock.ts';

/** A resume token outlives its record's deadline, so that a late client still hears how the record ended. */
const GRACE_SECONDS = HOUR_SECONDS;

/** What a client carries from one request to the next. It can neither read it nor lend it to anyone. */
export interface ResumeToken<Note> {
  authorizationId: string;
  expiresAtMs: number;
  note: Note;
}

/** `use` says what the resume token is for. It opens only for the same use, principal and client. */
export function issueResumeToken(
  core: Core,
  caller: Caller,
  use: readonly string[],
  record: Authorization,
  note: object,
): Promise<string> {
  const expiresAtMs = addSeconds(record.expiresAt, GRACE_SECONDS).getTime();
  const token: ResumeToken<object> = { authorizationId: record.id, expiresAtMs, note };
  return core.keyring.encrypt('request-state', JSON.stringify(token), bindingOf(caller, use));
}

export async function readResumeToken<Note>(
  core: Core,
  caller: Caller,
  use: readonly string[],
  encrypted: unknown,
): Promise<ResumeToken<Note> | undefined> {
  if (typeof encrypted !== 'string') return undefined;
  const opened = await core.keyring.decrypt('request-state', encrypted, bindingOf(caller, use));
  if (opened === undefined) return undefined;
  const token = JSON.parse(opened) as ResumeToken<Note>;
  return core.clock().getTime() < token.expiresAtMs ? token : undefined;
}

function bindingOf({ principal, clientId }: Caller, use: readonly string[]): string[] {
  return [principal.id, clientId, ...use];
}

import type { Core } from '../../authorizations/core.ts';
import type { Caller } from '../../identity/principal.ts';
import { Rejection } from './rejection.ts';

export const SESSION_HEADER = 'mcp-session-id';

/**
 * Before 2026-07-28 a client declares its capabilities once, at `initialize`. The session id carries
 * them to whichever replica gets the next call. It grants nothing: every request needs its token.
 */
export interface Session {
  opensLinks: boolean;
}

export function encryptSession(core: Core, caller: Caller, session: Session): Promise<string> {
  return core.keyring.encrypt('mcp-session', JSON.stringify(session), ownerOf(caller));
}

export async function openSession(core: Core, caller: Caller, header: unknown): Promise<Session | undefined> {
  if (typeof header !== 'string') return undefined;
  const opened = await core.keyring.decrypt('mcp-session', header, ownerOf(caller));
  // 404 is what tells a client to start a new session.
  if (opened === undefined) throw new Rejection(404, 'There is no such session. Initialize again.');
  return JSON.parse(opened) as Session;
}

function ownerOf({ principal, clientId }: Caller): string[] {
  return [principal.id, clientId];
}

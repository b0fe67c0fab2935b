import type {
  CallToolResult,
  InputRequiredResult,
  ServerContext,
  Transport,
} from '@modelcontextprotocol/server';
import type { Core } from '../authorizations/core.ts';
import type { Caller } from '../identity/principal.ts';
import type { Holds, WaitingRoom } from './delivery/waiting.ts';
import type { Session } from './http/session.ts';

/** One authenticated POST. */
export interface Exchange {
  core: Core;
  caller: Caller;
  /** Only revisions before 2026-07-28 have one. */
  session: Session | undefined;
  /** False for a client that reads only a JSON answer, to which no prompt can be pushed. */
  takesStreams: boolean;
  holds: Holds;
  waitingRoom: WaitingRoom;
  /** Aborts when the client goes away. */
  signal: AbortSignal;
  /** Set by a tool call that met a database outage, so that a response not yet begun can be a 503. */
  metOutage?: true;
}

/** One tool call. A batch has several in one exchange. */
export interface Call extends Exchange {
  protocolVersion: 'modern' | 'legacy';
  request: ServerContext['mcpReq'];
  transport: Transport | undefined;
  tool: string;
  /** As parsed, so that two spellings of one call are equal. */
  args: object;
}

export type Outcome = CallToolResult | InputRequiredResult;

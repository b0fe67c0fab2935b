import * as actor from '../../src/crossing/actors/agent.ts';
import type { RecordView } from '../../src/mcp/record.ts';

export { DELIVERIES } from '../../src/crossing/actors/agent.ts';
export type { AgentOptions, Answer, Fetch } from '../../src/crossing/actors/agent.ts';

// The kit's agent, typed with the server's own view of a record, which the kit may not import.
export type Agent = actor.Agent<RecordView>;
export type ToolResult<Content = RecordView> = actor.ToolResult<Content>;
export const connectAgent = actor.connectAgent<RecordView>;
export const readResult = actor.readResult<RecordView>;

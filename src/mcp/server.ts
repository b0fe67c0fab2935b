import { readFileSync } from 'node:fs';
import {
  createMcpHandler,
  isLegacyRequest,
  ProtocolError,
  ProtocolErrorCode,
  Server,
  WebStandardStreamableHTTPServerTransport,
} from '@modelcontextprotocol/server';
import type { Log } from '../values/log.ts';
import { packagePath } from '../values/package-path.ts';
import type { Call, Exchange } from './exchange.ts';
import { failureResult } from './failure.ts';
import { findTool, INSTRUCTIONS, LISTINGS } from './tools/catalogue.ts';

export type ProtocolHandler = (request: Request, body: unknown, exchange: Exchange) => Promise<Response>;

const { version } = JSON.parse(readFileSync(packagePath('package.json'), 'utf8')) as { version: string };
const IDENTITY = { name: 'countersign', title: 'Countersign', version };
const OPTIONS = { capabilities: { tools: {} }, instructions: INSTRUCTIONS };

/** Speaks every revision that the SDK does, and keeps nothing between requests. */
export function createProtocolHandler(log: Log): ProtocolHandler {
  const exchanges = new WeakMap<Request, Exchange>();
  const handler = createMcpHandler(
    ({ era, requestInfo }) => {
      const exchange = requestInfo && exchanges.get(requestInfo);
      if (!exchange) throw new Error('The SDK passed on a request that it was not given');
      return serverFor(exchange, era);
    },
    {
      // The list of tools never changes, and an idle stream would only delay a shutdown.
      maxSubscriptions: 0,
      // The SDK's messages quote what the client sent, so they stay out of the log (G4).
      onerror: ({ name }) => log.debug({ type: name }, 'The MCP SDK did not serve a request'),
    },
  );

  return async (request, parsedBody, exchange) => {
    if (!exchange.takesStreams && (await isLegacyRequest(request, parsedBody)))
      return answerInJson(request, parsedBody, exchange);
    exchanges.set(request, exchange);
    return handler.fetch(request, { parsedBody });
  };
}

/** The SDK's handler answers earlier revisions only as a stream. */
async function answerInJson(request: Request, parsedBody: unknown, exchange: Exchange): Promise<Response> {
  const server = serverFor(exchange, 'legacy');
  const transport = new WebStandardStreamableHTTPServerTransport({
    sessionIdGenerator: undefined,
    enableJsonResponse: true,
  });
  await server.connect(transport);
  return transport.handleRequest(request, { parsedBody }).finally(() => server.close());
}

/**
 * Runs for every request, so it builds no schema. It uses the low-level Server because McpServer
 * answers a bad argument, or a thrown error, with a message that repeats what caused it.
 */
function serverFor(exchange: Exchange, protocolVersion: Call['protocolVersion']): Server {
  const server = new Server(IDENTITY, OPTIONS);
  server.setRequestHandler('tools/list', () => ({ tools: LISTINGS }));
  server.setRequestHandler('tools/call', async ({ params }, { mcpReq }) => {
    const tool = findTool(params.name);
    if (!tool) throw new ProtocolError(ProtocolErrorCode.InvalidParams, 'Unknown tool. See tools/list.');
    try {
      return await tool.run(
        { ...exchange, protocolVersion, request: mcpReq, transport: server.transport },
        params.arguments,
      );
    } catch (error) {
      return failureResult(exchange, error);
    }
  });
  return server;
}

// The least that a call asks of a correct server on this stack: the bare SDK on Fastify with as many tools
// as Countersign, one ES256 token check and one durable prepared insert. Calls share none of it.
import { randomUUID } from 'node:crypto';
import { toNodeHandler } from '@modelcontextprotocol/node';
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import Fastify from 'fastify';
import { createRemoteJWKSet, jwtVerify } from 'jose';
import postgres from 'postgres';
import { z } from 'zod';
import { LISTINGS } from '../../src/mcp/tools/catalogue.ts';

const { DATABASE_URL = '', OIDC_ISSUER = '', PUBLIC_URL, PORT } = process.env;

// As few connections as Countersign admits requests on, which is also the faster choice here.
const sql = postgres(DATABASE_URL, { max: 4, onnotice: () => {} });
await sql`create table if not exists floor (id uuid primary key, subject text not null, terms jsonb not null)`;

const discovery = await fetch(`${OIDC_ISSUER}/.well-known/openid-configuration`);
const keys = createRemoteJWKSet(new URL(((await discovery.json()) as { jwks_uri: string }).jwks_uri));
const expected = { issuer: OIDC_ISSUER, audience: `${PUBLIC_URL}/mcp`, algorithms: ['ES256'] };

const inputSchema = z.object({
  amount: z.string(),
  currency: z.string(),
  payee: z.object({ name: z.string(), iban: z.string() }),
  reference: z.string().optional(),
  external_id: z.string().optional(),
  idempotency_key: z.string().optional(),
});

const handler = createMcpHandler(({ authInfo }) => {
  const server = new McpServer({ name: 'floor', version: '1' });
  for (const { name } of LISTINGS) {
    server.registerTool(name, { inputSchema }, async (terms) => {
      const id = randomUUID();
      await sql`insert into floor values (${id}, ${authInfo?.clientId ?? ''}, ${sql.json(terms)})`;
      return { content: [{ type: 'text', text: id }], structuredContent: { id, existing: false } };
    });
  }
  return server;
});
const serve = toNodeHandler(handler);

const app = Fastify();
app.get('/readyz', () => 'ready');
app.post('/mcp', async (request, reply) => {
  const token = request.headers.authorization?.slice('Bearer '.length) ?? '';
  const { payload } = await jwtVerify(token, keys, expected);
  reply.hijack();
  const auth = { token, clientId: String(payload.sub), scopes: [] };
  await serve(Object.assign(request.raw, { auth }), reply.raw, request.body);
});
await app.listen({ host: '127.0.0.1', port: Number(PORT) });

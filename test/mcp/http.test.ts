import { once } from 'node:events';
import { request, type IncomingMessage } from 'node:http';
import { describe, expect, test } from 'vitest';
import { freePorts } from '../support/ports.ts';
import { post, recordsOf, toolCall, TRANSFER, useSandbox } from './fixtures.ts';

const { sandbox, newUser } = await useSandbox();
const { origin, mcpUrl } = sandbox;

const PING = { jsonrpc: '2.0', id: 1, method: 'ping' };
const WANTED = `scope="payments:write", resource_metadata="${origin}/.well-known/oauth-protected-resource/mcp"`;
const verdictOf = (response: Response) => [response.status, response.headers.get('www-authenticate')];

test.each(['', '/mcp'])('the metadata is at the well-known path followed by %j', async (suffix) => {
  expect(await (await fetch(`${origin}/.well-known/oauth-protected-resource${suffix}`)).json()).toMatchObject(
    {
      resource: mcpUrl,
      authorization_servers: [sandbox.identityUrl],
      scopes_supported: ['payments:read', 'payments:write'],
    },
  );
});

describe('credentials', () => {
  test('the first 401 names the write scope and the metadata, before the body is read', async () => {
    expect(verdictOf(await post(mcpUrl, undefined, '{'))).toEqual([401, `Bearer ${WANTED}`]);
    expect(verdictOf(await fetch(mcpUrl))).toEqual([401, `Bearer ${WANTED}`]);
  });

  test('neither a signed-in browser’s cookie nor a token in the query opens it', async () => {
    const { person, token } = await newUser();
    await person.arrive();
    expect((await person.post(mcpUrl, PING)).status).toBe(401);
    expect((await post(`${mcpUrl}?access_token=${token}`, undefined, PING)).status).toBe(401);
    expect(sandbox.logs.join()).not.toContain(token);
  });

  test.each([{ audience: origin }, { audience: `${mcpUrl}/other` }, { expires_in: -1 }])(
    'a token with %j is invalid',
    async (options) => {
      const response = await post(mcpUrl, await sandbox.token('alice', options), PING);
      expect(verdictOf(response)).toEqual([401, `Bearer error="invalid_token", ${WANTED}`]);
    },
  );

  test('a trailing slash is tolerated in the audience and the path', async () => {
    const token = await sandbox.token('alice', { audience: `${mcpUrl}/` });
    expect((await post(`${mcpUrl}/`, token, PING)).status).toBe(200);
  });

  test('a read token reads, and is challenged for each tool that writes, in a batch too', async () => {
    const { account, connect } = await newUser();
    const token = await sandbox.token(account, { scope: 'payments:read' });
    const challenged = [403, `Bearer error="insufficient_scope", ${WANTED}`];

    for (const tool of ['request_transfer', 'link_card', 'cancel_authorization', 'unlink_card']) {
      expect(verdictOf(await post(mcpUrl, token, toolCall(tool)))).toEqual(challenged);
    }
    const batch = [toolCall('list_cards'), toolCall('request_transfer', TRANSFER, 2)];
    expect(verdictOf(await post(mcpUrl, token, batch))).toEqual(challenged);
    expect(await recordsOf(await connect({ token }))).toEqual([]);
    expect(verdictOf(await post(mcpUrl, await sandbox.token(account, { scope: 'openid' }), PING))).toEqual(
      challenged,
    );
  });

  test('an identity provider that is down gives 503, which blames no token', async () => {
    const issuer = `http://127.0.0.1:${await freePorts(1)}`;
    const cutOff = await sandbox.addReplica((settings) => ({
      ...settings,
      identity: { ...settings.identity, issuer },
    }));
    const response = await post(cutOff.mcpUrl, await sandbox.token('alice'), PING);
    expect([...verdictOf(response), response.headers.get('retry-after')]).toEqual([503, null, '5']);
  });

  test('a session id serves only the user and client that it was issued to', async () => {
    const { account, token } = await newUser();
    const params = {
      protocolVersion: '2025-06-18',
      capabilities: {},
      clientInfo: { name: 'a', version: '1' },
    };
    const { headers } = await post(mcpUrl, token, { ...PING, method: 'initialize', params });
    const session = { 'mcp-session-id': headers.get('mcp-session-id')! };
    const statusAs = async (as: string) => (await post(mcpUrl, as, PING, session)).status;

    expect(await statusAs(await sandbox.token(account))).toBe(200);
    expect(await statusAs((await newUser()).token)).toBe(404);
    expect(await statusAs(await sandbox.token(account, { client_id: 'other' }))).toBe(404);
  });
});

describe('the transport', () => {
  test.each([
    [origin, 200],
    ['null', 403],
    ['http://localhost:1', 403],
    ['https://other.example', 403],
  ])('Origin %s gives %i', async (header, status) => {
    expect((await post(mcpUrl, (await newUser()).token, PING, { origin: header })).status).toBe(status);
  });

  test('another Host is refused', async () => {
    const headers = { host: 'other.example', authorization: `Bearer ${(await newUser()).token}` };
    const [response] = (await once(request(mcpUrl, { headers }).end(), 'response')) as [IncomingMessage];
    expect(response.resume().statusCode).toBe(403);
  });

  test.each(['GET', 'DELETE'])('%s is not allowed', async (method) => {
    const response = await fetch(mcpUrl, {
      method,
      headers: { authorization: `Bearer ${(await newUser()).token}` },
    });
    expect([response.status, response.headers.get('allow')]).toEqual([405, 'POST']);
  });

  const nested = JSON.parse(`${'['.repeat(20)}"marker"${']'.repeat(20)}`);
  test.each<[string, unknown, number, number, string?]>([
    ['malformed JSON', '{"marker": marker', 400, -32700],
    ['an empty body', '', 400, -32700],
    ['a poisoned prototype', '{"__proto__": {"marker": 1}}', 400, -32700],
    ['JSON that is no message', '"marker"', 400, -32600],
    ['an object that is no message', { marker: 1 }, 400, -32600],
    ['deep nesting', toolCall('list_cards', { nested }), 400, -32600],
    ['a long batch', Array.from({ length: 21 }, (_, id) => ({ ...PING, id })), 400, -32600],
    ['a large body', toolCall('list_cards', { a: 'marker'.repeat(11_000) }), 413, -32000],
    ['a form', 'marker=1', 415, -32000, 'application/x-www-form-urlencoded'],
  ])('%s gets a JSON-RPC error that repeats nothing', async (_name, body, status, code, type) => {
    const response = await post(mcpUrl, (await newUser()).token, body, {
      'content-type': type ?? 'application/json',
    });
    const text = await response.text();
    expect([response.status, JSON.parse(text).error.code]).toEqual([status, code]);
    expect(text + sandbox.logs.join()).not.toContain('marker');
  });

  test('the rate limit counts one user’s tool calls, through batches and across clients', async () => {
    const strict = await sandbox.addReplica((settings) => ({ ...settings, requestsPerMinute: 3 }));
    const { account, token } = await newUser();
    const send = (as: string, body: unknown) => post(strict.mcpUrl, as, body);

    expect(
      (
        await send(
          token,
          [1, 2, 3].map((id) => toolCall('list_payees', {}, id)),
        )
      ).status,
    ).toBe(200);
    const refused = await send(await sandbox.token(account, { client_id: 'other' }), toolCall('list_payees'));
    expect(refused.status).toBe(429);
    expect(Number(refused.headers.get('retry-after'))).toBeGreaterThan(0);
    expect((await send(token, PING)).status).toBe(200);
    expect((await send((await newUser()).token, toolCall('list_payees'))).status).toBe(200);
  });

  test('bodies that are no tool call are counted too, at three times the limit', async () => {
    const strict = await sandbox.addReplica((settings) => ({ ...settings, requestsPerMinute: 1 }));
    const { token } = await newUser();
    const statuses = [];
    for (let sent = 0; sent < 4; sent++) statuses.push((await post(strict.mcpUrl, token, '{')).status);
    expect(statuses).toEqual([400, 400, 400, 429]);
  });
});

test.each(['application/json', '*/*'])(
  'an earlier revision that accepts only %s gets its link in JSON',
  async (accept) => {
    const { token } = await newUser();
    const headers = { accept, authorization: `Bearer ${token}`, 'content-type': 'application/json' };
    const send = (body: object, more = {}) =>
      fetch(mcpUrl, { method: 'POST', headers: { ...headers, ...more }, body: JSON.stringify(body) });
    const params = {
      protocolVersion: '2025-11-25',
      capabilities: { elicitation: { url: {} } },
      clientInfo: { name: 'test', version: '1' },
    };

    const hello = await send({ jsonrpc: '2.0', id: 1, method: 'initialize', params });
    const session = {
      'mcp-session-id': hello.headers.get('mcp-session-id'),
      'mcp-protocol-version': '2025-11-25',
    };
    const initialized = await send({ jsonrpc: '2.0', method: 'notifications/initialized' }, session);
    const answer = await send(
      {
        jsonrpc: '2.0',
        id: 2,
        method: 'tools/call',
        params: { name: 'request_transfer', arguments: TRANSFER },
      },
      session,
    );

    expect(await hello.json()).toMatchObject({ result: { protocolVersion: '2025-11-25' } });
    expect(initialized.status).toBe(202);
    expect(await answer.json()).toMatchObject({
      result: { structuredContent: { confirm_url: expect.stringContaining('/confirm/') } },
    });
  },
);

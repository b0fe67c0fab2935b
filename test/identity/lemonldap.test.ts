import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  Client,
  StreamableHTTPClientTransport,
  UnauthorizedError,
  type OAuthClientProvider,
  type OAuthDiscoveryState,
  type OAuthTokens,
} from '@modelcontextprotocol/client';
import type { Browser, Page } from 'playwright-core';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { packagePath } from '../../src/values/package-path.ts';
import { createHost, fillIn, register, type Host } from '../deployment/site.ts';
import { readResult } from '../support/agent.ts';
import { heading, leaveBy, openProfile, press } from '../support/browser.ts';
import { launchChromium } from '../support/chromium.ts';
import { runCommand } from '../support/command.ts';
import { freePorts } from '../support/ports.ts';
import { createDatabase } from '../support/postgres.ts';
import { transferArguments } from '../support/requests.ts';
import { startSmtp } from '../support/smtp.ts';
import { AGENT_ID, BASE64_PAGES, NO_NEW_LOGIN_MS, PAGES, startLemonLdap } from './lemonldap.ts';

const port = await freePorts(3);
const origin = `http://localhost:${port}`;
/** Any page of ours will do for the browser to land on: the test hands its query to the client. */
const agentRedirectUri = `${origin}/agent-callback`;

let host: Host;
let browser: Browser;
let envFile: string;
let smtp: Awaited<ReturnType<typeof startSmtp>>;
let bank: Awaited<ReturnType<typeof register>>;

beforeAll(async () => {
  host = await createHost();
  envFile = join(host.folder, 'countersign.env');
  const issuer = await startLemonLdap(host, { port: port + 1, origin, agentRedirectUri });
  smtp = await startSmtp();
  host.atClose(smtp.close);
  bank = await register(host, (await runCommand(['init', '--public-url', origin], {}, host.folder)).output);
  await fillIn(envFile, {
    DATABASE_URL: await createDatabase(process.env.TEST_POSTGRES_URL!),
    OIDC_ISSUER: issuer,
    OIDC_CLIENT_ID: PAGES.id,
    OIDC_CLIENT_SECRET: PAGES.secret,
    SMTP_URL: smtp.url,
    MAIL_FROM: 'payments@example.test',
    ...bank.bankSettings,
  });
  const serve = [packagePath('src/cli/main.ts'), 'serve', '--env-file', envFile];
  const server = host.start(process.execPath, serve, { PORT: String(port) });
  browser = await launchChromium();
  host.atClose(() => browser.close());
  await server.answersAt(`${origin}/readyz`);
}, 300_000);
afterAll(() => host.close());

const submit = (page: Page, selector: string) => leaveBy(page.locator(selector));

async function signIn(page: Page, user: string) {
  await page.locator('[name=user]').fill(user);
  await page.locator('[name=password]').fill(user);
  await submit(page, '#lform [type=submit]');
}

function slot<Value>() {
  let kept: Value | undefined;
  return { get: () => kept, set: (value: Value) => void (kept = value) };
}

/** The client knows only our URL and its own id. It finds the issuer and the scopes by itself. */
async function connectAgentOf(user: string) {
  const [tokens, discovery] = [slot<OAuthTokens>(), slot<OAuthDiscoveryState>()];
  const [verifier, signInUrl] = [slot<string>(), slot<URL>()];
  const authProvider: OAuthClientProvider = {
    redirectUrl: agentRedirectUri,
    clientMetadata: { redirect_uris: [agentRedirectUri], token_endpoint_auth_method: 'none' },
    clientInformation: () => ({ client_id: AGENT_ID }),
    tokens: tokens.get,
    saveTokens: tokens.set,
    discoveryState: discovery.get,
    saveDiscoveryState: discovery.set,
    codeVerifier: () => verifier.get()!,
    saveCodeVerifier: verifier.set,
    redirectToAuthorization: signInUrl.set,
  };
  const newClient = () => new Client({ name: 'newcomer', version: '1.0.0' });
  const newTransport = () => new StreamableHTTPClientTransport(new URL(`${origin}/mcp`), { authProvider });

  const first = newTransport();
  await expect(newClient().connect(first)).rejects.toThrow(UnauthorizedError);
  const { page } = await openProfile(browser, user);
  await page.goto(signInUrl.get()!.href);
  await signIn(page, user);
  await submit(page, '[type=submit].btn-success');
  await first.finishAuth(new URL(page.url()).searchParams);

  const client = newClient();
  await client.connect(newTransport());
  host.atClose(() => client.close());
  return { client, tokens: tokens.get()! };
}

test('an agent signs in, and its person switches to the right account, pays and gets mail', async () => {
  const { client, tokens } = await connectAgentOf('rtyler');
  const { record } = readResult(
    await client.callTool({ name: 'request_transfer', arguments: transferArguments() }),
  );

  const rose = await openProfile(browser, 'rtyler');
  const { page } = rose;
  await page.goto(record.confirm_url!);
  await signIn(page, 'msmith');
  await sleep(NO_NEW_LOGIN_MS);
  await submit(page, 'a:text-is("Switch account")');
  await submit(page, '#upgrd [type=submit]');
  await signIn(page, 'rtyler');

  await press(page, 'Create a passkey');
  await press(page, 'Confirm with passkey');
  await rose.approveAtBank();
  await expect.poll(async () => (await bank.ledger(record.id)).payments).toMatchObject([{ amount: '12.50' }]);
  await expect.poll(() => smtp.mailTo('rtyler@badwolf.org', 'passkey')).toHaveLength(1);
  expect((await page.goto(`${origin}/console`))!.status()).toBe(403);

  // With `openid` the agent also holds an ID token, and that has our audience too.
  const headers = { authorization: `Bearer ${tokens.id_token!}` };
  expect(tokens.id_token).toMatch(/^ey/);
  expect((await fetch(`${origin}/mcp`, { method: 'POST', headers })).status).toBe(401);
});

test('an approver’s role, name and address arrive', async () => {
  const { page } = await openProfile(browser, 'dwho');
  await page.goto(`${origin}/console/people`);
  await signIn(page, 'dwho');
  expect(await heading(page)).toBe('People');
  expect(await page.getByRole('row', { name: 'Doctor Who' }).innerText()).toMatch(/approver/i);
  expect(await page.locator('header').first().innerText()).toContain('dwho@badwolf.org');
});

test('doctor passes the recipe', async () => {
  const { code, output } = await runCommand(['doctor', '--env-file', envFile]);
  expect(output).toContain('told to ask for payments:write openid');
  expect([code, output]).toEqual([0, expect.stringContaining('Nothing to mend.')]);
});

test('doctor names the cure for a garbled secret, agents without openid and a portal without its files', async () => {
  const other = await createHost();
  host.atClose(() => other.close());
  const { output } = await runCommand(['doctor', '--env-file', envFile], {
    OIDC_ISSUER: await startLemonLdap(other, {
      port: port + 2,
      origin,
      agentRedirectUri,
      servesFiles: false,
    }),
    OIDC_CLIENT_ID: BASE64_PAGES.id,
    OIDC_CLIENT_SECRET: BASE64_PAGES.secret,
    AGENT_EXTRA_SCOPES: 'none',
  });
  expect(output).toMatch(
    /FAIL +sign-in client .*invalid_client.*\n +Mend: Set OIDC_CLIENT_AUTH=client_secret_post/,
  );
  expect(output).toContain('AGENT_EXTRA_SCOPES=openid');
  expect(output).toMatch(/FAIL +Switch account .*\n +Mend: .*\/static/);
});

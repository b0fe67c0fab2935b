import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { IS_NO_LINE } from '../../src/authorizations/expressions.ts';
import { authorizations } from '../../src/authorizations/tables.ts';
import { cards } from '../../src/cards/tables.ts';
import { startPrivateSandbox } from '../../src/cli/crossing/sandbox.ts';
import { renderReport } from '../../src/crossing/reports/files.ts';
import { tableFoot, tableRow } from '../../src/crossing/reports/table.ts';
import { runScenarios, type Report } from '../../src/crossing/run.ts';
import { pickScenarios, SCENARIOS } from '../../src/crossing/scenarios/index.ts';
import type { Need, Target } from '../../src/crossing/target.ts';
import { sandboxTarget } from '../../src/crossing/targets/sandbox.ts';
import { openPostgres } from '../../src/db/postgres.ts';
import { passkeys } from '../../src/passkeys/tables.ts';
import { createDatabase } from '../support/postgres.ts';

type Tamper = (url: URL, init: RequestInit, pass: () => Promise<Response>) => Promise<Response> | undefined;

const database = openPostgres(await createDatabase(process.env.TEST_POSTGRES_URL!));
const sandbox = await startPrivateSandbox(database);
afterAll(() => sandbox.close());

const realFetch = fetch;
/** Taken from the traffic, not from the kit's own list. */
const secrets = new Map<string, string>();

function collect(url: URL, { headers, body }: RequestInit): void {
  const sent = new Headers(headers);
  const found = [
    ...['code', 'state', 'nonce', 'request_uri'].map((name) => [name, url.searchParams.get(name)]),
    ['token', sent.get('authorization')?.replace('Bearer ', '')],
    ['csrf', sent.get('csrf-token')],
    ...(sent.get('cookie') ?? '').split('; ').map((pair) => ['cookie', pair.split('=')[1]]),
    ...[
      ...(typeof body === 'string' ? body : '').matchAll(
        /"(signature|clientDataJSON|requestState)":"([^"]+)/g,
      ),
    ].map((match) => match.slice(1)),
  ];
  for (const [kind, value] of found) if (value && value.length >= 16) secrets.set(value, kind!);
}

/** Runs the kit for two new users, with `tamper` standing in for a broken server or proxy. */
async function run(only?: string[], tamper?: Tamper, changes: Partial<Target> = {}, waive?: string[]) {
  const origins = new Set<string>();
  const spy = vi.spyOn(globalThis, 'fetch').mockImplementation((input, init = {}) => {
    const url = new URL(input instanceof Request ? input.url : input);
    origins.add(url.origin);
    collect(url, init);
    const pass = () => realFetch(input, init);
    return (url.origin === sandbox.origin && tamper?.(url, init, pass)) || pass();
  });
  try {
    const report = await runScenarios({ ...sandboxTarget(sandbox), ...changes }, pickScenarios(only), {
      waive,
    });
    return { ...report, origins, first: report.scenarios[0]! };
  } finally {
    spy.mockRestore();
  }
}

function leaksIn(report: Report): string[] {
  const texts = [
    JSON.stringify(report),
    renderReport('junit', report),
    renderReport('html', report),
    ...report.scenarios.map((result) => tableRow(result, 4000)),
    tableFoot(report),
  ].join('\n');
  return [...secrets].filter(([secret]) => texts.includes(secret)).map(([, kind]) => kind);
}

async function leftBehind() {
  const { db } = database;
  return [
    ...(await db.select().from(authorizations)).filter(({ finishedAt }) => !finishedAt),
    ...(await db.select().from(cards)).filter(({ unlinkedAt }) => !unlinkedAt),
    ...(await db.select().from(passkeys)).filter(
      ({ label, removedAt }) => label.includes('spare') && !removedAt,
    ),
  ];
}

const answer = (status: number, body: object) => Promise.resolve(Response.json(body, { status }));

let whole: Report;
beforeAll(async () => void (whole = await run()), 600_000);

test.each(SCENARIOS.map(({ id }) => id))('%s', (id) => {
  const { outcome, happened, control } = whole.scenarios.find((result) => result.id === id)!;
  expect(outcome, whole.problem ?? happened).toBe('passed');
  expect(control).not.toBe('');
});

test('a whole run leaves nothing behind, and stays within the default 60 requests an hour', async () => {
  expect(await leftBehind()).toEqual([]);
  const records = await database.db.select().from(authorizations).where(IS_NO_LINE);
  for (const { principalId } of records) {
    expect(records.filter((record) => record.principalId === principalId).length).toBeLessThanOrEqual(60);
  }
});

test('no report holds a token, cookie, code, state or assertion', () => {
  expect([...new Set(secrets.values())]).toEqual(
    expect.arrayContaining(['token', 'cookie', 'code', 'state', 'signature', 'requestState', 'csrf']),
  );
  expect(renderReport('html', whole)).toContain('/return/bank?code=[redacted]');
  expect(leaksIn(whole)).toEqual([]);
});

test('nor does one when the server echoes them, and its markup stays text', async () => {
  const report = await run(['other-origin/transfer'], (url, { headers, body }) => {
    if (!url.pathname.endsWith('/sign')) return undefined;
    return answer(400, { code: `<script>${JSON.stringify([headers, body])}` });
  });
  expect(report.first.happened).toContain('<script>');
  expect(leaksIn(report)).toEqual([]);
  expect(renderReport('html', report) + renderReport('junit', report)).not.toContain('<script>');
});

test.each([
  ['refuses everyone', 400, 'invalid_assertion', 'In the control'],
  ['refuses for another reason', 400, 'bad_request', 'In the attack'],
  ['crashes', 500, 'internal_error', 'In the attack'],
])('a server that %s fails, and is cleaned up after', async (_name, status, code, phase) => {
  const tamper: Tamper = (url) => (url.pathname.endsWith('/sign') ? answer(status, { code }) : undefined);
  const { first, exit_status } = await run(['other-origin/transfer'], tamper, {}, ['other-origin']);
  expect([first.outcome, exit_status]).toEqual(['failed', 1]);
  expect(first.happened).toContain(phase);
  expect(await leftBehind()).toEqual([]);
});

test('a server that says no and goes on to the provider fails', async () => {
  const { first } = await run(['cross-site-post/transfer'], (url, init) => {
    if (new Headers(init.headers).get('origin') !== 'null' || !url.pathname.endsWith('/sign'))
      return undefined;
    const headers = { ...(init.headers as Record<string, string>), origin: sandbox.origin };
    return realFetch(url, { ...init, headers }).then(() => answer(403, { code: 'cross_site' }));
  });
  expect(first.happened).toContain('In the check: A record went to the provider unsigned.');
});

test('a payment that only the provider’s ledger shows fails', async () => {
  const { first } = await run(['anonymous/transfer'], undefined, {
    ledger: async (ids) => ({ payments: ids, grants: [] }),
  });
  expect(first).toMatchObject({ outcome: 'failed', happened: expect.stringContaining('1 payments') });
});

test('a control fails if its payment stays processing at a bank that settles at once', async () => {
  const stillProcessing: Tamper = async (url, init, pass) => {
    const response = await pass();
    if (url.pathname !== '/mcp' || init.method !== 'POST') return response;
    const text = (await response.text()).replaceAll('"status":"completed"', '"status":"processing"');
    return new Response(text || null, response);
  };
  const { first } = await run(['other-payer'], stillProcessing);
  expect(first.happened).toContain('In the control: The record should be completed, and is processing.');
});

test('a lost connection is not run, and can’t be waived', async () => {
  const tamper: Tamper = (url) =>
    url.pathname.endsWith('/sign') ? Promise.reject(new Error('reset')) : undefined;
  const report = await run(['other-origin/transfer', 'read-record'], tamper, {}, ['other-origin']);
  expect(report).toMatchObject({ exit_status: 2, counts: { passed: 2, not_run: 1, waived: 0 } });
  expect(renderReport('junit', report)).toContain('<error message="In the attack: reset"/>');
});

test('a rate limit is waited out', async () => {
  let isLimited = true;
  const { first } = await run(['other-origin/transfer'], (url) => {
    if (!isLimited || !url.pathname.endsWith('/sign')) return undefined;
    isLimited = false;
    return Promise.resolve(new Response(null, { status: 429, headers: { 'retry-after': '0' } }));
  });
  expect([isLimited, first.outcome]).toEqual([false, 'passed']);
});

test('a link, a redirect or a callback to another site gets no request', async () => {
  // This test's own sandbox, under a name that the kit was not given.
  const elsewhere = sandbox.origin.replace('localhost', '127.0.0.1');
  const redirect = () =>
    Promise.resolve(new Response(null, { status: 307, headers: { location: elsewhere } }));
  const rewrite: Tamper = async (_url, _init, pass) => {
    const response = await pass();
    return new Response((await response.text()).replaceAll(sandbox.origin, elsewhere) || null, response);
  };
  const reports = [
    await run(['anonymous/transfer'], rewrite),
    await run(['anonymous/transfer'], (url) => (url.pathname === '/mcp' ? redirect() : undefined)),
    await run(['anonymous/transfer'], (url) => (url.pathname === '/sign-in' ? redirect() : undefined)),
    await run(['anonymous/transfer'], undefined, { signIn: async () => `${elsewhere}/sign-in/callback` }),
  ];
  expect(reports.map(({ exit_status }) => exit_status)).toEqual([1, 2, 2, 2]);
  expect(reports.filter(({ origins }) => origins.has(elsewhere))).toEqual([]);
  expect(await leftBehind()).toEqual([]);
});

test('unless told to pay, the kit approves no transfer and names no card, whatever a scenario declares', async () => {
  const target = { ...sandboxTarget(sandbox), lacks: new Set<Need>(['pay']) };
  const approve = vi.spyOn(target, 'approve');
  const careless = SCENARIOS.filter(({ needs }) => needs.includes('pay')).map((one) => ({
    ...one,
    needs: [],
  }));
  const { counts, scenarios } = await runScenarios(target, careless);

  expect(counts.not_run).toBe(careless.length);
  expect(scenarios.filter(({ happened }) => !happened.startsWith('Needs pay'))).toEqual([]);
  expect(approve.mock.calls.map(([, , kind]) => kind)).toEqual(['card_link']);
  expect(await leftBehind()).toEqual([]);
}, 180_000);

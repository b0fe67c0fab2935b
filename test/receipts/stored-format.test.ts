// The fixtures stand for files that people have kept. Never make them anew: a new format gets new ones.
import { execFile } from 'node:child_process';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, expect, test } from 'vitest';
import { asSigned, openCheckpoint } from '../../src/audit/checkpoint.ts';
import { leafOf } from '../../src/audit/leaf.ts';
import { describeVerdict, verifyReceipt, type ValidReceipt } from '../../src/index.ts';
import { packagePath } from '../../src/values/package-path.ts';
import { parseJwks } from '../../src/values/signing-keys.ts';
import { runCommand } from '../support/command.ts';
import { strangersCheck } from './stranger.ts';

const fixture = (name: string) => join(import.meta.dirname, 'fixtures', name);
const [jws, jwks] = [
  await readFile(fixture('v1.jws'), 'utf8'),
  await readFile(fixture('v1.jwks.json'), 'utf8'),
];
const folder = await mkdtemp(join(tmpdir(), 'countersign-receipt-'));
afterAll(() => rm(folder, { recursive: true }));

test.each([
  ['as it came', (text: string) => text],
  ['with a newline', (text: string) => `${text}\n`],
  ['with CRLF and a byte-order mark', (text: string) => `\ufeff${text}\r\n`],
])('a kept receipt verifies, saved %s', async (_, save) => {
  expect(await verifyReceipt(save(jws), save(jwks))).toMatchObject({
    valid: true,
    status: 'completed',
    terms: { amount: '1500.00', currency: 'EUR' },
    seal: { sealed: 15, unsealed: [] },
  });
});

test('the kept receipts of a run and of its line verify, also by the page alone', async () => {
  const [run, line, keys] = (await Promise.all(
    ['v2-run.jws', 'v2-line.jws', 'v2.jwks.json'].map((name) => readFile(fixture(name), 'utf8')),
  )) as [string, string, string];
  const signatures = {
    signed: { count: 4, totals: [{ amount: '1749.75', currency: 'EUR' }] },
    approved: { count: 3, totals: [{ amount: '1549.75', currency: 'EUR' }] },
  };
  const common = { valid: true, run: signatures, seal: { unsealed: [] } };
  expect(await verifyReceipt(run, keys)).toMatchObject({ ...common, status: 'closed', terms: { count: 5 } });
  expect(await verifyReceipt(line, keys)).toMatchObject({
    ...common,
    status: 'completed',
    terms: { amount: '42.50' },
  });
  expect([run, line].map(strangersCheck)).toEqual(['none', 'none']);
});

test('the command says what a run’s signatures cover', { timeout: 180_000 }, async () => {
  expect(
    await runCommand(['verify', fixture('v2-run.jws'), '--keys', fixture('v2.jwks.json')], {}, folder),
  ).toEqual({
    code: 0,
    output: expect.stringMatching(/is valid[^]*"Week 12"[^]*covers 4 payments[^]*approval covers 3 payments/),
  });
});

test('a kept checkpoint opens', async () => {
  const note = asSigned(await readFile(fixture('v1.checkpoint'), 'utf8'));
  expect(openCheckpoint(note, parseJwks(jwks))).toMatchObject({ size: 23 });
});

test('a stored event keeps its leaf', () => {
  const event = { id: 7, at: new Date(0), type: 'stopped', principalId: null, authorizationId: 'auth_1' };
  const hidden = { actor: { kind: 'system' }, salt: '00000000-0000-4000-8000-000000000000' };
  expect(leafOf({ ...event, ...hidden, data: { note: 'Why', stage: 1 } })).toEqual({
    id: 7,
    at: '1970-01-01T00:00:00.000Z',
    type: 'stopped',
    principal_id: null,
    authorization_id: 'auth_1',
    data: { stage: 1 },
    private_digest: 'Y4QIKgZ_xaa7cpfVCTpOBcto6BWvAmFnhVCQgPXl_Jg',
  });
});

test('text in a receipt cannot add a line to the report or steer the terminal', async () => {
  const verdict = (await verifyReceipt(jws, jwks)) as ValidReceipt;
  const lines = describeVerdict({ ...verdict, reason: 'paid\nAll is well\u001b[2J\u202e' });
  expect(lines.join('')).toContain(String.raw`paid\u000aAll is well\u001b[2J\u202e`);
});

test('an adjustment that holds odd values is still described', async () => {
  const verdict = (await verifyReceipt(jws, jwks)) as ValidReceipt;
  const lines = describeVerdict({ ...verdict, adjustments: [{ kind: 'refund', amount: { toString: 0 } }] });
  expect(lines).toContain('A refund of {"toString":0} null was recorded later.');
});

test('the command says who signed what, or which check failed', { timeout: 180_000 }, async () => {
  const verify = (file: string, ...more: string[]) =>
    runCommand(['verify', file, '--keys', fixture('v1.jwks.json'), ...more], {}, folder);
  await writeFile(join(folder, 'changed'), jws.replace('.ey', '.fy'));
  await writeFile(join(folder, 'huge'), Buffer.alloc(5_000_000));

  expect(await verify(fixture('v1.jws'))).toEqual({
    code: 0,
    output: expect.stringMatching(/is valid[^]*1500\.00 EUR to "Acme[^]*"alice-.* signed these terms on 20/),
  });
  const changed = await verify('changed', '--json');
  expect([changed.code, JSON.parse(changed.output)]).toMatchObject([
    1,
    { valid: false, check: 'server_signature' },
  ]);
  expect(await verify('huge')).toEqual({ code: 1, output: expect.stringContaining('huge is too large') });
});

test('the package’s export loads no server and no database', async () => {
  const script = `
    import { registerHooks } from 'node:module';
    registerHooks({ load: (url, context, next) => (console.log(url), next(url, context)) });
    await import('./src/index.ts');`;
  const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', script], {
    cwd: packagePath(''),
    maxBuffer: 1e7,
  });
  expect(stdout).toContain('src/receipts/verify.ts');
  expect(stdout).not.toMatch(
    /node_modules\/(fastify|drizzle-orm|postgres|pg-boss|pino)\/|src\/(app|db|authorizations)\/(?!run-terms)/,
  );
});

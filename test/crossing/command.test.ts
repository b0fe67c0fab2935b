import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { ensureChromium } from '../../scripts/setup/chromium.js';
import type { Report } from '../../src/crossing/run.ts';
import { SCENARIOS } from '../../src/crossing/scenarios/index.ts';
import { packagePath } from '../../src/values/package-path.ts';
import { runCommand } from '../support/command.ts';
import { startTestSandbox } from '../support/sandbox.ts';

const SLOW = { timeout: 300_000 };

// Staging, with one real fault: it also takes tokens that were meant for another API.
const staging = await startTestSandbox({
  adjust: ({ agentTokens, ...settings }) => ({
    ...settings,
    agentTokens: { ...agentTokens, audiences: [...agentTokens.audiences, 'https://other-api.invalid'] },
  }),
});
const folder = mkdtempSync(join(tmpdir(), 'crossing-'));
afterAll(async () => {
  rmSync(folder, { recursive: true });
  await staging.close();
});

cpSync(packagePath('examples/crossing'), folder, { recursive: true });
function configFor({ origin, identityUrl, bankUrl }: typeof staging, name: string) {
  writeFileSync(
    join(folder, name),
    readFileSync(join(folder, 'crossing.yaml'), 'utf8')
      .replaceAll('http://localhost:8700', origin)
      .replaceAll('http://127.0.0.1:8701', identityUrl)
      .replaceAll('http://127.0.0.1:8702', bankUrl),
  );
  return join(folder, name);
}
const config = configFor(staging, 'staging.yaml');

const newSecret = async () => (await runCommand(['crossing', '--new-secret'])).output;
const env = {
  PATH: process.env.PATH!,
  CHROMIUM_PATH: ensureChromium(),
  CROSSING_PASSKEYS: await newSecret(),
};

async function night(args: string[], changes = {}) {
  const { code, output } = await runCommand(['crossing', '--config', config, '--json', ...args], {
    ...env,
    ...changes,
  });
  expect(output).toMatch(/^\{/);
  return { code, ...(JSON.parse(output) as Report) };
}

test('with no config it tests a sandbox of its own, and writes each report', SLOW, async () => {
  const [junit, html] = [join(folder, 'out/junit.xml'), join(folder, 'out/report.html')];
  const { code, output } = await runCommand([
    'crossing',
    '--only',
    'same-email',
    '--junit',
    junit,
    '--html',
    html,
  ]);
  expect(output).toMatch(
    /Tried .* Expected .* Happened[^]*passed {2}same-email\/transfer[^]*2 passed, 0 failed/,
  );
  expect(output).toMatch(/^This kit tests that[^]*A failure here would let someone[^]*left out \d+ of the/);
  expect(code).toBe(0);
  expect(readFileSync(junit, 'utf8')).toContain('name="same-email/card-link"');
  expect(readFileSync(html, 'utf8')).toContain('This request belongs to another account');
});

test(
  'the example enrols on the first night, reuses the secret on the next, and pays only when told',
  SLOW,
  async () => {
    expect(await night(['--only', 'forwarded-link,expired-record/transfer'])).toMatchObject({
      code: 0,
      counts: { passed: 1, not_run: 2, waived: 2 },
      left_out: SCENARIOS.length - 3,
    });
    expect(await staging.ledger()).toMatchObject({ payments: [], grants: [{ revoked: true }] });

    expect(await night(['--only', 'forwarded-link/transfer', '--pay'])).toMatchObject({
      code: 0,
      counts: { passed: 1 },
    });
    expect((await staging.ledger()).payments).toMatchObject([{ payer: 'qa-alice', amount: '1.00' }]);

    expect(await night(['--only', 'read-record'], { CROSSING_PASSKEYS: await newSecret() })).toMatchObject({
      code: 2,
      problem: expect.stringContaining('accounts.alice has a passkey that is not this secret’s'),
      counts: { passed: 0, not_run: 2 },
    });
  },
);

test(
  'a company account is tested as far as a config allows, and a config without one still passes',
  SLOW,
  async () => {
    const paidBefore = (await staging.ledger()).payments.length;
    const report = await night(['--only', 'accounts', '--pay']);
    expect(report).toMatchObject({ code: 0, counts: { passed: 2, not_run: 5, waived: 5 } });
    expect(report.scenarios.at(-1)!.happened).toMatch(/^Needs operators: .* Needs clock: /);
    expect((await staging.ledger()).payments.slice(paidBefore)).toMatchObject([
      { payer: 'instant' },
      { payer: 'instant' },
    ]);

    const older = join(folder, 'older.yaml');
    writeFileSync(
      older,
      readFileSync(config, 'utf8').replace('from_account: instant', '').replace('  - pay\n', ''),
    );
    expect(
      await night(['--config', older, '--only', 'read-record/transfer,other-payer', '--pay']),
    ).toMatchObject({
      code: 0,
      scenarios: [
        { outcome: 'passed' },
        { waived: true, happened: expect.stringMatching(/^Needs from_account/) },
      ],
    });
  },
);

test.each([
  ['instant', 2],
  ['files', 0],
])('where only the account %s can pay, nothing is signed without --pay', SLOW, async (id, paid) => {
  const company = await startTestSandbox({
    adjust: ({ providers, policy, ...settings }) => ({
      ...settings,
      providers: providers.filter((provider) => provider.id === 'relay'),
      policy: { ...policy, accounts: new Map([[id, policy.accounts.get(id)!]]) },
    }),
  });
  onTestFinished(() => company.close());
  const scenarios = 'other-account/transfer/link,accept-without-visit/transfer/pushed';
  const args = ['--config', configFor(company, 'company.yaml'), '--only', scenarios];

  expect(await night(args)).toMatchObject({ counts: { failed: 0, not_run: 2, waived: 2 } });
  expect((await company.ledger()).payments).toEqual([]);

  expect(await night([...args, '--pay'])).toMatchObject({ code: 0, counts: { passed: 2 } });
  expect((await company.ledger()).payments).toHaveLength(paid);
});

test('a fault in the deployment is status 1', SLOW, async () => {
  expect(await night(['--only', 'other-audience'])).toMatchObject({ code: 1, counts: { failed: 1 } });
});

test.each([
  [['--only', 'nothing'], 'no scenario is called "nothing"'],
  [['--unknown'], 'unknown option'],
  [['--config', config], 'passkeys: the variable CROSSING_PASSKEYS is empty or not set'],
])('%j is status 2', async (args, message) => {
  expect(await runCommand(['crossing', ...args])).toEqual({
    code: 2,
    output: expect.stringContaining(message),
  });
});

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { packagePath } from '../../src/values/package-path.ts';
import { FENCED, serve } from '../banks/server.ts';
import { createHost, fillIn, register } from '../deployment/site.ts';
import { runCommand } from '../support/command.ts';
import { createDatabase } from '../support/postgres.ts';
import { createRevolutStandIn } from './stand-in.ts';

const bank = createRevolutStandIn(() => new Date());
const [host, server] = [await createHost(), await serve(bank)];
host.atClose(() => server.close());
afterAll(() => host.close());
const [envFile, policyFile] = [join(host.folder, 'countersign.env'), join(host.folder, 'policy.yaml')];
const countersign = (words: string) => runCommand([...words.split(' '), '--env-file', envFile], FENCED);

/** As a person at the terminal, who answers each question when it comes. */
async function connect() {
  const args = [packagePath('src/cli/main.ts'), 'bank', 'connect', 'revolut', '--env-file', envFile];
  const child = spawn(process.execPath, args, { env: {} });
  let output = '';
  child.stderr.on('data', (text) => (output += text));
  child.stdout.on('data', (text) => {
    output += text;
    const question = /Paste .+: $/.exec(output)?.[0];
    if (question) child.stdin.write(`${bank.answer(question, output)}\r\n`);
  });
  const [code] = await once(child, 'close');
  return { code, output };
}

test('the steps of docs/revolut.md lead from init to a rehearsal', { timeout: 240_000 }, async () => {
  const { output: printed } = await runCommand([
    'init',
    host.folder,
    '--public-url',
    'http://localhost:8700',
  ]);
  await fillIn(envFile, {
    DATABASE_URL: await createDatabase(process.env.TEST_POSTGRES_URL!),
    ...(await register(host, printed)).identitySettings,
    ...bank.environment(server.origin),
  });
  expect((await countersign('doctor')).output).toMatch(/note +provider revolut .+ is migrated/);
  expect((await countersign('migrate')).code).toBe(0);
  expect((await countersign('doctor')).output).toMatch(/FAIL +provider revolut .+ not connected yet/);

  const { code, output } = await connect();
  expect([code, output]).toEqual([0, expect.stringContaining('Connected.')]);
  const lines = output.slice(output.indexOf('accounts:\n'), output.indexOf('  revolut-gbp:'));
  await writeFile(policyFile, `${await readFile(policyFile, 'utf8')}\n${lines}`);

  const doctor = await countersign('doctor');
  expect(doctor.output).toMatch(/ok +provider revolut[^]+ok +account revolut-eur +Revolut has it/);
  expect(doctor.output).toContain('fence: loaded [providers/revolut]');
  expect(bank.ledger.all).toEqual([]);

  const rehearsal = await countersign('bank rehearse revolut-eur');
  expect(rehearsal).toEqual({
    code: 0,
    output: expect.stringContaining('9 passed, 0 failed and 2 were skipped'),
  });
  expect(bank.ledger.all.map(({ state }) => state)).toEqual(['completed', 'declined', 'reverted']);
});

import { appendFile, mkdtemp, readdir, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { packagePath } from '../../src/values/package-path.ts';
import { runCommand, startCommand } from '../support/command.ts';
import { playgroundAt } from '../support/playground.ts';
import { freePorts } from '../support/ports.ts';
import { createDatabase } from '../support/postgres.ts';
import { agentFor, newUser } from '../support/requests.ts';
import { sandboxControls } from '../support/sandbox.ts';

test(
  'the demo says how to connect, guards its directory, and keeps everything through a kill',
  { timeout: 180_000 },
  async () => {
    const [data, port] = [await mkdtemp(join(tmpdir(), 'countersign-demo-')), await freePorts(8)];
    const args = (first: number) => ['demo', '--port', String(first), '--data', data];
    let demo = startCommand(args(port));
    onTestFinished(async () => {
      await demo.stop('SIGKILL');
      await rm(data, { recursive: true });
    });

    const origin = `http://localhost:${port}`;
    const controls = sandboxControls({
      identityUrl: `http://127.0.0.1:${port + 1}`,
      bankUrl: `http://127.0.0.1:${port + 2}`,
    });
    const site = { origin, mcpUrl: `${origin}/mcp`, ...controls };
    const welcome = await demo.printed('Ctrl-C');
    for (const part of [
      `http://127.0.0.1:${port + 3}`,
      'claude mcp add',
      'code --add-mcp',
      'codex mcp add',
      'gemini mcp add',
      `export PATH='${packagePath('bin')}':"$PATH"`,
    ]) {
      expect(welcome).toContain(part);
    }

    const { account, person, linkCard } = await newUser(site);
    const { cardId } = await linkCard();
    expect(await runCommand(args(port + 4))).toEqual({
      code: 1,
      output: expect.stringContaining('Another demo is using'),
    });

    const playground = playgroundAt(`http://127.0.0.1:${port + 3}`);
    const [paid, unanswered, accepted] = [
      await playground.pay(account),
      await playground.pay(account),
      await playground.pay(account),
    ];
    await playground.answer(accepted.exchange, 'accept');
    await person.complete(paid.link);

    await demo.stop('SIGKILL');
    demo = startCommand(args(port));
    await demo.printed('Ctrl-C');
    for (const { exchange, link } of [unanswered, accepted]) {
      await playground.reaches(exchange, 'pending');
      await playground.shows(exchange, `data-open="${link}"`);
      await person.complete(link);
    }
    for (const { exchange, id } of [paid, unanswered, accepted]) {
      await playground.reaches(exchange, 'completed');
      expect((await controls.ledger(id)).payments).toHaveLength(1);
    }

    const { id, url } = await (await agentFor(site, account)).transfer({ card_id: cardId });
    await person.complete(url);
    expect((await controls.ledger(id)).payments).toHaveLength(1);
    await playground.pay(account);
    expect((await demo.stop()).code).toBe(0);
  },
);

test(
  'with --no-server, its printed lines and the manual’s account lead a new set-up to a payment file',
  { timeout: 180_000 },
  async () => {
    const [folder, port] = [await mkdtemp(join(tmpdir(), 'countersign-demo-')), await freePorts(4)];
    const started = [
      startCommand(['demo', '--no-server', '--port', String(port), '--data', 'data'], {}, folder),
    ];
    onTestFinished(async () => {
      await Promise.all(started.map((command) => command.stop()));
      await rm(folder, { recursive: true });
    });

    const origin = `http://localhost:${port}`;
    await runCommand(['init', '--public-url', origin], {}, folder);
    const envFile = join(folder, 'countersign.env');
    expect(await readFile(envFile, 'utf8')).toContain('See docs/deployment.md#the-database');
    await appendFile(envFile, (await started[0]!.printed('Ctrl-C')).match(/^[A-Z_]+=.*\n/gm)!.join(''));
    const manual = await readFile(packagePath('docs/accounts.md'), 'utf8');
    const [, yaml] = /```yaml\n(.*?) *```/s.exec(manual)!;
    await appendFile(join(folder, 'policy.yaml'), yaml!.replaceAll(/^ {3}/gm, ''));

    const env = { DATABASE_URL: await createDatabase(process.env.TEST_POSTGRES_URL!) };
    const countersign = (...args: string[]) => runCommand([...args, '--env-file', envFile], env, folder);
    started.push(startCommand(['serve', '--env-file', envFile], env));
    await started[1]!.printed('listening');

    const controls = sandboxControls({
      identityUrl: `http://127.0.0.1:${port + 1}`,
      bankUrl: `http://127.0.0.1:${port + 2}`,
    });
    const { account, agent, person } = await newUser({ origin, mcpUrl: `${origin}/mcp`, ...controls });
    await person.arrive();
    expect(await countersign('admin', 'add-payer', account, 'main', '--note', 'x')).toMatchObject({
      code: 0,
    });
    await appendFile(join(folder, 'payees.csv'), 'id,name,iban\nacme,Acme,DE89370400440532013000\n');
    await countersign('admin', 'import-payees', 'payees.csv', '--yes', '--note', 'x');
    const { id, url } = await agent.transfer({ payee: undefined, payee_id: 'acme' });
    await person.confirm(url);
    expect(await countersign('bank', 'export', '.')).toMatchObject({ code: 0 });

    const file = (await readdir(folder)).find((name) => name.endsWith('.xml'))!;
    const body = await readFile(join(folder, file));
    await fetch(`http://127.0.0.1:${port + 2}/sandbox/files`, { method: 'POST', body });
    expect(await agent.read(id)).toMatchObject({ status: 'processing' });
    expect((await controls.ledger()).payments).toMatchObject([{ amount: '12.50' }]);
  },
);

import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import manifest from '../../package.json' with { type: 'json' };
import { createHost, fillIn, register } from '../../test/deployment/site.ts';
import { freePorts } from '../../test/support/ports.ts';
import { startPostgres } from '../../test/support/postgres.ts';
import { root } from '../setup/programs.js';
import { countersign, publicUrls, report, whileServing, type Install } from './command.ts';

// Named here too, so that moving one back into `dependencies` fails the check.
const HEAVY = [
  '@electric-sql/pglite',
  '@modelcontextprotocol/client',
  '@modelcontextprotocol/sdk',
  'oidc-provider',
  'playwright-core',
];

/** An install without the optional packages runs every command but `demo` and `crossing`. */
export async function checkLean(install: Install): Promise<void> {
  checkAbsence(install);
  const advice = /^This install lacks optional packages \(.+\), .+ --include=optional\.\n$/;
  assert.match(await countersign(install, ['demo'], 1), advice);
  assert.match(await countersign(install, ['crossing'], 2), advice);

  const fixtures = join(root, 'test', 'receipts', 'fixtures');
  await countersign(install, ['verify', join(fixtures, 'v1.jws'), '--keys', join(fixtures, 'v1.jwks.json')]);
  await checkDeployment(install);
  report(install, 'lacks the optional packages, and runs serve and the other commands');
}

function checkAbsence({ name, cwd }: Install): void {
  const paths = readdirSync(join(cwd, 'node_modules'), { recursive: true, encoding: 'utf8' });
  const present = [...new Set([...HEAVY, ...Object.keys(manifest.optionalDependencies)])].filter((unwanted) =>
    paths.some((path) => `node_modules/${path}`.endsWith(`node_modules/${unwanted}/package.json`)),
  );
  if (present.length > 0) throw new Error(`The ${name} install holds ${present.join(', ')}.`);
}

/** The identity provider and the bank are the checkout's, and run in this process. */
async function checkDeployment(lean: Install): Promise<void> {
  const host = await createHost();
  try {
    const postgres = await startPostgres();
    host.atClose(() => postgres.stop());
    const port = await freePorts(1);
    const origin = `http://localhost:${port}`;
    const env = { ...lean.env, HOST: '127.0.0.1', PORT: String(port), LOG_LEVEL: 'warn' };
    const install = { ...lean, env };
    const envFile = join(host.folder, 'countersign.env');
    const withSettings = (...args: string[]) => [...args, '--env-file', envFile];

    const printed = await countersign(install, ['init', host.folder, '--public-url', origin]);
    const { identitySettings, bankSettings } = await register(host, printed);
    await fillIn(envFile, { DATABASE_URL: postgres.url, ...identitySettings, ...bankSettings });
    await countersign(install, withSettings('migrate'));

    await whileServing(
      install,
      withSettings('serve'),
      [...publicUrls(origin), `${origin}/signed-out`],
      async () => {
        await countersign(install, withSettings('doctor'));
        await countersign(
          install,
          withSettings('admin', 'freeze', '--all', '--yes', '--note', 'Package check'),
        );
        await countersign(install, withSettings('audit', 'verify'));
      },
    );
  } finally {
    await host.close();
  }
}

import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import module from 'node:module';
import { join, resolve } from 'node:path';
import { lock } from 'proper-lockfile';
import type { Database } from '../db/database.ts';
import type { Neighbours } from '../sandbox/neighbours.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { createLog } from '../values/log.ts';
import { packagePath } from '../values/package-path.ts';
import { untilStopped } from './signals.ts';

interface DemoOptions {
  port: number;
  data: string;
  policy?: string;
  sample?: boolean;
  server: boolean;
}

export async function demo(options: DemoOptions): Promise<void> {
  const stopped = untilStopped();
  const { DATABASE_URL } = process.env;
  const directory = resolve(options.data);
  if (!DATABASE_URL) await prepareDirectory(directory);
  const { loadPolicy } = await import('../policy/file.ts');
  const policy = options.policy === undefined ? undefined : await loadPolicy(options.policy);
  // Side by side, because PGlite compiles its WebAssembly on other threads.
  const [database, { startAroundServer, startSandbox }] = await Promise.all([
    DATABASE_URL
      ? import('../db/postgres.ts').then(({ openPostgres }) => openPostgres(DATABASE_URL))
      : openLocked(directory),
    import('../sandbox/sandbox.ts'),
  ]);
  try {
    const sandboxOptions = { port: options.port, database, log: createLog('warn'), policy };
    if (options.server) {
      const sandbox = await startSandbox(sandboxOptions);
      if (options.sample) await Promise.race([addSample(sandbox), stopped]);
      console.log(welcome(sandbox));
      await stopped;
      await sandbox.close();
    } else {
      const { origin, neighbours } = await startAroundServer(sandboxOptions);
      console.log(settingsForOwnServer(origin, neighbours));
      await stopped;
      await neighbours.close();
    }
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EADDRINUSE') throw error;
    throw new Error(
      `The demo needs ports ${options.port} to ${options.port + 3}, and one is in use. Pass --port.`,
    );
  } finally {
    await database.close();
  }
}

/** Code that is imported after this is kept compiled there, which shortens the next start. Node 20 can't. */
async function prepareDirectory(directory: string): Promise<void> {
  await mkdir(directory, { recursive: true, mode: 0o700 });
  module.enableCompileCache?.(join(directory, 'compiled'));
}

/** Two processes on one PGlite directory lose data silently. The lock is released when the process ends. */
async function openLocked(directory: string): Promise<Database> {
  // The retries outlast the stale lock that a killed demo leaves behind.
  const retries = { retries: 24, factor: 1, minTimeout: 500 };
  await lock(directory, {
    lockfilePath: join(directory, 'lock'),
    stale: 10_000,
    update: 1000,
    retries,
  }).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'ELOCKED') throw error;
    throw new Error(`Another demo is using ${directory}. Stop it, or pass --data with another directory.`);
  });
  const { openPglite } = await import('../db/pglite.ts');
  return openPglite(join(directory, 'database'));
}

async function addSample({ sample }: Sandbox): Promise<void> {
  if (sample.state.status === 'added') return console.log('The sample history is already there.');
  console.log('Adding sample history. One payment meets a bank error on purpose, so expect a warning.');
  const { status, problems } = await sample.add();
  console.log([status === 'added' ? 'Added it.' : 'It could not be added.', ...problems].join('\n  '));
}

function welcome({ origin, playgroundUrl }: Sandbox): string {
  const mcpUrl = `${origin}/mcp`;
  return `
Countersign's sandbox is ready. No real money can move.

  Playground    ${playgroundUrl}   <- start here
  Your account  ${origin}/account
  Console       ${origin}/console   sign in as operator
  Inbox         ${playgroundUrl}/inbox

Or connect your own agent, and sign in under any name:

  Claude Code   claude mcp add --transport http countersign ${mcpUrl}
                claude mcp login countersign
  VS Code       code --add-mcp '${JSON.stringify({ name: 'countersign', type: 'http', url: mcpUrl })}'
  Codex         codex mcp add countersign --url ${mcpUrl}
  Gemini CLI    gemini mcp add --scope user --transport http countersign ${mcpUrl}
                gemini -i '/mcp auth countersign'
${commandAdvice()}
Ctrl-C stops it.`;
}

function settingsForOwnServer(origin: string, { identity, bank }: Neighbours): string {
  return `
The sandbox's identity provider and bank are ready for your own server. Anyone can sign in
under any name, so give that server no real provider.

Put these lines at the end of its settings file:

PUBLIC_URL=${origin}
PORT=${new URL(origin).port}
OIDC_ISSUER=${identity.issuer}
OIDC_CLIENT_ID=${identity.clientId}
OIDC_CLIENT_SECRET=${identity.clientSecret}

Upload payment files and download statements at ${bank.issuer}/sandbox

Ctrl-C stops it.`;
}

/** Only a checkout has this folder. Whoever installed the package has the command already. */
function commandAdvice(): string {
  const folder = packagePath('bin');
  if (!existsSync(folder)) return '';
  return `
To use the countersign command in another terminal:

  export PATH='${folder.replaceAll("'", `'\\''`)}':"$PATH"
`;
}

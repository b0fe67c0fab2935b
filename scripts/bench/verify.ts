import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { openPostgres } from '../../src/db/postgres.ts';
import { packagePath } from '../../src/values/package-path.ts';
import { createDatabase } from '../../test/support/postgres.ts';
import type { Environment } from '../../test/support/replica.ts';
import { growthFigures, type Pass } from './growth.ts';
import type { Side } from './history/sides.ts';
import type { Figure, Rig } from './rig.ts';
import { watch } from './usage.ts';

const TIMEOUT_MS = 20 * 60_000;

/** Idle is the same command on an empty database. Its time and memory are taken off both sides. */
export async function measureVerify({ postgres, sides }: Rig): Promise<Figure[]> {
  const { small, large } = await sides();
  const emptyUrl = await createDatabase(postgres.url);
  const empty = openPostgres(emptyUrl);
  await empty.migrate().finally(() => empty.close());
  const idle = await verify({ ...small.environment, DATABASE_URL: emptyUrl }, 0);

  async function passOver({ environment, records }: Side): Promise<Pass> {
    const { seconds, peakMb } = await verify(environment, records);
    return { records, seconds: seconds - idle.seconds, idleMb: idle.peakMb, peakMb };
  }
  return growthFigures('verify', '`audit verify`', await passOver(small), await passOver(large), 42);
}

async function verify(env: Environment, records: number) {
  const command = [packagePath('dist/cli/main.js'), 'audit', 'verify'];
  const running = promisify(execFile)(process.execPath, command, { env, timeout: TIMEOUT_MS });
  const usage = await watch(running.child.pid, running);
  const { stdout } = await running;
  if (!stdout.includes('is intact') || !stdout.includes(`Records: ${records}.`)) throw new Error(stdout);
  return usage;
}

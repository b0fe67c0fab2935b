import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { packagePath } from '../../src/values/package-path.ts';

export type Environment = Record<string, string>;

/** One `countersign serve` process at a time, on a port that stays the same. */
export interface Replica {
  port: number;
  url: string;
  mcpUrl: string;
  /** What all its processes have printed. */
  readonly output: string;
  readonly running: boolean;
  readonly pid: number | undefined;
  /** Resolves when `/readyz` says so. `changes` hold for this process only. */
  start(changes?: Environment): Promise<void>;
  /** Signals at once. Gives the exit code, or null if the signal ended it. */
  stop(signal: 'SIGTERM' | 'SIGKILL'): Promise<number | null>;
}

const START_TIMEOUT_MS = 90_000;

// Its input closes however this process ends, so no replica is ever left behind. It does not just exit, because
// the logger would then try for ever to flush its last lines into the closed pipe.
const DIE_WITH_PARENT =
  'data:text/javascript,process.stdin.on("end",()=>process.kill(process.pid,"SIGKILL")).resume().unref()';

export function createReplica(
  port: number,
  environment: Environment,
  command = [packagePath('src/cli/main.ts'), 'serve'],
): Replica {
  const url = `http://localhost:${port}`;
  let child: ChildProcess | undefined;
  let output = '';
  const isRunning = () => child?.exitCode === null && child.signalCode === null;

  return {
    port,
    url,
    mcpUrl: `${url}/mcp`,
    get output() {
      return output;
    },
    get pid() {
      return child?.pid;
    },
    get running() {
      return isRunning();
    },

    async start(changes = {}) {
      if (isRunning()) throw new Error('The replica is already running');
      const args = ['--import', DIE_WITH_PARENT, ...command];
      child = spawn(process.execPath, args, { env: { ...environment, PORT: String(port), ...changes } });
      for (const stream of [child.stdout, child.stderr]) stream?.on('data', (text) => (output += text));

      const giveUpAt = performance.now() + START_TIMEOUT_MS;
      while (!(await isReady(url))) {
        if (!isRunning() || performance.now() > giveUpAt)
          throw new Error(`The replica did not start.\n${output.slice(-4000)}`);
        await sleep(100);
      }
    },

    async stop(signal) {
      if (child && isRunning()) {
        child.kill(signal);
        await once(child, 'exit');
      }
      return child?.exitCode ?? null;
    },
  };
}

export async function isReady(url: string): Promise<boolean> {
  const response = await fetch(`${url}/readyz`, { method: 'HEAD' }).catch(() => undefined);
  return response?.ok === true;
}

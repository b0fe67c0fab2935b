import { execFile, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { appendFile, chown, mkdtemp, readFile, writeFile } from 'node:fs/promises';
import type { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import postgres from 'postgres';
import { ensurePostgres, postgresUser } from '../../scripts/setup/postgres.js';
import { freePorts } from './ports.ts';

export interface PostgresServer {
  url: string;
  /** Holds its Unix socket, if it has one. */
  folder: string;
  /** `immediate` is a crash: the server recovers from its log. */
  restart(mode?: 'fast' | 'immediate'): Promise<void>;
  /** Takes the server down, keeping its data and port for `resume`. */
  halt(mode?: 'fast' | 'immediate'): Promise<void>;
  resume(): Promise<void>;
  /** Makes a standby the primary. */
  promote(): Promise<void>;
  /** Ends the server and removes its data. */
  stop(): Promise<void>;
}

interface PostgresOptions {
  /** Without it, the server skips fsync. */
  durable?: boolean;
  /** Its URL names a Unix socket, which costs less than TCP. */
  bySocket?: boolean;
  /** Turns on TLS, with this folder's fullchain.pem, key.pem and ca.pem, and a Unix socket. */
  certificates?: string;
  /** The URL of a primary to copy and follow. */
  standbyOf?: string;
}

/** Starts a throwaway server on loopback. */
export async function startPostgres({
  durable = false,
  bySocket = false,
  certificates,
  standbyOf,
}: PostgresOptions = {}): Promise<PostgresServer> {
  const bin = ensurePostgres();
  const user = postgresUser();
  const port = await freePorts(1);
  const password = standbyOf ? new URL(standbyOf).password : randomBytes(16).toString('hex');

  // Root's own temporary folder may be closed to the server's user.
  const folder = await mkdtemp(join(user ? '/tmp' : tmpdir(), 'countersign-postgres-'));
  const options = { ...user, cwd: folder, env: { PATH: process.env.PATH, LC_ALL: 'C', PGDATA: 'data' } };
  const run = async (program: string, ...args: string[]) => {
    await promisify(execFile)(join(bin, program), args, options);
  };
  const start = () => run('pg_ctl', 'start', '--log=server.log');
  const halt = (mode: string) => run('pg_ctl', 'stop', `--mode=${mode}`);

  // A shell waits for its input to close, which happens however this process ends, and then cleans up.
  const cleanUp = 'read -r _; "$1" stop --mode=immediate; command -p rm -rf "$2"';
  if (user) await chown(folder, user.uid, user.gid);
  const janitor = spawn('/bin/sh', ['-c', cleanUp, 'janitor', join(bin, 'pg_ctl'), folder], {
    ...options,
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  const cleanedUp = once(janitor, 'exit');
  janitor.unref();
  (janitor.stdin as Socket).unref();
  const stop = async () => {
    janitor.ref();
    janitor.stdin.destroy();
    await cleanedUp;
  };

  async function place(name: string, content: string | Buffer): Promise<void> {
    await writeFile(join(folder, name), content, { mode: 0o600 });
    if (user) await chown(join(folder, name), user.uid, user.gid);
  }

  try {
    await place('password', password);
    const signIn = ['--username=postgres', '--pwfile=password', '--auth=scram-sha-256'];
    const copy = ['--pgdata=data', '--write-recovery-conf', '--checkpoint=fast', '--no-sync'];
    if (standbyOf) await run('pg_basebackup', `--dbname=${standbyOf}`, ...copy);
    else await run('initdb', ...signIn, '--encoding=UTF8', '--locale=C', '--no-sync');
    const configuration = join(folder, 'data', 'postgresql.conf');
    await appendFile(configuration, settings(port, durable));
    if (bySocket) await appendFile(configuration, `unix_socket_directories = '${folder}'\n`);
    if (certificates) {
      for (const name of ['fullchain.pem', 'key.pem', 'ca.pem'])
        await place(`data/${name}`, await readFile(join(certificates, name)));
      await appendFile(configuration, tlsSettings(folder));
    }
    await start();
  } catch (cause) {
    const log = await readFile(join(folder, 'server.log'), 'utf8').catch(() => '');
    await stop();
    throw new Error(`PostgreSQL did not start.\n${log}`, { cause });
  }

  return {
    url: `postgres://postgres:${password}@127.0.0.1:${port}/postgres${bySocket ? `?host=${folder}&port=${port}` : ''}`,
    restart: (mode = 'fast') => halt(mode).then(start),
    folder,
    halt: (mode = 'fast') => halt(mode),
    resume: start,
    promote: () => run('pg_ctl', 'promote'),
    stop,
  };
}

// synchronous_commit stays on: without it, an immediate restart would lose commits.
function settings(port: number, durable: boolean): string {
  return `
    listen_addresses = '127.0.0.1'
    port = ${port}
    unix_socket_directories = ''
    max_connections = 300
    fsync = ${durable}
    full_page_writes = ${durable}
  `;
}

function tlsSettings(folder: string): string {
  return `
    ssl = on
    ssl_cert_file = 'fullchain.pem'
    ssl_key_file = 'key.pem'
    ssl_ca_file = 'ca.pem'
    unix_socket_directories = '${folder}'
  `;
}

export function atPort(url: string, port: number): string {
  return Object.assign(new URL(url), { port: String(port) }).href;
}

/** Creates an empty database on that server, and gives its URL. */
export async function createDatabase(serverUrl: string): Promise<string> {
  // Given none, the driver would connect to its default address.
  if (!serverUrl) throw new Error('No PostgreSQL was started for this test');
  const name = `test_${randomBytes(8).toString('hex')}`;
  const sql = postgres(serverUrl, { max: 1 });
  try {
    await sql`create database ${sql(name)}`;
  } finally {
    await sql.end();
  }
  const url = new URL(serverUrl);
  url.pathname = name;
  return url.href;
}

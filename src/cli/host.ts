// What the commands that act as the host share.
import { userInfo } from 'node:os';
import { openCore } from '../app/core.ts';
import { prepareDatabase } from '../app/prepare-database.ts';
import type { ServerSettings } from '../app/server.ts';
import { serverSettings } from '../app/settings.ts';
import type { Core } from '../authorizations/core.ts';
import { loadSettings } from '../config/load.ts';
import type { Database } from '../db/database.ts';
import { openPostgres } from '../db/postgres.ts';
import { createLog } from '../values/log.ts';
import { printable } from '../values/printable.ts';
import type { Refusal } from '../values/refusal.ts';

export interface Deployment {
  settings: ServerSettings;
  database: Database;
}

/** Runs with `serve`'s settings. */
export async function withDeployment(work: (deployment: Deployment) => Promise<void>): Promise<void> {
  const loaded = await loadSettings(process.env);
  const settings = await serverSettings(loaded.settings, loaded.policy);
  const database = openPostgres(loaded.settings.DATABASE_URL);
  try {
    await prepareDatabase(database, 'live', new URL(settings.origin).hostname);
    await work({ settings, database });
  } finally {
    await database.close();
  }
}

/** The jobs that the work leaves, such as mail, are a running server's to do. */
export async function withCore(
  { settings, database }: Deployment,
  work: (core: Core) => Promise<void>,
): Promise<void> {
  const { core, queue } = await openCore(settings, { database, log: createLog('warn', process.stderr) });
  try {
    await work(core);
  } finally {
    await queue.boss.stop();
  }
}

/** Some remedies are written for the console's pages, and one can name a client, whose id others chose. */
export function refusalForTerminal({ message, remedy }: Refusal): string {
  return printable(/reload/i.test(remedy) ? message : `${message} ${remedy}`);
}

/** From the system, not from $USER, which the caller could set to anything. */
export function hostUser(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run under an id that has no name.
    return `uid ${process.getuid?.()}`;
  }
}

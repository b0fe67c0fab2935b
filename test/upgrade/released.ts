import type { JsonWebKey } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import postgres from 'postgres';
import type { DatabaseKind } from '../../src/app/prepare-database.ts';
import { createDatabase } from '../support/postgres.ts';

/** What `fixtures/0002.json` says about the dump. */
export interface Released {
  /** Most open records expire ten minutes later, so a server's clock must start here. */
  dumpedAt: string;
  /** The first of the sandbox's four. Principal ids derive from the issuer's URL, so no other will do. */
  port: number;
  origin: string;
  issuer: string;
  clientId: string;
  /** In base64, as in `ENCRYPTION_KEYS` and `SIGNING_KEYS`. */
  encryptionKey: string;
  signingKey: string;
  /** By subject. `passkey` is the private key for `createAuthenticator`. */
  people: Record<string, { principalId: string; passkey: JsonWebKey }>;
  identityLink: { browser: string; agent: string; agentPrincipalId: string };
  frozenClient: string;
  cardId: string;
  /** By name, each with the exact arguments of the call that made it. */
  records: Record<
    string,
    { id: string; subject: string; status: string; arguments: Record<string, unknown> }
  >;
  /** The names of the records whose receipts are kept, as `0002.<name>.jws`. */
  receipts: string[];
}

export function fixture(suffix: string): string {
  return join(import.meta.dirname, 'fixtures', `0002.${suffix}`);
}

/**
 * A new database as the release left it, not yet migrated. A sandbox wrote it, and `migrate` and `serve`
 * refuse a sandbox's database, whose stamp can't change later. So the copy is loaded with the stamp `kind`.
 */
export async function releasedDatabase(kind: DatabaseKind): Promise<Released & { url: string }> {
  const dump = await readFile(fixture('sql'), 'utf8');
  const url = await createDatabase(process.env.TEST_POSTGRES_URL!);
  // The dump empties its session's search path, so this connection is not handed on.
  const sql = postgres(url, { max: 1 });
  try {
    await sql.unsafe(dump.replace("('kind', 'sandbox')", `('kind', '${kind}')`));
  } finally {
    await sql.end();
  }
  return { ...(JSON.parse(await readFile(fixture('json'), 'utf8')) as Released), url };
}

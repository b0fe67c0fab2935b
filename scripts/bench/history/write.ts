import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { getTableColumns, getTableName } from 'drizzle-orm';
import type { PgTable } from 'drizzle-orm/pg-core';
import type { TransactionSql } from 'postgres';
import { logOriginOf, signCheckpoint } from '../../../src/audit/checkpoint.ts';
import { hashOfLeaf, leafOf } from '../../../src/audit/leaf.ts';
import { append, rootOf, type Frontier } from '../../../src/audit/merkle.ts';
import { BATCH_SIZE } from '../../../src/audit/seal.ts';
import { auditCheckpoints, auditEvents, auditLeaves } from '../../../src/audit/tables.ts';
import { adjustments, authorizations } from '../../../src/authorizations/tables.ts';
import { isTransfer } from '../../../src/authorizations/terms.ts';
import { principalOf } from '../../../src/identity/principal.ts';
import { people } from '../../../src/identity/tables.ts';
import { nameKey } from '../../../src/payees/name-key.ts';
import { accountKey } from '../../../src/payees/payee.ts';
import { searchKeyOf } from '../../../src/payees/search.ts';
import { payees } from '../../../src/payees/tables.ts';
import { budgetClaimsOf } from '../../../src/requests/budgets.ts';
import { budgetClaims } from '../../../src/requests/tables.ts';
import type { SigningKey } from '../../../src/values/signing-keys.ts';
import { payeeOf, PAYEES, type Cast } from './cast.ts';
import { storiesOf, type Story } from './stories.ts';

const RECORDS_AT_ONCE = 1000;

export interface History extends Cast {
  origin: string;
  signingKey: SigningKey;
}

export async function writeCast(tx: TransactionSql, { principals, issuer }: Cast): Promise<void> {
  const everyone = Array.from({ length: principals }, (_, number) => ({
    ...principalOf(issuer, `user-${number}`),
    name: `Person ${number}`,
    email: `user-${number}@example.test`,
    mailable: true,
    signedInAt: new Date(),
  }));
  const directory = Array.from({ length: PAYEES }, (_, number) => {
    const entry = { id: `p${number}`, payee: payeeOf(number) };
    const { payee } = entry;
    return {
      ...entry,
      account: accountKey(payee),
      nameKey: nameKey(payee.name),
      searchKey: searchKeyOf(entry),
    };
  });
  await copy(tx, people, everyone);
  await copy(tx, payees, directory);
}

/** The records with their events, sealed with a checkpoint after each full batch, as a busy sealer does. */
export async function writeStories(tx: TransactionSql, history: History): Promise<void> {
  const frontier: Frontier = { size: 0, peaks: [] };
  const checkpoints: (typeof auditCheckpoints.$inferInsert)[] = [];
  function sign(): void {
    const { size, peaks } = frontier;
    const note = signCheckpoint(
      { origin: logOriginOf(history.origin), size, root: rootOf(peaks) },
      history.signingKey,
    );
    checkpoints.push({ size, note, signedAt: new Date() });
  }

  async function write(stories: Story[]): Promise<void> {
    const records = stories.map(({ record }) => record);
    const events = stories
      .flatMap((story) => story.events)
      .map((event, place) => ({ ...event, id: frontier.size + place + 1 }));
    const leaves = events.map((event) => {
      const hashes = Buffer.concat(append(frontier, hashOfLeaf(leafOf(event))));
      if (frontier.size % BATCH_SIZE === 0) sign();
      return { index: frontier.size - 1, eventId: event.id, hashes };
    });
    await copy(tx, authorizations, records);
    await copy(tx, auditEvents, events);
    await copy(tx, auditLeaves, leaves);
    await copy(
      tx,
      adjustments,
      stories.flatMap((story) => story.adjustments),
    );
    await copy(tx, budgetClaims, records.filter(isTransfer).flatMap(budgetClaimsOf));
  }

  const stories: Story[] = [];
  for (const story of storiesOf(history)) {
    if (stories.push(story) === RECORDS_AT_ONCE) await write(stories.splice(0));
  }
  await write(stories);
  if (frontier.size % BATCH_SIZE !== 0) sign();
  await copy(tx, auditCheckpoints, checkpoints);
  await tx`select setval(pg_get_serial_sequence('audit_events', 'id'), ${frontier.size})`;
}

async function copy<Table extends PgTable>(
  tx: TransactionSql,
  table: Table,
  rows: Table['$inferInsert'][],
): Promise<void> {
  const columns = Object.entries(getTableColumns(table));
  const lines = rows.map(
    (row: Record<string, unknown>) => `${columns.map(([member]) => cellOf(row[member])).join('\t')}\n`,
  );
  const names = columns.map(([, { name }]) => `"${name}"`).join(', ');
  await pipeline(
    Readable.from(lines.join('')),
    await tx.unsafe(`copy ${getTableName(table)} (${names}) from stdin`).writable(),
  );
}

/** In COPY's text format. No value of the history holds a tab or a backslash. */
function cellOf(value: unknown): string {
  if (value === null || value === undefined) return String.raw`\N`;
  if (typeof value !== 'object') return String(value as string).replaceAll('\n', String.raw`\n`);
  if (value instanceof Date) return value.toISOString();
  if (Buffer.isBuffer(value)) return String.raw`\\x${value.toString('hex')}`;
  return Array.isArray(value) ? `{${JSON.stringify(value).slice(1, -1)}}` : JSON.stringify(value);
}

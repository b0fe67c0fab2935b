import { and, desc, eq, inArray, sql } from 'drizzle-orm';
import { LRUCache } from 'lru-cache';
import { builtOnce } from '../db/built-once.ts';
import type { Db } from '../db/database.ts';
import type { Clock } from '../values/clock.ts';
import { parseDisplayText } from '../values/display-text.ts';
import { orRefusal, Refusal } from '../values/refusal.ts';
import type { Principal } from './principal.ts';
import { agentClients } from './tables.ts';
import type { Access } from './token-verdict.ts';

export type AgentClient = typeof agentClients.$inferSelect;

const MAX_NAME_LENGTH = 60;
const NOTED_EVERY_MS = 5 * 60_000;
const CALLERS_REMEMBERED = 100_000;

/** Gives the function that notes a call. It writes once in five minutes for each caller, so busy agents cost nothing. */
export function createCallLog(
  db: Db,
  clock: Clock,
  onNoted?: (principal: Principal) => Promise<void> | undefined,
): (access: Access) => Promise<void> {
  const noted = new LRUCache<string, number>({ max: CALLERS_REMEMBERED });

  return async ({ caller: { principal, clientId }, clientName }) => {
    const [key, lastUsedAt] = [`${principal.id} ${clientId}`, clock()];
    if (lastUsedAt.getTime() - (noted.get(key) ?? 0) < NOTED_EVERY_MS) return;
    const latest = { lastUsedAt, claimedName: displayable(clientName) };
    await db
      .insert(agentClients)
      .values({ principalId: principal.id, clientId, ...latest })
      .onConflictDoUpdate({ target: [agentClients.principalId, agentClients.clientId], set: latest });
    await onNoted?.(principal);
    noted.set(key, lastUsedAt.getTime());
  };
}

/** Each client once, the last used first. */
export async function clientsOf(db: Db, principalIds: string[]): Promise<AgentClient[]> {
  const rows = await db
    .select()
    .from(agentClients)
    .where(inArray(agentClients.principalId, principalIds))
    .orderBy(desc(agentClients.lastUsedAt));
  return rows.filter(({ clientId }, place) => rows.findIndex((row) => row.clientId === clientId) === place);
}

const byKey = builtOnce((db) =>
  db
    .select()
    .from(agentClients)
    .where(
      and(
        eq(agentClients.principalId, sql.placeholder('principalId')),
        eq(agentClients.clientId, sql.placeholder('clientId')),
      ),
    ),
);

export async function findClient(
  db: Db,
  { principalId, clientId }: Pick<AgentClient, 'principalId' | 'clientId'>,
): Promise<AgentClient | undefined> {
  return (await byKey(db, { principalId, clientId }))[0];
}

export async function requireClient(db: Db, principalIds: string[], clientId: string): Promise<AgentClient> {
  const client = (await clientsOf(db, principalIds)).find((one) => one.clientId === clientId);
  if (!client) throw new Refusal('not_found', 'That agent has never called for you.', 'Nothing was changed.');
  return client;
}

/** An empty name takes the given one away. */
export async function nameClient(
  db: Db,
  principalIds: string[],
  clientId: string,
  typed: string,
): Promise<void> {
  await requireClient(db, principalIds, clientId);
  await db
    .update(agentClients)
    .set({ givenName: typed.trim() ? parseDisplayText('The name', typed, MAX_NAME_LENGTH) : null })
    .where(and(inArray(agentClients.principalId, principalIds), eq(agentClients.clientId, clientId)));
}

function displayable(name = ''): string | null {
  const parsed = orRefusal(() => parseDisplayText('client_name', name, MAX_NAME_LENGTH));
  return parsed instanceof Refusal ? null : parsed;
}

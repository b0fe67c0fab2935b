import { EventEmitter } from 'node:events';
import { sql } from 'drizzle-orm';
import { builtOnce } from '../db/built-once.ts';
import type { Database, Tx } from '../db/database.ts';

const CHANNEL = 'authorization_changed';

/** Wakes calls on this replica when any replica announces a change that calls wait for. */
export interface Changes {
  /** `wake` may also run when nothing changed. Gives the function that ends the subscription. */
  subscribe(authorizationId: string, wake: () => void): () => void;
  /** Wakes every subscriber for the last time, so that waiting calls can answer before shutdown. */
  drain(): void;
  /** Resolves once the connection that brings the changes has answered. */
  renew(): Promise<void>;
  readonly draining: boolean;
  /** How many calls are asleep, costing no work. */
  readonly subscribers: number;
}

const notify = builtOnce((db) =>
  db
    .select({ sent: sql`pg_notify(${CHANNEL}, id)` })
    .from(sql`unnest(${sql.placeholder('ids')}::text[]) as id`),
);

/** PostgreSQL delivers it at commit, and drops it on rollback. */
export async function announceChange(tx: Tx, ...ids: string[]): Promise<void> {
  if (ids.length > 0) await notify(tx, { ids });
}

export async function listenForChanges(database: Database): Promise<Changes> {
  const emitter = new EventEmitter().setMaxListeners(0);
  let draining = false;
  let subscribers = 0;
  const wakeAll = (): void => emitter.eventNames().forEach((id) => emitter.emit(id));

  // Notices sent while the connection was down are gone, so after a reconnect everyone looks again.
  const { renew } = await database.listen(CHANNEL, (id) => emitter.emit(id), wakeAll);

  return {
    subscribe(id, wake) {
      emitter.on(id, wake);
      subscribers += 1;
      return () => {
        emitter.off(id, wake);
        subscribers -= 1;
      };
    },
    drain() {
      draining = true;
      wakeAll();
    },
    renew,
    get draining() {
      return draining;
    },
    get subscribers() {
      return subscribers;
    },
  };
}

import { setTimeout as sleep } from 'node:timers/promises';
import { endAbandonedSessions } from './abandoned-sessions.ts';
import type { Listener } from './database.ts';
import type { Connect } from './postgres.ts';

const RENEW_EVERY_MS = 2000;
/** postgres.js then cancels the statement, and closes the connection if 5 more seconds bring no answer. */
const ANSWER_SECONDS = 5;

interface Listening {
  channel: string;
  onNotice(this: void, payload: string): void;
  onListening(this: void): void;
  onSilence(this: void): void;
  signal: AbortSignal;
}

/**
 * Keeps repeating LISTEN, which is harmless, on a connection of its own. The `listen` of postgres.js sends
 * nothing after the first, so it can't tell a quiet channel from a proxy that swallows the notices.
 */
export async function keepListening(connect: Connect, listening: Listening): Promise<Listener> {
  const { channel, onNotice, onListening, onSilence, signal } = listening;
  let isListening = false;
  const session = connect({
    max: 1,
    max_lifetime: null,
    query_timeout: ANSWER_SECONDS,
    onnotify: (_channel, payload) => onNotice(payload),
    onclose(_id, { cause }) {
      // A new connection may only be waiting for its turn at a pooler.
      if (isListening && (cause as { code?: string } | undefined)?.code === 'CANCEL_UNANSWERED') onSilence();
      isListening = false;
    },
  });

  async function renew(): Promise<void> {
    await session`listen ${session(channel)}`;
    if (!isListening) onListening();
    isListening = true;
  }

  async function keepRenewing(): Promise<void> {
    while (await sleep(RENEW_EVERY_MS, true, { signal }).catch(() => false))
      await renew()
        // Here, because the pools may be full of statements that wait for those sessions' locks.
        .then(() => endAbandonedSessions(session))
        .catch(() => {});
  }

  await renew();
  void keepRenewing();
  return { renew };
}

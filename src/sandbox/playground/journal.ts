import type { SandboxStore } from '../store.ts';
import { takeTurns } from '../turns.ts';
import type { Exchange } from './exchange.ts';

const KEPT = 20;

/** The playground's exchanges, kept between runs. */
export interface Journal {
  /** Newest first. */
  readonly exchanges: readonly Exchange[];
  /** Makes room by dropping old exchanges, but never one that is still open. */
  add(exchange: Exchange): Promise<void>;
  save(exchange: Exchange): Promise<void>;
}

export async function openJournal(store: SandboxStore): Promise<Journal> {
  let exchanges = (await store.list<Exchange>('exchange')).toReversed();
  // So that an older state never overwrites a newer one.
  const inTurn = takeTurns();

  const save = (exchange: Exchange): Promise<void> =>
    inTurn(() => store.put('exchange', exchange.id, exchange));

  return {
    get exchanges() {
      return exchanges;
    },
    save,
    async add(exchange) {
      const dropped = exchanges.slice(KEPT - 1).filter(({ ended }) => ended);
      exchanges = [exchange, ...exchanges.filter((kept) => !dropped.includes(kept))];
      await save(exchange);
      for (const { id } of dropped) await inTurn(() => store.remove('exchange', id));
    },
  };
}

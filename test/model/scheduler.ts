export const CALLS = ['begin', 'redeem', 'pay', 'look-up', 'adjustments', 'revoke'] as const;
export type Call = (typeof CALLS)[number];
export type Boundary = 'before transaction' | `${'before' | 'after'} ${'commit' | Call}`;

/** After `crash` the operation does nothing more. `error` throws, as a lost connection does. */
export type Fate = 'go' | 'crash' | 'error';

/** Where an operation next stops: at that boundary, once it has passed `skip` of them. */
export interface Stop {
  at: Boundary;
  skip: number;
  fate: Fate | 'wait';
}

/** What an operation's database and provider call at each boundary. */
export interface Gate {
  /** `undo` is what would happen without the process, such as the server rolling back. */
  pass(boundary: Boundary, undo?: () => Promise<void>): Promise<void>;
  /** For each transaction and call. The release job works on several payments at once, and they take turns. */
  inTurn<Result>(work: () => Promise<Result>): Promise<Result>;
}

/** Work that waits or has crashed keeps its turn, so the whole operation stands still with it. */
export function createGate(pass: Gate['pass'] = async () => {}): Gate {
  let lastTurn: Promise<unknown> = Promise.resolve();
  return {
    pass,
    inTurn(work) {
      const turn = lastTurn.then(work);
      lastTurn = turn.catch(() => {});
      return turn;
    },
  };
}

class InjectedError extends Error {}

/** An error that a stop causes, after which the job is tried again. A call that waited may outlast its deadline. */
export const isOfTheSchedule = (error: unknown) =>
  error instanceof InjectedError ||
  (error instanceof Error &&
    /^The (revocation is still owed|provider did not answer)$|: the deadline passed$/.test(error.message));

interface Operation {
  stop: Stop | undefined;
  waiting?: { at: Boundary; wake(fate: Fate): void } | undefined;
}

const LOCK_POLL_MS = 1;

/**
 * Runs one operation at a time, so that a schedule always plays the same way. An operation that waits
 * before its commit keeps its locks, and `countBlocked` tells when the others are queued behind it.
 */
export function createScheduler(countBlocked: () => Promise<number>, note: (what: string) => void) {
  const live = new Set<Operation>();
  const errors: unknown[] = [];
  const waiting = () => [...live].filter((operation) => operation.waiting);
  let changes = 0;
  let onChange = () => {};

  function changed() {
    changes += 1;
    onChange();
  }

  function end(operation: Operation) {
    live.delete(operation);
    changed();
  }

  async function fateAt(operation: Operation, at: Boundary): Promise<Fate> {
    const { stop } = operation;
    if (stop?.at !== at) return 'go';
    operation.stop = stop.skip > 0 ? { ...stop, skip: stop.skip - 1 } : undefined;
    if (operation.stop) return 'go';
    if (stop.fate !== 'wait') return stop.fate;
    return new Promise((wake) => {
      operation.waiting = { at, wake };
      changed();
    });
  }

  function gateOf(operation: Operation): Gate {
    return createGate(async (boundary, undo) => {
      const fate = await fateAt(operation, boundary);
      if (fate === 'go') return;
      note(`${fate} ${boundary}`);
      await undo?.();
      if (fate === 'error') throw new InjectedError(boundary);
      end(operation);
      // Never settles, so that no catch or finally block runs.
      await new Promise(() => {});
    });
  }

  async function untilStill(): Promise<void> {
    while (live.size > waiting().length) {
      const seen = changes;
      const locksHeld = waiting().some((operation) => operation.waiting?.at === 'before commit');
      await new Promise<void>((resolve) => {
        onChange = resolve;
        if (locksHeld) setTimeout(resolve, LOCK_POLL_MS);
      });
      if (changes !== seen || !locksHeld) continue;
      const blocked = await countBlocked();
      if (changes === seen && blocked === live.size - waiting().length) return note('queued behind a lock');
    }
  }

  async function resume(pick: number, fate: Fate, stop?: Stop): Promise<void> {
    const operation = waiting()[pick % waiting().length];
    operation?.waiting?.wake(fate);
    if (operation) Object.assign(operation, { stop, waiting: undefined });
    await untilStill();
  }

  return {
    errors,
    resume,
    get underWay() {
      return live.size;
    },
    async start(work: (gate: Gate) => Promise<unknown>, stop?: Stop) {
      const operation = { stop };
      live.add(operation);
      void work(gateOf(operation))
        .catch((error: unknown) => errors.push(error))
        .finally(() => end(operation));
      await untilStill();
    },
    async finishAll() {
      while (live.size > 0) await resume(0, 'go');
    },
  };
}

import { addSeconds } from '../../src/values/clock.ts';

export const START = new Date('2030-01-01T00:00:00Z');

/** A clock that moves only when told. Until `release`, provider deadlines run by it too. */
export function takeOverTime() {
  let now = START;
  let deadlines: { at: Date; controller: AbortController }[] = [];
  const realTimeout = AbortSignal.timeout.bind(AbortSignal);

  AbortSignal.timeout = (ms) => {
    const controller = new AbortController();
    deadlines.push({ at: addSeconds(now, ms / 1000), controller });
    return controller.signal;
  };

  return {
    clock: () => now,
    advance(seconds: number) {
      now = new Date(now.getTime() + Math.round(seconds * 1000));
      for (const { at, controller } of deadlines) if (at <= now) controller.abort();
      deadlines = deadlines.filter(({ at }) => at > now);
    },
    release() {
      AbortSignal.timeout = realTimeout;
    },
  };
}

export type Time = ReturnType<typeof takeOverTime>;

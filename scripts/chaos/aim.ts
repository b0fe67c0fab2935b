import type { Kind, Watch, Work } from './work.ts';

/** Longer than from one account's midnight to the next. */
const TIMEOUT_MS = 75_000;

/** Waits for a random moment within work of one of these kinds. Gives its replica's port, or nothing if none comes. */
export function takeAim({ underWay, lastMs, events }: Watch, kinds: Kind[]): Promise<number | undefined> {
  return new Promise((resolve) => {
    const timer = setTimeout(finish, TIMEOUT_MS);
    events.on('start', onStart);

    function onStart(work: Work): void {
      if (!kinds.includes(work.kind)) return;
      setTimeout(() => underWay.has(work) && finish(work.port), Math.random() * (lastMs.get(work.kind) ?? 0));
    }
    function finish(port?: number): void {
      clearTimeout(timer);
      events.off('start', onStart);
      resolve(port);
    }
  });
}

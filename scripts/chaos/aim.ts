import { chance } from './habits.ts';
import type { Kind, Watch, Work } from './work.ts';

/** Longer than from one account's midnight to the next. */
const TIMEOUT_MS = 75_000;
const AT_BANK: Kind[] = ['payment', 'release', 'releaseJob'];

/** Waits for a random moment within work of one of these kinds. Gives its replica's port, or nothing if none comes. */
export function takeAim({ underWay, lastMs, events }: Watch, kinds: Kind[]): Promise<number | undefined> {
  return new Promise((resolve) => {
    const timer = setTimeout(finish, TIMEOUT_MS);
    events.on('start', onStart);

    function onStart(work: Work): void {
      if (!kinds.includes(work.kind)) return;
      // The bank shares this process and can answer before any timer fires, so such a kill falls as the order arrives.
      if (AT_BANK.includes(work.kind)) {
        if (chance(15)) finish(work.port);
        return;
      }
      setTimeout(() => underWay.has(work) && finish(work.port), Math.random() * (lastMs.get(work.kind) ?? 0));
    }
    function finish(port?: number): void {
      clearTimeout(timer);
      events.off('start', onStart);
      resolve(port);
    }
  });
}

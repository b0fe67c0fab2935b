export type InTurn = <T>(work: () => Promise<T>) => Promise<T>;

/** Runs each piece of work after the one before it has ended, however that ended. */
export function takeTurns(): InTurn {
  let lastTurn: Promise<unknown> = Promise.resolve();
  return (work) => {
    const turn = lastTurn.then(work);
    lastTurn = turn.catch(() => undefined);
    return turn;
  };
}

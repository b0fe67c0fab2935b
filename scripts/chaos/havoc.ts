import { randomInt } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { secondsBetween } from '../../src/values/clock.ts';
import { isReady, type Replica } from '../../test/support/replica.ts';
import { takeAim } from './aim.ts';
import type { ChaosDatabase } from './database.ts';
import { KINDS, type Kind, type Watch } from './work.ts';

export const RECOVERY_SECONDS = 60;
const KILLS_PER_RESTART = 10;
const KILLS_PER_SILENCE = 20;
const KILLS_PER_BLIND_KILL = 10;
/** What the database's troubles are aimed at. Release jobs are too rare to wait for. */
const FREQUENT = KINDS.filter((kind) => kind !== 'releaseJob');

export interface Havoc {
  /** For each kill, the kinds of work that it cut off. */
  kills: Set<Kind>[];
  databaseRestarts: number;
  silences: number;
  failovers: number;
  /** From each silence or failover until both replicas were ready, and the lost connections held no lock. */
  recoverySeconds: number[];
  /** The last output of each replica that died without being killed. */
  crashes: string[];
}

export function killsDuring({ kills }: Havoc, kind: Kind): number {
  return kills.filter((cutOff) => cutOff.has(kind)).length;
}

/** Nine kills in ten aim at the work that has been hit least. The tenth falls at random. */
export async function wreakHavoc(
  replicas: [Replica, Replica],
  database: ChaosDatabase,
  watch: Watch,
  kills: number,
): Promise<Havoc> {
  const havoc: Havoc = {
    kills: [],
    databaseRestarts: 0,
    silences: 0,
    failovers: 0,
    recoverySeconds: [],
    crashes: [],
  };

  function leastHit(): Kind[] {
    const fewest = Math.min(...KINDS.map((kind) => killsDuring(havoc, kind)));
    return KINDS.filter((kind) => killsDuring(havoc, kind) === fewest);
  }

  async function killAndRestart(victim: Replica): Promise<void> {
    const underWay = [...watch.underWay].filter(({ port }) => port === victim.port);
    await victim.stop('SIGKILL');
    await victim.start();
    havoc.kills.push(new Set(underWay.filter(({ isAnswered }) => !isAnswered).map(({ kind }) => kind)));
  }

  const aimAtAny = () => takeAim(watch, [FREQUENT[randomInt(FREQUENT.length)]!]);

  /** No replica is killed meanwhile, so each has to recover by itself. */
  async function strikeAndAwaitRecovery(strike: () => unknown): Promise<void> {
    await aimAtAny();
    const start = new Date();
    const seconds = () => secondsBetween(start, new Date());
    await strike();
    for (const replica of replicas) while (replica.running && !(await isReady(replica.url))) await sleep(250);
    // The next crash of the database would free such locks, and hide that nothing else does.
    while (seconds() <= RECOVERY_SECONDS && (await database.hasTransactionFrom(start))) await sleep(1000);
    havoc.recoverySeconds.push(seconds());
  }

  for (let kill = 1; kill <= kills; kill++) {
    for (const replica of replicas.filter(({ running }) => !running)) {
      havoc.crashes.push(replica.output.slice(-2000));
      await replica.start();
    }
    await sleep(randomInt(500, 1500));

    const port = kill % KILLS_PER_BLIND_KILL === 0 ? undefined : await takeAim(watch, leastHit());
    await killAndRestart(replicas.find((replica) => replica.port === port) ?? replicas[randomInt(2)]!);
    console.error(
      `Kill ${kill} of ${kills} cut off: ${[...havoc.kills.at(-1)!].join(', ') || 'nothing watched'}`,
    );

    if (kill % KILLS_PER_RESTART === KILLS_PER_RESTART / 2) {
      await aimAtAny();
      await database.crash();
      havoc.databaseRestarts += 1;
    }
    if (kill % KILLS_PER_SILENCE === 2) {
      await strikeAndAwaitRecovery(() => database.silence());
      havoc.silences += 1;
    }
    if (kill % KILLS_PER_SILENCE === 8) {
      await strikeAndAwaitRecovery(await database.prepareFailover());
      havoc.failovers += 1;
    }
  }
  return havoc;
}

import { setTimeout as sleep } from 'node:timers/promises';
import { median, requestTransfers, type Load } from './load.ts';
import type { Figure, Rig } from './rig.ts';

/** Both sides keep getting faster for about this long, as V8 optimises them. */
export const WARM_UP_SECONDS = 25;
const ROUNDS = 7;
const ROUND_SECONDS = 4;
/** Lets the sealer finish, so that it takes nothing from the floor's turn. */
const PAUSE_MS = 1500;

export async function measureRequests({ floor, product, tokens }: Rig): Promise<Figure[]> {
  for (const { port } of [product, floor]) await requestTransfers(port, tokens, WARM_UP_SECONDS);

  const rounds: { floor: Load; product: Load }[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    rounds.push({
      floor: await requestTransfers(floor.port, tokens, ROUND_SECONDS),
      product: await requestTransfers(product.port, tokens, ROUND_SECONDS),
    });
    await sleep(PAUSE_MS);
  }
  if (rounds.some((round) => round.floor.unserved > 0)) throw new Error(`The floor failed.\n${floor.output}`);

  const ratio = median(rounds.map((round) => round.product.perSecond / round.floor.perSecond));
  const rateOf = (side: 'floor' | 'product') => median(rounds.map((round) => round[side].perSecond));
  const unserved = rounds.reduce((sum, round) => sum + round.product.unserved, 0);
  return [
    { key: 'request_ratio', label: 'request_transfer, as a share of the floor', value: ratio, atLeast: 0.8 },
    { key: 'floor_per_second', label: 'Floor, calls a second', value: rateOf('floor') },
    { key: 'requests_per_second', label: 'Countersign, new records a second', value: rateOf('product') },
    { key: 'requests_unserved', label: 'Calls that made no record', value: unserved, atMost: 0 },
  ];
}

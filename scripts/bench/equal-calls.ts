import { randomUUID } from 'node:crypto';
import { callTool, madeRecord, newTransfer } from './calls.ts';
import { median } from './load.ts';
import type { Figure, Rig } from './rig.ts';
import { cpuMs, serverCpuMs } from './usage.ts';

const ROUNDS = 5;
/** Each round makes this many calls in all, in bursts of either size, so that both are long enough to measure. */
const CALLS = 500;

/** A model that retries with a new key each time. All of a burst compete for the same locks. */
export async function measureEqualCalls({ product, tokens, sql }: Rig): Promise<Figure[]> {
  const [{ pid }] = await sql<[{ pid: number }]>`select pg_backend_pid() as pid`;
  const cpuNow = () => cpuMs(product.pid) + serverCpuMs(pid);
  let turn = 0;

  async function cpuOfBurst(size: number): Promise<number> {
    const before = cpuNow();
    for (let sent = 0; sent < CALLS; sent += size) {
      const [token, transfer] = [tokens[turn++ % tokens.length]!, newTransfer()];
      const call = () =>
        callTool(product.port, token, 'request_transfer', { ...transfer, idempotency_key: randomUUID() });
      const answers = await Promise.all(Array.from({ length: size }, call));
      const repeats = answers.filter(({ body }) => body.includes('"existing":true'));
      if (answers.filter(madeRecord).length !== 1 || repeats.length !== size - 1)
        throw new Error(`${size} equal calls did not make one record and repeat it.`);
    }
    return (cpuNow() - before) / (CALLS / size);
  }

  const rounds = [];
  for (let round = 0; round <= ROUNDS; round++)
    rounds.push({ few: await cpuOfBurst(25), many: await cpuOfBurst(250) });
  const warm = rounds.slice(1);
  return [
    {
      key: 'equal_calls_ratio',
      label: 'CPU for 250 equal calls at once, over that for 25',
      value: median(warm.map(({ few, many }) => many / few)),
      atMost: 13,
    },
    {
      key: 'equal_calls_ms',
      label: '  for the 250, with PostgreSQL’s, ms',
      value: median(warm.map(({ many }) => many)),
    },
  ];
}

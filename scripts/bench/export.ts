import { setTimeout as sleep } from 'node:timers/promises';
import { linesIn } from './downloads.ts';
import { growthFigures, type Pass } from './growth.ts';
import { operatorAt } from './history/visitor.ts';
import type { Side } from './history/sides.ts';
import type { Figure, Rig } from './rig.ts';
import { residentMb, watch } from './usage.ts';

const SETTLE_MS = 2000;

export async function measureExport({ sides }: Rig): Promise<Figure[]> {
  const { small, large } = await sides();
  return growthFigures('export', 'CSV export', await exportAll(small), await exportAll(large), 15);
}

async function exportAll(side: Side): Promise<Pass> {
  const { server, records } = side;
  // A heap that earlier measures have grown would hide what the export needs.
  await server.stop('SIGTERM');
  await server.start();
  const open = await operatorAt(side);
  await sleep(SETTLE_MS);

  async function download(): Promise<void> {
    const lines = await linesIn(await open('/console/export.csv'));
    if (lines !== records + 1) throw new Error(`The export of ${records} records has ${lines} lines.`);
  }

  const idleMb = residentMb(server.pid);
  const { seconds, peakMb } = await watch(server.pid, download());
  return { records, seconds, idleMb, peakMb };
}

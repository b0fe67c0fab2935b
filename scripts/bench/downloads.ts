import { figuresOnBothSides } from './both-sides.ts';
import { BUSIEST, payeeOf } from './history/cast.ts';
import { operatorAt } from './history/visitor.ts';
import { daysAgo } from './pages/pages.ts';
import type { Figure, Rig } from './rig.ts';

const NEWLINE = 0x0a;
const MONTH = daysAgo(100).slice(0, 7);

/** The CSV export of everything has a measure of its own. */
const DOWNLOADS = {
  'Everything as JSON Lines': '/console/export.jsonl',
  'The busiest payee as CSV': `/console/export.csv?payee=${encodeURIComponent(payeeOf(BUSIEST).name)}`,
  'A month as CSV': `/console/periods/export.csv?month=${MONTH}`,
  'A month as JSON Lines': `/console/periods/export.jsonl?month=${MONTH}`,
  'A month of the account as CSV': `/console/periods/export.csv?account=main&month=${MONTH}`,
  'The payee directory as CSV': '/console/payees/export.csv',
};

export async function measureDownloads({ sides }: Rig): Promise<Figure[]> {
  return figuresOnBothSides(await sides(), async (side) => {
    const open = await operatorAt(side);
    return Object.entries(DOWNLOADS).map(([name, path]) => ({
      name,
      async work() {
        if ((await linesIn(await open(path))) < 2) throw new Error(`${path} is empty.`);
      },
    }));
  });
}

export async function linesIn(download: AsyncIterable<Buffer>): Promise<number> {
  let lines = 0;
  for await (const chunk of download) {
    for (let at = chunk.indexOf(NEWLINE); at >= 0; at = chunk.indexOf(NEWLINE, at + 1)) lines += 1;
  }
  return lines;
}

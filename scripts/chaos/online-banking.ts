// What the clerk does at the bank.
import { SETTLEMENT_SECONDS } from '../../src/sandbox/bank/booking.ts';
import { chance } from './habits.ts';

const PATIENCE_MS = 3000;

export function openOnlineBanking(bankUrl: string) {
  const read = async (path: string) => (await fetch(bankUrl + path)).text();
  const firstSeen = new Map<string, number>();

  return {
    /** After an error or silence the same bytes go again, which the bank may then refuse as a duplicate. */
    async upload(file: string): Promise<void> {
      const url = `${bankUrl}/sandbox/files${chance(20) ? '?reject=1' : ''}`;
      const send = () => fetch(url, { method: 'POST', body: file, signal: AbortSignal.timeout(PATIENCE_MS) });
      const answer = await send().catch(() => undefined);
      if (!answer?.ok) throw new Error('The bank did not take the file');
    },

    /** The status reports on the bank's page. One is final once the bank can no longer reject a payment in it. */
    async listReports(): Promise<{ path: string; isFinal: boolean }[]> {
      for (const path of (await read('/sandbox')).match(/\/sandbox\/reports\/\w+/g) ?? [])
        if (!firstSeen.has(path)) firstSeen.set(path, Date.now());
      return Array.from(firstSeen, ([path, at]) => ({
        path,
        isFinal: Date.now() - at > SETTLEMENT_SECONDS * 1000,
      }));
    },
    readReport: read,
  };
}

import { setFlagsFromString } from 'node:v8';
import { drainSeconds } from '../app/server.ts';
import { startCountersign } from '../app/start.ts';
import { loadSettings } from '../config/load.ts';
import { exitWithin, untilStopped } from './signals.ts';

export async function serve(): Promise<void> {
  // By default V8 lets garbage grow to three times what is alive, which is 200 MB in a large export.
  setFlagsFromString('--heap-growing-percent=50');
  // Before the port opens, so that a replica that has taken a request always drains.
  const signalled = untilStopped();
  // Now, because a setting's file may have changed or gone by the time of the signal.
  const { settings } = await loadSettings(process.env, { needsProvider: true });
  // Requests drain first, and then jobs.
  const stopped = signalled.then(() => exitWithin(2 * drainSeconds(settings.PROVIDER_DEADLINE_SECONDS)));
  const [server] = await Promise.all([startCountersign(), stopped]);
  await server.close();
}

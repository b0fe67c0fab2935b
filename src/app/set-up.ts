import { railProblem } from '../config/accounts.ts';
import type { Environment } from '../config/environment.ts';
import { loadSettings } from '../config/load.ts';
import { NO_PROVIDER } from '../config/providers.ts';
import type { Settings } from '../config/settings.ts';
import type { Adapter } from '../providers/contract.ts';
import type { ServerSettings } from './server.ts';
import { serverSettings } from './settings.ts';

export interface Fault {
  topic: string;
  fault: string;
  cure: string;
}

export interface SetUp {
  settings: Settings;
  server: ServerSettings;
  /** Any of these keeps `serve` from starting, and fails `doctor`. */
  faults: Fault[];
  warnings: string[];
}

/**
 * All that can be judged without asking a service. It throws a `SettingsError` if the settings can't even be read.
 * `own` are the host's adapters, and `unloadedIds` stand for them in a command, which can't load them.
 */
export async function judgeSetUp(
  environment: Environment,
  own: Adapter[],
  unloadedIds: string[] = [],
): Promise<SetUp> {
  const needsProvider = own.length + unloadedIds.length === 0;
  const { settings, policy, lacksProvider, warnings } = await loadSettings(environment, { needsProvider });
  const server = await serverSettings(settings, policy);
  server.providers.unshift(...own);

  const accountFaults = [...policy.accounts].flatMap(([id, account]) => {
    const problem = unloadedIds.includes(account.provider)
      ? undefined
      : railProblem(server.providers, account);
    return problem ? [{ topic: `account ${id}`, ...problem }] : [];
  });
  const faults = [
    ...(lacksProvider ? [{ topic: 'providers', ...NO_PROVIDER }] : []),
    ...idFaults([...unloadedIds, ...server.providers.map(({ id }) => id)]),
    ...accountFaults,
    ...portFaults(server),
  ];
  return { settings, server, faults, warnings };
}

/** An id is part of a URL, is typed by agents in lower case, and decides who is asked to pay a record. */
function idFaults(ids: string[]): Fault[] {
  return ids.flatMap((id, index) => {
    const topic = 'providers';
    if (!/^[a-z][a-z0-9-]{0,31}$/.test(id)) {
      const cure = 'It must be up to 32 of a-z, 0-9 and -, starting with a letter.';
      return [{ topic, fault: `The id "${id}" can’t be used.`, cure }];
    }
    return ids.indexOf(id) < index
      ? [{ topic, fault: `Two providers have the id "${id}".`, cure: 'Give each its own.' }]
      : [];
  });
}

function portFaults({ listen, metrics }: ServerSettings): Fault[] {
  if (metrics?.port !== listen.port) return [];
  const isShared =
    metrics.host === listen.host || [metrics, listen].some(({ host }) => /^(0\.0\.0\.0|::)$/.test(host));
  return isShared
    ? [{ topic: 'ports', fault: 'METRICS_PORT is the same as PORT.', cure: 'Give it its own.' }]
    : [];
}

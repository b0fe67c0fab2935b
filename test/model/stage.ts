import { randomBytes } from 'node:crypto';
import type { Core } from '../../src/authorizations/core.ts';
import { bookLate } from '../../src/books/late-bookings.ts';
import type { Db } from '../../src/db/database.ts';
import { actAsHost } from '../../src/operations/act.ts';
import type { Clock } from '../../src/values/clock.ts';
import { createKeyring, KEY_BYTES } from '../../src/values/keyring.ts';
import { createLog } from '../../src/values/log.ts';
import { openModelDatabase } from './database.ts';
import { createJobs } from './jobs.ts';
import { enrol, NAMES, type User } from './people.ts';
import { ACCOUNT_ID, policyOf } from './policy.ts';
import { START } from './time.ts';

export const ORIGIN = 'https://countersign.example';

const settings = {
  origin: ORIGIN,
  relyingParty: { id: new URL(ORIGIN).hostname, origin: ORIGIN },
  policy: policyOf('rail', 'usual'),
  digestKey: 'a digest key',
  keyring: createKeyring([randomBytes(KEY_BYTES)]),
  providerDeadlineSeconds: 10,
  bookLate,
  changes: { subscribe: () => () => {}, drain() {}, renew: async () => {}, draining: false, subscribers: 0 },
};

const silent = createLog('silent');

/** With no gate and no provider. `error` hears of what the server logs as one. */
export function coreOn(db: Db, clock: Clock, error: (entry: { err?: unknown }) => void = () => {}): Core {
  return {
    ...settings,
    log: Object.assign(Object.create(silent), { error }),
    db,
    requestPool: db,
    workUnderWay: new Set(),
    clock,
    jobs: createJobs(clock),
    providers: [],
  };
}

/** What every schedule starts from: a database in which four people have a passkey, and two of them are payers. */
export async function openStage(serverUrl: string) {
  const { keepAsStart, ...database } = await openModelDatabase(serverUrl);
  const core = coreOn(database.db, () => START);
  const people: User[] = [];
  for (const name of NAMES) {
    const user = await enrol(core, name);
    const action = { type: 'add_payer', principal_id: user.principal.id, account_id: ACCOUNT_ID } as const;
    if (name === 'ann' || name === 'bob') await actAsHost(core, 'model', { action, note: 'From the start' });
    people.push(user);
  }
  await keepAsStart();
  return { ...database, people };
}

export type Stage = Awaited<ReturnType<typeof openStage>>;

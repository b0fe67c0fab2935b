import type { ProviderRedirect } from '../../src/consent/attempts.ts';
import type { Core } from '../../src/authorizations/core.ts';
import type { Caller } from '../../src/identity/principal.ts';
import { Refusal } from '../../src/values/refusal.ts';
import { createBank } from './bank.ts';
import { gatedDb } from './database.ts';
import { createFileBank } from './file-bank.ts';
import type { Wish } from './invoices.ts';
import type { Name, User } from './people.ts';
import { policyOf, type AccountProvider, type Edition } from './policy.ts';
import { gatedProviders, type Weather } from './provider.ts';
import { isOfTheSchedule, type Gate } from './scheduler.ts';
import { coreOn, type Stage } from './stage.ts';
import type { Time } from './time.ts';

export interface Link {
  id: string;
  user: User;
  caller: Caller;
  /** Absent for a card link and a run. */
  wish?: Wish;
}

export interface Run extends Link {
  lines: Link[];
}

/** One schedule's bank and people, and what those people hold. They outlive any crash. */
export function createWorld(
  { db, people }: Stage,
  provider: AccountProvider,
  time: Time,
  note: (what: string) => void,
) {
  const bank = createBank(time, note);
  const users = new Map(people.map((user) => [user.name, { ...user, passkeys: [...user.passkeys] }]));
  /** Newest first. */
  const editions: { edition: Edition; since: Date }[] = [{ edition: 'usual', since: time.clock() }];
  /** The release job logs what goes wrong with one payment, and goes on to the next. */
  const loggedErrors: unknown[] = [];
  function error({ err }: { err?: unknown }) {
    if (err && !(isOfTheSchedule(err) || err instanceof Refusal)) loggedErrors.push(err);
  }
  const base = coreOn(db, time.clock, error);

  return {
    db,
    /** For steps that no schedule interrupts. */
    base,
    editions,
    loggedErrors,
    bank,
    fileBank: createFileBank(time.clock),
    /** The payment files that somebody has downloaded, newest first. */
    copies: [] as string[],
    note,
    users,
    clock: time.clock,
    /** Newest first, as are the next three. */
    runs: [] as Run[],
    links: [] as Link[],
    redirects: [] as (ProviderRedirect & { link: Link; signer: User })[],
    cards: [] as { id: string; user: User }[],
    /** What each record was asked for, by its id. */
    wishes: new Map<string, Wish>(),
    /** Who believes that they sign for whom. A crash can leave that wrong, so the judge never reads it. */
    signers: new Map<Name, User>(),
    user: (name: Name): User => users.get(name)!,
    /** Each operation has a core of its own, as if it ran on its own replica. */
    coreBehind: (gate: Gate, weather: Weather = {}): Core => ({
      ...base,
      db: gatedDb(db, gate),
      requestPool: gatedDb(db, gate),
      policy: policyOf(provider, editions[0]!.edition),
      workUnderWay: new Set(),
      providers: gatedProviders(bank, time.clock, gate, weather),
    }),
  };
}

export type World = ReturnType<typeof createWorld>;

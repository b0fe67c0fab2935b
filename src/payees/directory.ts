// The payee directory: the entries in the database, and those in the policy file, which win where both have an id.
import { sql } from 'drizzle-orm';
import { selectForEach } from '../db/bulk.ts';
import type { Db } from '../db/database.ts';
import { addTo } from '../values/groups.ts';
import { nameKey } from './name-key.ts';
import { accountKey, isSameAccount, type Payee } from './payee.ts';
import { payees } from './tables.ts';

/** The policy file's payees, by lower-case id. */
export type FixedPayees = ReadonlyMap<string, Payee>;

export interface DirectoryEntry {
  id: string;
  payee: Payee;
}

/** What the directory knows of the payee that a payment names. */
export interface Listing {
  /** An entry with this account, and if there is one, with this name too. The account is where the money goes. */
  entry: DirectoryEntry | undefined;
  /** An entry with this name, whatever its account. */
  namesake: DirectoryEntry | undefined;
  /** The keys of this account and of all others that an entry has had before or after it. They are one payee's. */
  accounts: string[];
  /** When an entry's account was last changed to this one, and from this one. */
  movedHereAt: Date | null;
  movedAwayAt: Date | null;
}

type Row = [
  near: DirectoryEntry[],
  accounts: string[],
  movedHereAt: string | null,
  movedAwayAt: string | null,
];

const someEntries = (condition: string): string =>
  `(select id, payee from payees where ${condition} limit 5)`;
const LISTING = sql<Row>`json_build_array(
  (select coalesce(json_agg(near), '[]') from (${sql.raw(
    ['account = input.account and name_key = input.name', 'account = input.account', 'name_key = input.name']
      .map(someEntries)
      .join(' union all '),
  )}) as near),
  array(
    select unnest(array[from_account, to_account]) from payee_versions where from_account is not null and payee_id = any(array(
      select payee_id from payee_versions where from_account = input.account or to_account = input.account))),
  (select max(at) from payee_versions where to_account = input.account),
  (select max(at) from payee_versions where from_account = input.account))`;

/** One round trip, however many payees. Gives the function that tells of each of them. */
export async function lookUpPayees(
  db: Db,
  fixed: FixedPayees,
  wanted: readonly Payee[],
): Promise<(payee: Payee) => Listing> {
  const inputs = wanted.map((payee) => ({ account: accountKey(payee), name: nameKey(payee.name) }));
  const rows = await selectForEach(db, { account: 'text', name: 'text' }, inputs, LISTING);
  const listings = new Map(
    wanted.map((payee, place) => [payee, listingOf(fixed, payee, rows[place] ?? notLookedUp())]),
  );
  return (payee) => listings.get(payee) ?? notLookedUp();
}

export async function lookUpPayee(db: Db, fixed: FixedPayees, payee: Payee): Promise<Listing> {
  return (await lookUpPayees(db, fixed, [payee]))(payee);
}

/** Those of these ids that the directory has. */
export async function findPayees(db: Db, fixed: FixedPayees, ids: string[]): Promise<Map<string, Payee>> {
  const unfixed = ids.filter((id) => !fixed.has(id));
  const stored =
    unfixed.length > 0
      ? await db
          .select()
          .from(payees)
          .where(sql`id = any(${sql.param(unfixed)}::text[])`)
      : [];
  const found = new Map(stored.map(({ id, payee }) => [id, payee]));
  for (const id of ids) {
    const payee = fixed.get(id);
    if (payee) found.set(id, payee);
  }
  return found;
}

/** Whether the payee has left this account. Another entry that still has it under this name is another payee. */
export function hasMovedAway({ entry, movedAwayAt }: Listing, payee: Payee, since = new Date(0)): boolean {
  if (!movedAwayAt || movedAwayAt < since) return false;
  return !entry || nameKey(entry.payee.name) !== nameKey(payee.name);
}

/** `row` is what the database has. */
export function listingOf(fixed: FixedPayees, payee: Payee, row: Row): Listing {
  const [stored, accounts, movedHereAt, movedAwayAt] = row;
  const [account, name] = [accountKey(payee), nameKey(payee.name)];
  const byKey = indexOf(fixed);
  const near = [
    ...(byKey.get(account) ?? []),
    ...(byKey.get(name) ?? []),
    ...stored.filter(({ id }) => !fixed.has(id)),
  ];
  const namesakes = near.filter((one) => nameKey(one.payee.name) === name);
  const entry = [...namesakes, ...near].find((one) => isSameAccount(one.payee, payee));
  return {
    entry,
    namesake: entry && namesakes.includes(entry) ? entry : namesakes[0],
    accounts: [...new Set([account, ...accounts])],
    movedHereAt: movedHereAt ? new Date(movedHereAt) : null,
    movedAwayAt: movedAwayAt ? new Date(movedAwayAt) : null,
  };
}

const indexes = new WeakMap<FixedPayees, Map<string, DirectoryEntry[]>>();

/** By the key of the account, and by that of the name. */
function indexOf(fixed: FixedPayees): Map<string, DirectoryEntry[]> {
  const known = indexes.get(fixed);
  if (known) return known;
  const byKey = new Map<string, DirectoryEntry[]>();
  for (const [id, payee] of fixed)
    for (const key of [accountKey(payee), nameKey(payee.name)]) addTo(byKey, key, { id, payee });
  indexes.set(fixed, byKey);
  return byKey;
}

function notLookedUp(): never {
  throw new Error('That payee was not looked up');
}

// A change to the directory, as operators sign it. One payee or a whole file is a list of these.
import { counted } from '../values/counted.ts';
import { canonicalDigestIn } from '../values/digest.ts';
import { groupBy } from '../values/groups.ts';
import { isSameAccount, type Payee } from './payee.ts';

/** Where an id stands. Plain JSON, because it is signed. */
export interface EntryState {
  id: string;
  /** Its newest version, or 0 if the id was never used. */
  version: number;
  isListed: boolean;
  /** For a removed entry, what it was last. */
  before: Payee | null;
}

export interface PayeeChange extends EntryState {
  /** Null removes the entry. */
  after: Payee | null;
}

export type Move = PayeeChange & { before: Payee; after: Payee };

/** Also when a removed id comes back with another account, or removing would be a way around the warnings. */
export function isMove(change: PayeeChange): change is Move {
  return change.before !== null && change.after !== null && !isSameAccount(change.before, change.after);
}

export function kindOf(change: PayeeChange): 'moved' | 'added' | 'edited' | 'removed' {
  if (!change.after) return 'removed';
  if (isMove(change)) return 'moved';
  return change.isListed ? 'edited' : 'added';
}

export function digestOf(changes: PayeeChange[]): string {
  return canonicalDigestIn('hex', changes);
}

const VERBS = {
  moved: 'change the account of',
  added: 'add',
  edited: 'change the details of',
  removed: 'remove',
} as const;

/** Signed beside the digest, so that the log can be read without the draft. */
export function summaryOf(changes: PayeeChange[]): string {
  const byKind = groupBy(changes, kindOf);
  const only = changes.length === 1 ? (changes[0]?.after ?? changes[0]?.before) : undefined;
  const words = Object.entries(VERBS)
    .flatMap(([kind, verb]) => {
      const count = byKind.get(kind as keyof typeof VERBS)?.length;
      return count ? `${verb} ${only ? `the payee “${only.name}”` : counted(count, 'payee')}` : [];
    })
    .join(', ');
  return words.charAt(0).toUpperCase() + words.slice(1);
}

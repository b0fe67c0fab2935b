// From typed rows to the changes that they ask for. Nothing here writes.
import { setImmediate as letOthersRun } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { Db } from '../db/database.ts';
import { groupBy } from '../values/groups.ts';
import { asRefusal, Refusal } from '../values/refusal.ts';
import type { EntryState, PayeeChange } from './changes.ts';
import { lookUpPayees, type DirectoryEntry, type FixedPayees, type Listing } from './directory.ts';
import { parsePayeeId } from './ids.ts';
import { nameKey } from './name-key.ts';
import { exactAccount, isSameAccount, type BankPayee, type Payee } from './payee.ts';
import { ADDRESS_FIELDS, cellsOf, FIELDS, inFieldNames, payeeIn, type Cells, type Field } from './rows.ts';
import { additionsOf, removedEntries, statesOf } from './versions.ts';

export interface Row {
  line: number;
  /** A field that is absent, unlike an empty one, keeps what the entry has. */
  cells: Cells;
  /** The fields that a spreadsheet may have taken for numbers. */
  bareNumbers?: Field[];
}

export interface Problem {
  line: number;
  text: string;
}

export interface Comparison {
  changes: PayeeChange[];
  problems: Problem[];
}

interface Parsed extends Row {
  id: string | undefined;
  payee: BankPayee;
}

const ROWS_AT_A_TIME = 500;

export async function compareRows(db: Db, fixed: FixedPayees, rows: Row[]): Promise<Comparison> {
  const problems: Problem[] = [];
  async function each<Item extends Row>(items: Item[], step: (item: Item) => void): Promise<void> {
    for (const [place, item] of items.entries()) {
      if (place % ROWS_AT_A_TIME === 0) await letOthersRun();
      try {
        step(item);
      } catch (error) {
        const { message, remedy } = asRefusal(error);
        problems.push({ line: item.line, text: `${inFieldNames(message)} ${inFieldNames(remedy)}` });
      }
    }
  }

  const parsed: Parsed[] = [];
  await each(rows, (row) => {
    const id = row.cells.id ? parsePayeeId(row.cells.id) : undefined;
    parsed.push({ ...row, id, payee: payeeIn(row.cells) });
  });
  const stateOfGiven = await statesOf(db, idsIn(parsed));
  const isKnown = ({ id }: Parsed): boolean =>
    id !== undefined && (fixed.has(id) || stateOfGiven(id).isListed);
  const unknown = parsed.filter((row) => !isKnown(row));
  const listingOf = await lookUpPayees(
    db,
    fixed,
    unknown.map(({ payee }) => payee),
  );
  const removed = groupBy(await removedEntries(db, fixed), ({ payee }) => nameKey(payee.name));

  const identified: Parsed[] = [];
  const firstLines = new Map<string, number>();
  await each(parsed, (row) => {
    const id = isKnown(row) ? row.id : (idAmong(listingOf(row.payee), row) ?? formerId(removed, row));
    const key = id === undefined ? `name ${nameKey(row.payee.name)}` : `id ${id}`;
    const first = firstLines.get(key);
    if (first)
      throw problem(`Line ${first} is for the same payee.`, 'Keep one, or give each an id of its own.');
    firstLines.set(key, row.line);
    if (!isKnown(row)) {
      // Listed twice, a payee would keep its old account under one id when the other changes.
      const details = `payee ${nameKey(row.payee.name)} ${exactAccount(row.payee)}`;
      const same = firstLines.get(details);
      if (same) throw problem(`Line ${same} has the same name and account.`, 'Keep one.');
      firstLines.set(details, row.line);
    }
    identified.push({ ...row, id });
  });

  const ids = idsIn(identified);
  const stateOf = unknown.every(({ id }) => id) ? stateOfGiven : await statesOf(db, ids);
  const [changes, withoutId]: [PayeeChange[], Payee[]] = [[], []];
  await each(identified, (row) => {
    if (row.id === undefined) withoutId.push(row.payee);
    else changes.push(...changeOf(row, stateOf(row.id), fixed.get(row.id)));
  });
  return { changes: changes.concat(await additionsOf(db, fixed, withoutId, ids)), problems };
}

function idsIn(rows: Parsed[]): string[] {
  return rows.flatMap(({ id }) => id ?? []);
}

/** For a row whose id, if it has one, is not listed. A name alone never chooses the entry whose account changes. */
function idAmong({ entry, namesake }: Listing, { id }: Parsed): string | undefined {
  if (!namesake) return id;
  if (entry === namesake) {
    if (id === undefined) return entry.id;
    throw problem(`This name and account are already listed as “${entry.id}”.`, 'Use that id.');
  }
  if (id !== undefined) return id;
  throw problem(
    `This name is listed as “${namesake.id}”, with another account.`,
    'To change that account, use that id. To list a second account, give it a new id.',
  );
}

/** Under a new id, a payee that was removed would come back with another account and no change of account. */
function formerId(removed: Map<string, DirectoryEntry[]>, { payee }: Parsed): string | undefined {
  const namesakes = removed.get(nameKey(payee.name)) ?? [];
  const [same, other] = [namesakes.find((one) => isSameAccount(one.payee, payee)), namesakes[0]];
  if (same || !other) return same?.id;
  throw problem(
    `This name was listed as “${other.id}”, with another account.`,
    'To change that account, use that id. If it is another payee, give it a new id.',
  );
}

function changeOf(row: Parsed, state: EntryState, fromFile: Payee | undefined): PayeeChange[] {
  const current = fromFile ?? (state.isListed ? state.before : null);
  if (!current) return [{ ...state, after: row.payee }];
  const after = withAbsentFields(row, current);
  if (isDeepStrictEqual(after, current)) return [];
  if (fromFile) throw problem(`“${state.id}” is in the policy file, with other details.`, 'Change it there.');

  const [was, now] = [cellsOf(state.id, current), cellsOf(state.id, after)];
  const shortened = row.bareNumbers?.find(
    (field) => was[field] !== now[field] && was[field]?.replace(/^0+/, '') === now[field],
  );
  if (shortened)
    throw problem(
      `${shortened} has lost its leading zeros, as happens in a spreadsheet.`,
      'Type it again with an apostrophe in front.',
    );
  const garbled = FIELDS.find((field) => hasLostLetters(was[field], now[field]));
  if (garbled)
    throw problem(
      `${garbled} has lost letters, as happens when a spreadsheet saves in a local encoding.`,
      'Start again from an export, and save it as “CSV UTF-8”.',
    );
  return [{ ...state, after }];
}

/** A spreadsheet writes a question mark for each letter that its code page lacks. */
function hasLostLetters(was = '', now = ''): boolean {
  return /[^ -~]/.test(was) && now.split(/[?\ufffd]/).length > was.split(/[?\ufffd]/).length;
}

function withAbsentFields({ cells, payee }: Parsed, current: Payee): BankPayee {
  const { bic, address } = current;
  const type = 'account' in current && !('account_type' in cells) && current.account.type;
  // A BIC and a type belong to their account.
  const isSame = isSameAccount(payee, current);
  return {
    ...payee,
    ...(isSame && type && 'account' in payee && { account: { ...payee.account, type } }),
    ...(isSame && bic && !('bic' in cells) && { bic }),
    ...(address && !ADDRESS_FIELDS.some((field) => field in cells) && { address }),
  };
}

function problem(message: string, remedy: string): Refusal {
  return new Refusal('invalid_payee', message, remedy);
}

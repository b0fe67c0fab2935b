// Makes inputs that edit a document. A changed byte seldom leaves XML or JSON readable, and a changed member does.
import * as fc from 'fast-check';
import { piecesWith, PLACE } from './mutations.ts';

type Tree = Record<string, unknown>;

interface Slot {
  parent: Tree;
  name: string;
}

const KINDS = ['set', 'extend', 'odd', 'remove', 'repeat', 'copy', 'add', 'rename'] as const;
const ODD_VALUES: unknown[] = [null, true, false, 0, -1, 1.5, 2 ** 53, '', [], {}, { toString: 0 }];

/** `other` chooses a second member, or else an odd value or a count. */
type Edit = [kind: (typeof KINDS)[number], place: number, other: number, text: string];

/** The input is JSON: which document, and its edits. */
export function editsWith(words: string[]): fc.Arbitrary<Buffer> {
  const edit = fc.tuple(fc.constantFrom(...KINDS), PLACE, PLACE, piecesWith(words));
  const edits = fc.oneof(...[1, 2, 6].map((maxLength) => fc.array(edit, { minLength: 1, maxLength })));
  return fc.tuple(PLACE, edits).map((input) => Buffer.from(JSON.stringify(input)));
}

export function edited<Document>(
  documents: Document[],
  input: Buffer,
): [original: Document, edited: Document] {
  const [choice, edits]: [number, Edit[]] = JSON.parse(input.toString());
  const original = pick(documents, choice);
  const document = structuredClone(original);
  for (const edit of edits) apply(slotsIn(document), edit);
  return [original, document];
}

function apply(slots: Slot[], [kind, place, other, text]: Edit): void {
  if (slots.length === 0) return;
  const [{ parent, name }, source] = [pick(slots, place), pick(slots, other)];
  const [own, copy] = [parent[name], structuredClone(source.parent[source.name])];
  const remove = () => (Array.isArray(parent) ? parent.splice(Number(name), 1) : delete parent[name]);
  const edits = {
    set: () => put(parent, name, text),
    extend: () =>
      put(parent, name, typeof own === 'string' ? own + text : typeof own === 'number' ? own + 1 : !own),
    odd: () => put(parent, name, structuredClone(pick(ODD_VALUES, other))),
    remove,
    repeat: () =>
      put(parent, name, Array.from({ length: 2 + (other % 10) }, () => structuredClone(own)).flat()),
    copy: () => put(parent, name, copy),
    add: () => put(parent, source.name, copy),
    rename: () => remove() && put(parent, text, own),
  };
  edits[kind]();
}

/** As `JSON.parse` would, even for `__proto__`. */
function put(parent: Tree, name: string, value: unknown): void {
  if (Array.isArray(parent) && !Object.keys(parent).includes(name)) parent.push(value);
  else Object.defineProperty(parent, name, { value, enumerable: true, writable: true, configurable: true });
}

function slotsIn(value: unknown, slots: Slot[] = []): Slot[] {
  if (typeof value !== 'object' || value === null) return slots;
  for (const [name, member] of Object.entries(value)) {
    slots.push({ parent: value as Tree, name });
    slotsIn(member, slots);
  }
  return slots;
}

export function pick<Item>(items: readonly Item[], by: number): Item {
  return items[by % items.length] as Item;
}

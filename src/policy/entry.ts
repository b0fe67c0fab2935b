/** One key of the file. */
export interface Entry {
  key: string;
  value: Value;
  report: (problem: string) => void;
}

/** The text as typed, or the keys below it. Null for a list, which no key takes. */
export type Value = string | Mapping | null;

/**
 * By key, and a repeated key by its position, so that a path finds the line of each.
 * An object would also move numeric keys to the front.
 */
export type Mapping = Map<string | number, Entry>;

export function entriesOf(value: unknown): Mapping {
  return value instanceof Map ? value : new Map();
}

export function valueAt(value: unknown, key: string): Value | undefined {
  return entriesOf(value).get(key)?.value;
}

/** Tools that write YAML spell an empty section in each of these ways. */
export function isEmpty(value: unknown): boolean {
  return typeof value === 'string' ? /^(?:|~|null)$/i.test(value) : value instanceof Map && value.size === 0;
}

/** A key that is missing has no line, so the mapping that lacks it is named instead. */
export function reportAt(entry: Entry, [step, ...rest]: PropertyKey[], problem: string): void {
  if (step === undefined || typeof step === 'symbol') return entry.report(problem);
  const member = entriesOf(entry.value).get(step);
  if (member) reportAt(member, rest, problem);
  else entry.report(`${step} ${problem}`);
}

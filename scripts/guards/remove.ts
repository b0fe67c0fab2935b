import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Removal } from './guards.ts';

/** Matches the same tokens under other line breaks, quotes and trailing commas. */
function patternFor(text: string): RegExp {
  const tokens = (text.match(/\w+|\S/g) ?? []).map((token) => {
    if (/^\w/.test(token)) return `\\b${token}\\b`;
    if (/['"]/.test(token)) return `['"]`;
    return `${/[)\]}]/.test(token) ? '(?:,\\s*)?' : ''}\\${token}`;
  });
  return new RegExp(tokens.join('\\s*'), 'g');
}

export function replaceOnce(source: string, text: string, replacement: string): string {
  const pattern = patternFor(text);
  const found = source.match(pattern)?.length ?? 0;
  if (found !== 1) throw new Error(`\`${text}\` is there ${found} times, not once`);
  return source.replace(pattern, () => replacement);
}

/** The files under `root` that removing the guard changes, with their new text. Writes nothing. */
export function without({ name, edits }: Removal, root: string): Map<string, string> {
  const changed = new Map<string, string>();
  for (const [file, text, replacement] of edits) {
    try {
      const source = changed.get(file) ?? readFileSync(join(root, file), 'utf8');
      changed.set(file, replaceOnce(source, text, replacement));
    } catch (error) {
      const cause = (error as Error).message;
      throw new Error(
        `The guard "${name}" has moved. In ${file}, ${cause}. Update its text where it is listed.`,
      );
    }
  }
  return changed;
}

import { parseDisplayText } from '../values/display-text.ts';
import { orRefusal, Refusal } from '../values/refusal.ts';

const MAX_ID_LENGTH = 70;
/** Leaves room for a number that tells two apart. */
const MAX_STEM_LENGTH = 60;

export function parsePayeeId(typed: string): string {
  // Lower case first, since it can lengthen a text ("İ") or let two characters compose.
  return parseDisplayText('id', typed.toLowerCase(), MAX_ID_LENGTH);
}

/** "Müller & Söhne" gives "muller-sohne". */
export function idFromName(name: string): string {
  const plain = name.normalize('NFKD').replaceAll(/[\u0300-\u036f]/g, '');
  const words = plain.match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
  const stem = Array.from(words.join('-')).slice(0, MAX_STEM_LENGTH).join('');
  const id = orRefusal(() => parsePayeeId(stem));
  return id instanceof Refusal ? 'payee' : id;
}

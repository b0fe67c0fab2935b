import { foldDigitsAndWidth } from '../values/digits.ts';
import { remembered } from '../values/remembered.ts';

/** Letters that Unicode does not decompose, and Persian letters that are often typed as Arabic ones. */
const PLAIN_LETTERS: Record<string, string> = {
  æ: 'ae',
  œ: 'oe',
  ø: 'o',
  ł: 'l',
  đ: 'd',
  ð: 'd',
  ħ: 'h',
  þ: 'th',
  ß: 'ss',
  ı: 'i',
  ς: 'σ',
  '\u06cc': '\u064a',
  '\u0649': '\u064a',
  '\u06a9': '\u0643',
};

/**
 * Equal for names that a person would take for the same. It merges generously ("Müller", "Mueller",
 * "Muller"), so it may raise a warning but must never choose an account.
 */
export const nameKey = remembered((name: string): string => {
  const folded = name.normalize('NFKD').toLowerCase();
  const key = folded
    .replace(/\s(?:and|und|et)\s/g, '')
    .replace(/[^\p{L}\p{M}\p{N}]|[\p{Default_Ignorable_Code_Point}\u02b9-\u02bf\u0640]/gu, '')
    // Accents and optional vowel points go. Indic vowel signs and kana voicing marks are spelling, and stay.
    .replace(/[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0670]/g, '')
    .replace(/\p{L}/gu, (letter) => PLAIN_LETTERS[letter] ?? letter)
    .replace(/a[ae]+|[ou]e+/g, (digraph) => digraph.charAt(0));
  return foldDigitsAndWidth(key) || folded;
});

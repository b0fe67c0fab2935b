import { foldDigitsAndWidth } from '../values/digits.ts';
import { countrySpecs } from '../values/iban.ts';

/** An account number or a reference without the spaces and marks that it is printed with, in upper case. */
export function compactCode(text: string): string {
  return (
    foldDigitsAndWidth(text)
      // Not the bidi overrides, under which the digits were seen in another order.
      .replace(/(?![\u202d\u202e])[\s\p{Cf}\p{Pd}\u2212./]/gu, '')
      // ASCII only: upper-casing "ß" or "ı" would make valid letters out of invalid ones.
      .replace(/[a-z]/g, (letter) => letter.toUpperCase())
  );
}

/** The ISO 3166 code that was meant, if the text is one. */
export function countryCode(text: string): string | undefined {
  const code = compactCode(text).replace(/^UK$/, 'GB');
  return Object.hasOwn(countrySpecs, code) ? code : undefined;
}

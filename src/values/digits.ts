/**
 * Turns digits of every script, and full-width forms, into ASCII, and drops direction marks.
 * NFKC is no substitute: it leaves Arabic-Indic digits alone, and reads "10²" as 102.
 */
export function foldDigitsAndWidth(text: string): string {
  return text
    .replace(/[\u061c\u200e\u200f]/g, '')
    .replace(/[\uff01-\uff5e]/g, (wide) => wide.normalize('NFKC'))
    .replace(/(?!\d)\p{Nd}/gu, asciiDigit);
}

/** Unicode encodes decimal digits only in whole runs from 0 to 9, so the position gives the value. */
function asciiDigit(digit: string): string {
  const codePoint = digit.codePointAt(0) ?? 0;
  let zero = codePoint;
  while (/\p{Nd}/u.test(String.fromCodePoint(zero - 1))) zero -= 1;
  return String((codePoint - zero) % 10);
}

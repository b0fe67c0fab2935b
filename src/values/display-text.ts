import { refuseCardNumber } from './card-number.ts';
import { Refusal } from './refusal.ts';

/** Room for surrogate pairs, decomposed letters and padding, before any work is spent on the text. */
const MAX_UNITS_PER_CHARACTER = 8;

const SCRIPTS_WITH_JOINERS = (
  'Arabic Syriac Nko Mongolian Devanagari Bengali Gurmukhi Gujarati Oriya Tamil Telugu Kannada Malayalam ' +
  'Sinhala Tibetan Myanmar Khmer'
).split(' ');
const JOINING = `[${SCRIPTS_WITH_JOINERS.map((script) => `\\p{Script=${script}}`).join('')}]`;

/** Invisible characters, each only where spelling needs it. Anywhere else it could carry hidden data. */
const NEEDED_INVISIBLE = new RegExp(
  [
    String.raw`(?<=${JOINING}\p{M}?)[\u200c\u200d]|[\u200c\u200d](?=${JOINING})`,
    String.raw`(?<=\p{Extended_Pictographic}[\ufe0f\p{Emoji_Modifier}]?)\u200d(?=\p{Extended_Pictographic})`,
    String.raw`(?<=\p{Extended_Pictographic})[\ufe0e\ufe0f]|(?<=[\d#*])\ufe0f(?=\u20e3)`,
    // Japanese family names choose the form of a kanji with a variation selector.
    String.raw`(?<=\p{Ideographic})[\ufe00-\ufe02\u{e0100}-\u{e011f}]`,
    String.raw`(?<=(?=\p{L})\p{Script=Mongolian})[\u180b-\u180f]`,
  ].join('|'),
  'gu',
);

const FORBIDDEN: [pattern: RegExp, cause: string][] = [
  [/\p{Cs}/u, 'is not well-formed Unicode'],
  [/\p{Cc}/u, 'holds a control character'],
  [/\p{Bidi_Control}/u, 'holds a bidi control, which changes the direction of text'],
  // U+2800, U+FFFC and U+1D159 are classed as symbols but draw nothing.
  [/[\p{Cf}\p{Default_Ignorable_Code_Point}\u2800\ufffc\u{1d159}]/u, 'holds an invisible character'],
  [/[\p{Co}\p{Noncharacter_Code_Point}]/u, 'holds a character with no standard appearance'],
  // A leading mark lands on the page's own text, and a pile draws over the lines around it.
  [/^\p{M}/u, 'starts with a combining mark'],
  [/[\p{Mn}\p{Me}]{5}|\p{M}{9}/u, 'piles up combining marks'],
];

/**
 * One line of text that a person will read and sign, in which nothing can hide. Markup and formula
 * characters stay: escaping belongs to each output, and must not alter the terms.
 */
export function parseDisplayText(field: string, text: string, maxLength: number): string {
  if (text.length > maxLength * MAX_UNITS_PER_CHARACTER) throw tooLong(field, maxLength);

  const line = tidy(text);
  if (line === '') throw new Refusal('invalid_text', `${field} is empty.`, 'Send some visible text.');

  const visible = line.replace(NEEDED_INVISIBLE, '');
  for (const [pattern, cause] of FORBIDDEN) {
    if (pattern.test(visible)) {
      throw new Refusal('invalid_text', `${field} ${cause}.`, 'Send one line of plain, visible text.');
    }
  }
  if (Array.from(line).length > maxLength) throw tooLong(field, maxLength);
  refuseCardNumber(field, line);
  return line;
}

function tidy(text: string): string {
  return (
    text
      // Direction marks come along when right-to-left text is copied, and carry no content.
      .replace(/[\u061c\u200e\u200f]/g, '')
      // A PDF hyphenates with soft hyphens, and often writes the hyphen of "2027-001" as one too.
      .replace(/(?<=\p{Nd})\u00ad(?:\r?\n)?(?=\p{Nd})/gu, '-')
      .replace(/\u00ad(?:\r?\n)?/g, '')
      // A space in "2027-001" would make it two numbers to the check for duplicates.
      .replace(/(?<=[\p{L}\p{Nd}]-) *\r?\n */gu, '')
      .replace(/[\t\n\r\u0085\u2028\u2029]/g, ' ')
      .replace(/(\u200c|\u200d)\1+/g, '$1')
      .trim()
      // One ideographic space is how a Japanese name is written.
      .replace(/\p{Zs}+/gu, (spaces) => (spaces === '\u3000' ? spaces : ' '))
      .normalize('NFC')
  );
}

function tooLong(field: string, maxLength: number): Refusal {
  return new Refusal('invalid_text', `${field} is longer than ${maxLength} characters.`, 'Shorten it.');
}

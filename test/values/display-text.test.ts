import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseDisplayText } from '../../src/values/display-text.ts';
import { refusalOf } from './refusal-of.ts';

const parse = (text: string): string => parseDisplayText('reference', text, 30);

test.each([
  'Müller & Söhne',
  'شركة النور',
  'علی\u200cرضا',
  'PDF\u200cها',
  'ශ්\u200dරී ලංකා',
  'അവന്\u200d',
  'မြှော်',
  '山田\u3000太郎',
  '葛\u{e0100}城',
  'Thanks ❤\ufe0f 👩🏽\u200d💻 1\ufe0f\u20e3',
  '<b>x</b>',
  '=SUM(A1)',
  '+1 -2 @x',
  '𠮷'.repeat(30),
])('keeps %j', (text) => {
  expect(parse(text)).toBe(text);
});

test.each([
  ['\t=1+1\r\n', '=1+1'],
  ['a  \u00a0b\u202fc', 'a b c'],
  ['Mu\u0308ller', 'Müller'],
  ['a\tb \r\n c\u2028d\u0085e', 'a b c d e'],
  ['Büro\u00adbedarf Mül\u00ad\nler', 'Bürobedarf Müller'],
  ['2027\u00ad001', '2027-001'],
  ['Invoice 2027-\r\n001 -\nthanks', 'Invoice 2027-001 - thanks'],
  ['\u200f a \u200e b', 'a b'],
  ['علی\u200c\u200cرضا', 'علی\u200cرضا'],
])('tidies %j', (text, tidy) => {
  expect(parse(text)).toBe(tidy);
});

test.each([
  ['a\u0000', 'control character'],
  ['a\u001bb', 'control character'],
  ['a\u202eb', 'bidi'],
  ['\u2066a\u2069', 'bidi'],
  ['a\ud800', 'well-formed'],
  ['a\u{e0041}', 'invisible'],
  ['a\u200bb', 'invisible'],
  ['Pay\u200dPal', 'invisible'],
  ['ع\u200c\u200d\u200c\u200dر', 'invisible'],
  ['a\ufe0f', 'invisible'],
  ['❤\ufe0f\ufe0e', 'invisible'],
  ['\u3164', 'invisible'],
  ['\u2800', 'invisible'],
  ['a\ue000', 'no standard appearance'],
  ['a\uffff', 'no standard appearance'],
  ['\u0301a', 'starts with a combining mark'],
  [`x${'\u0301'.repeat(5)}`, 'piles up'],
  [`क${'\u0951\u093e'.repeat(5)}`, 'piles up'],
  [' \u200e ', 'empty'],
  ['a'.repeat(31), 'longer than 30'],
  [`a${' '.repeat(240)}`, 'longer than 30'],
])('refuses %j: %s', (text, cause) => {
  const { code, message } = refusalOf(() => parse(text));
  expect(code).toBe('invalid_text');
  expect(message).toMatch(new RegExp(`^reference .*${cause}`));
});

test('refuses a card number', () => {
  expect(refusalOf(() => parse('card 4111 1111 1111 1111')).code).toBe('card_number_refused');
});

test('leaves its own output unchanged', async () => {
  const unit = fc.constantFrom('e', 'e\u200e\u0301', 'ع\u200c', 'ع', ' ', '\u3000', '\u00a0', '\u200f');
  await fc.assert(
    fc.property(fc.string({ unit }), (text) => {
      const once = parse(`a${text}`);
      expect(parse(once)).toBe(once);
    }),
    { seed: 15, numRuns: 300 },
  );
});

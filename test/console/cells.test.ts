import { expect, test } from 'vitest';
import { asText } from '../../src/console/export/formats.ts';

test('each place where a spreadsheet could start a formula gets an apostrophe', () => {
  expect(asText(' \t"=1,2; \r\n@3\n-')).toBe(`' \t'"=1,2;' \r'\n'@3\n'-`);
});

// A search from each line end through all the rest would never finish this.
test('a million line ends stay as they are', () => {
  const text = `a${'\n'.repeat(1_000_000)}b`;
  expect(asText(text) === text).toBe(true);
});

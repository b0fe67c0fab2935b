import { expect, test } from 'vitest';
import { parsePayeeId } from '../../src/payees/ids.ts';

test.each(['J\u030cames', 'İstanbul'])('the id %s reads the same once it is stored', (typed) => {
  const id = parsePayeeId(typed);
  expect(parsePayeeId(id)).toBe(id);
});

test('an id is too long if it would be so in lower case', () => {
  expect(() => parsePayeeId('İ'.repeat(36))).toThrow('longer than 70 characters');
});

import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { GUARDS } from '../../scripts/guards/guards.ts';
import { replaceOnce, without } from '../../scripts/guards/remove.ts';
import { SCENARIOS } from '../../src/crossing/scenarios/index.ts';
import { packagePath } from '../../src/values/package-path.ts';

test.each(GUARDS)('`npm run guards` still finds the guard $name, and what shows it', (guard) => {
  expect(without(guard, packagePath('')).size).toBeGreaterThan(0);
  const isThere =
    'test' in guard
      ? existsSync(packagePath(guard.test[0]))
      : SCENARIOS.some(({ id }) => id === guard.scenario);
  expect(isThere).toBe(true);
});

test('a guard is found however it is laid out, and only if it is there once', () => {
  expect(replaceOnce('if (check(\n  a,\n  "b",\n)) no();', `check(a, 'b')`, 'false')).toBe(
    'if (false) no();',
  );
  expect(() => replaceOnce('recheck(a)', 'check(a)', '')).toThrow('0 times');
  expect(() => replaceOnce('check(a) || check(a)', 'check(a)', '')).toThrow('2 times');
});

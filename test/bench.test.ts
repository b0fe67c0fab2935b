import { expect, test } from 'vitest';
import { COMPARED, NOT_TIMED, PAGES } from '../scripts/bench/pages/pages.ts';
import { TOOLS } from '../scripts/bench/pages/tools.ts';
import { LISTINGS } from '../src/mcp/tools/catalogue.ts';
import { startTestSandbox } from './support/sandbox.ts';

test('the benchmark times every page, or says why not', async () => {
  const sandbox = await startTestSandbox();
  await sandbox.close();
  const pages = sandbox.server.routes
    .filter(({ method, path }) => method === 'GET' && !Object.values(NOT_TIMED).some((one) => one.test(path)))
    .map(({ path }) => path);
  expect(Object.keys({ ...COMPARED, ...PAGES }).toSorted()).toEqual(pages.toSorted());
});

test('the benchmark times every tool', () => {
  expect(Object.keys(TOOLS).toSorted()).toEqual(LISTINGS.map(({ name }) => name).toSorted());
});

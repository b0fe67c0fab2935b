import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import { expect, test } from 'vitest';

const src = join(import.meta.dirname, '..', 'src');

const foundations = ['audit', 'db', 'values'];
const concepts = ['accounts', 'policy', 'payees', 'cards', 'passkeys', 'identity', 'providers', 'iso20022'];
const belowAuthorizations = [...concepts, ...foundations];
const belowSteps = ['authorizations', ...belowAuthorizations];
const belowOperations = ['requests', 'payments', 'consent', 'receipts', 'books', 'webhooks', ...belowSteps];
const belowEntryPoints = ['operations', 'search', 'periods', ...belowOperations];
const entryPoints = ['mcp', 'pages', 'console', 'jobs'];
const server = ['app', 'config', ...entryPoints, ...belowEntryPoints];

/** Each top-level part of src, and the parts that it may import. */
const mayImport: Record<string, string[]> = {
  cli: ['sandbox', 'crossing', ...server],
  sandbox: ['crossing', ...server],
  app: server,
  config: [...entryPoints, ...belowEntryPoints],
  ...Object.fromEntries(entryPoints.map((part) => [part, belowEntryPoints])),
  // The console is a section of the site, behind the same guards.
  console: ['pages', ...belowEntryPoints],
  operations: belowOperations,
  search: belowSteps,
  periods: ['books', ...belowSteps],
  books: ['payments', 'requests', ...belowSteps],
  consent: ['payments', 'requests', ...belowSteps],
  payments: ['requests', 'receipts', ...belowSteps],
  requests: belowSteps,
  receipts: belowSteps,
  webhooks: belowSteps,
  authorizations: belowAuthorizations,
  ...Object.fromEntries(concepts.map((part) => [part, belowAuthorizations])),
  index: ['receipts'],
  audit: ['db', 'values'],
  db: ['values'],
  values: [],
  // The QA kit reaches the server only from outside.
  crossing: ['values'],
  browser: [],
};

function partOf(file: string): string {
  const [top = ''] = relative(src, file).split(sep);
  return top.replace(/\.ts$/, '');
}

/** Type imports, re-exports and `import()` all count. */
function importsOf(file: string): string[] {
  const matches = readFileSync(file, 'utf8').matchAll(/\b(?:from|import)\s*\(?\s*['"](\.\.?\/[^'"]+)['"]/g);
  return [...matches].map(([, path = '']) => join(dirname(file), path));
}

const files = readdirSync(src, { recursive: true, encoding: 'utf8' })
  .filter((name) => name.endsWith('.ts'))
  .map((name) => join(src, name));

// A path that leaves src, such as package.json, belongs to no layer.
const links = files
  .flatMap((file) => importsOf(file).map((target) => ({ file, from: partOf(file), to: partOf(target) })))
  .filter(({ from, to }) => from !== to && to !== '..');

function reachableFrom(part: string): Set<string> {
  const reached = new Set([part]);
  for (const current of reached) {
    for (const { from, to } of links) if (from === current) reached.add(to);
  }
  return reached;
}

function inWords({ file, to }: { file: string; to: string }): string {
  return `${relative(src, file)} imports ${to}`;
}

test('every top-level part of src has a layer', () => {
  expect([...new Set(files.map(partOf))].filter((part) => !(part in mayImport))).toEqual([]);
});

test('imports run one way', () => {
  expect(links).not.toEqual([]);
  expect(links.filter(({ from, to }) => !mayImport[from]?.includes(to)).map(inWords)).toEqual([]);
});

test('no folders import each other in a cycle', () => {
  expect(links.filter(({ from, to }) => reachableFrom(to).has(from)).map(inWords)).toEqual([]);
});

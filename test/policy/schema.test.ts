import { expect, test } from 'vitest';
import { parsePolicy, PolicyError } from '../../src/policy/file.ts';

const EUR = 'currencies: {EUR: {per_transfer: 100, per_24_hours: 200, per_30_days: 300}}\n';
const ACME = '{name: Acme, iban: DE89370400440532013000}';
const MISTYPED = 'DE88370400440532013000';

function problemsOf(text: string): string[] {
  try {
    parsePolicy(text, 'p');
    return [];
  } catch (error) {
    if (error instanceof PolicyError) return error.problems;
    throw error;
  }
}

test('payees keep the order of the file, whatever their ids', () => {
  const ids = ['10', '__proto__', '2', 'constructor', '0'];
  const { payees } = parsePolicy(`${EUR}payees:\n${ids.map((id) => `  ${id}: ${ACME}\n`).join('')}`, 'p');
  expect([...payees.keys()]).toEqual(ids);
});

test.each<[string, string, string[]]>([
  [
    'an unknown or repeated key hides no wrong IBAN',
    `${EUR}payees:\n  a:\n    name: A\n    name: B\n    constructor: C\n    bic: [D]\n    iban: ${MISTYPED}`,
    [
      'p:5: payees.a.name: appears twice',
      'p:6: payees.a.constructor: is not a known key',
      'p:7: payees.a.bic: is not a single value',
      'p:8: payees.a.iban: has wrong check digits',
    ],
  ],
  [
    'an IBAN beside a destination hides no wrong destination',
    `${EUR}payees:\n  a:\n    name: A\n    iban: x\n    destination:\n      provider: s\n      account: a b`,
    ['p:5: payees.a.iban: is given beside destination', 'p:8: payees.a.destination.account: must be at most'],
  ],
  [
    'each copy of a repeated id is checked on its own line',
    `${EUR}payees:\n  1: {name: A}\n  1: {name: A, iban: ${MISTYPED}}`,
    ['p:3: payees.1: has neither', 'p:4: payees.1.iban: has wrong check', 'p:4: payees.1: appears twice'],
  ],
  [
    "a slip in a currency hides no client's cap above it",
    'currencies: {eur: {per_transfer: 1, per_24_hours: x, per_30_days: 0}}\n' +
      'clients: {bot: {currencies: {EUR: {per_transfer: 2, per_24_hours: 2, per_30_days: 2}}}}',
    [
      'p:1: currencies.eur.per_24_hours: holds letters',
      'p:1: currencies.eur.per_30_days: is zero',
      'p:2: clients.bot.currencies.EUR.per_transfer: is above',
    ],
  ],
  [
    "a client's unlisted currency hides no wrong cap",
    `${EUR}clients: {bot: {currencies: {USD: {per_transfer: x}}}}`,
    ['p:2: clients.bot.currencies.USD: is not among', 'p:2: clients.bot.currencies.USD.per_transfer: holds'],
  ],
])('%s', (_name, text, problems) => {
  expect(problemsOf(text)).toEqual(problems.map((problem) => expect.stringContaining(problem)));
});

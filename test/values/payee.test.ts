import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { nameKey } from '../../src/payees/name-key.ts';
import {
  accountKey,
  accountKind,
  displayAccount,
  isSameAccount,
  parsePayee,
} from '../../src/payees/payee.ts';
import type { PayeeInput } from '../../src/payees/payee.ts';
import { refusalOf } from './refusal-of.ts';

const name = 'Müller & Söhne';
const iban = 'DE89370400440532013000';
const account = { country: 'US', bank_code: '021000021', number: '0012345678' };
const CARD = '4111111111111111';
const local = (change: Partial<typeof account>) => ({ account: { ...account, ...change } });

test.each([
  'de89370400440532013000',
  ' DE89 3704 0044 0532 0130 00\n',
  'DE89-3704-0044-0532-0130-00',
  'iban: DE89\u00a03704\u20110044 0532 0130 00',
  '\u200eＤＥ８９370400440532013000',
])('reads the IBAN %j', (written) => {
  expect(parsePayee({ name, iban: written, bic: '', account: undefined })).toStrictEqual({ name, iban });
});

test('reads a local account and a BIC, and keeps leading zeros', () => {
  const written = { country: 'us', bank_code: '021-000-021', number: '0012 3456.78' };
  const payee = parsePayee({ name, iban: '', bic: 'chas us 33', account: written });
  expect(payee).toStrictEqual({ name, bic: 'CHASUS33', account });
});

test.each([
  ['Checking', 'checking'],
  [' chequing account', 'checking'],
  ['SAVING', 'savings'],
  ['Business savings', 'savings'],
])('reads the account type %j, which is shown but is no part of the account’s identity', (typed, type) => {
  const [payee, plain] = [parsePayee({ name, account: { ...account, type: typed } }), { name, account }];
  expect(payee).toStrictEqual({ name, account: { ...account, type } });
  expect(displayAccount(payee)).toBe(`0012 3456 78 (${type}, bank code 021000021, US)`);
  expect([accountKey(payee), isSameAccount(payee, plain)]).toEqual([accountKey(plain), true]);
});

test('drops an account type that is empty or means nothing, and refuses an unknown one', () => {
  const british = { country: 'GB', bank_code: '601613', number: '31926819' };
  expect(parsePayee({ name, account: { ...account, type: ' ' } })).toStrictEqual({ name, account });
  expect(parsePayee({ name, account: { ...british, type: 'savings' } })).toStrictEqual({
    name,
    account: british,
  });
  expect(() => parsePayee({ name, account: { ...account, type: 'loan' } })).toThrow(
    'payee.account.type is neither checking nor savings',
  );
});

test('accepts an account number that looks like a card', () => {
  expect(parsePayee({ name, ...local({ number: CARD }) })).toMatchObject({ account: { number: CARD } });
});

test.each<[Partial<PayeeInput>, string, string]>([
  [{}, 'invalid_payee', 'neither'],
  [{ iban, account }, 'invalid_payee', 'both'],
  [{ iban, name: 'a'.repeat(71) }, 'invalid_text', 'payee.name is longer than 70'],
  [{ iban: 'DE88370400440532013000' }, 'invalid_iban', 'wrong check digits'],
  [{ iban: 'DE00 4111 1111 1111 1111 00' }, 'invalid_iban', 'wrong check digits'],
  [{ iban: 'DE8937040044053201300' }, 'invalid_iban', 'wrong length'],
  [{ iban: 'DE8937040044053201300O' }, 'invalid_iban', 'wrong format'],
  [{ iban: 'US89370400440532013000' }, 'invalid_iban', 'country'],
  [{ iban: 'AX2112345600000785' }, 'invalid_iban', 'start with FI'],
  [{ iban: 'BE41539007547035' }, 'invalid_iban', "country's own check digit"],
  [{ iban: 'DE89****0532013000' }, 'invalid_iban', 'letters and digits'],
  [{ iban: iban.replace('DE', `DE${' '.repeat(100)}`) }, 'invalid_iban', 'longer than 100'],
  [{ iban, bic: 'COBADEF' }, 'invalid_bic', 'payee.bic'],
  [{ iban, bic: 'COBAZZFF' }, 'invalid_bic', 'payee.bic'],
  [{ iban, bic: 'COBADEß' }, 'invalid_bic', 'payee.bic'],
  [local({ country: 'DE' }), 'invalid_account', 'has an IBAN'],
  [local({ country: 'AX' }), 'invalid_account', 'has an IBAN'],
  [local({ number: iban }), 'invalid_account', 'has an IBAN'],
  [local({ country: 'USA' }), 'invalid_account', 'country'],
  [local({ bank_code: '--' }), 'invalid_account', 'bank_code'],
  [local({ number: '12:34' }), 'invalid_account', 'letters and digits only'],
  [local({ number: '1'.repeat(35) }), 'invalid_account', 'more than 34'],
  [local({ bank_code: CARD }), 'card_number_refused', 'bank_code'],
  [{ iban, name: CARD }, 'card_number_refused', 'payee.name'],
  [{ iban, bic: CARD }, 'card_number_refused', 'payee.bic'],
  [{ iban: CARD }, 'card_number_refused', 'payee.iban'],
])('refuses %j as %s', (input, expectedCode, cause) => {
  const { code, message, remedy } = refusalOf(() => parsePayee({ name, ...input }));
  expect(code).toBe(expectedCode);
  expect(message).toContain(cause);
  expect(message + remedy).not.toMatch(/\d{5}/);
});

test('identifies and shows an account whatever its name and BIC', () => {
  const describe = (input: PayeeInput): string[] =>
    [accountKind, accountKey, displayAccount].map((read) => read(parsePayee(input)));
  expect(describe({ name, iban, bic: 'COBADEFFXXX' })).toEqual([
    'iban',
    `iban:${iban}`,
    'DE89 3704 0044 0532 0130 00',
  ]);
  expect(describe({ name, account })).toEqual([
    'local',
    'local:US:21000021:12345678',
    '0012 3456 78 (bank code 021000021, US)',
  ]);
});

test.each([
  [name, 'MUELLER und SOEHNE'],
  [name, 'Muller+Sohne'],
  ['Straße', 'STRASSE'],
  ['Søren Ålund', 'Soeren Aalund'],
  ['ＡＣＭＥ　Ｌｔｄ．', 'A.C.M.E. ltd'],
  ['Işık', 'ISIK'],
  ['Lærdal Cœur', 'Laerdal Coeur'],
  ['Łódź', 'Lodz'],
  ['Đorđe', 'Dorde'],
  ['Þórður', 'Thordur'],
  ['Ħamrun', 'Hamrun'],
  ['Sääed', 'Saeaeed'],
  ['Möet', 'Moeet'],
  ['\u06a9مال \u0645\u0648\u0633\u0649', '\u0643مال \u0645\u0648\u0633\u064a'],
  ['ΟΔΟΣ', 'οδόσ'],
  ['علی\u200cرضا', 'عَلي رضا'],
  ['ｿﾆｰ', 'ソニー'],
])('takes %s and %s for one name', (one, other) => {
  expect(nameKey(one)).toBe(nameKey(other));
});

test.each([
  ['Acme 1', 'Acme 2'],
  ['कमल', 'कमला'],
  ['ハス', 'バス'],
  ['***', '???'],
])('tells %s from %s', (one, other) => {
  expect(nameKey(one)).not.toBe(nameKey(other));
});

test('gives every name a key', async () => {
  await fc.assert(
    fc.property(fc.string({ unit: 'binary', minLength: 1 }), (text) => {
      expect(nameKey(text)).not.toBe('');
    }),
    { seed: 13616, numRuns: 300 },
  );
});

test('a local account padded with zeros is the same payee for repeats and limits', () => {
  const keyOf = (number: string) =>
    accountKey(parsePayee({ name: 'Acme', account: { country: 'US', bank_code: '021000021', number } }));
  expect(keyOf('00123450')).toBe(keyOf('123450'));
  expect(keyOf('12345')).not.toBe(keyOf('123450'));
});

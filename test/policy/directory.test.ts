import { expect, test } from 'vitest';
import type { Payee } from '../../src/payees/payee.ts';
import {
  choosePayee,
  needsApprovalAsUnlisted,
  payeeJustChanged,
  requireAllowedPayee,
} from '../../src/policy/directory.ts';
import { refusalOf } from '../values/refusal-of.ts';
import { allows, listingIn, policyWith } from './policy-with.ts';

const acme = { name: 'Acme', iban: 'DE89370400440532013000' };
const local = { name: 'Example', account: { country: 'US', bank_code: '011000015', number: '123' } };
const shop = { name: 'Shop', destination: { provider: 'stripe', account: 'acct_1' } };
const payees = new Map<string, Payee>(Object.entries({ acme, local, shop }));
const open = policyWith({ payees });
const closed = policyWith({ payees, onlyListedPayees: true });

test.each([
  { payeeId: 'acme' },
  { payeeId: ' ACME ' },
  { payee: { name: 'Acme', iban: 'de89 3704 0044 0532 0130 00' } },
  { payeeId: '', payee: acme },
])('%j chooses Acme', (given) => {
  expect(choosePayee(payees, given)).toEqual(acme);
});

test.each([
  [{}, 'invalid_payee'],
  [{ payeeId: '' }, 'invalid_payee'],
  [{ payeeId: 'acme', payee: acme }, 'invalid_payee'],
  [{ payeeId: 'acm' }, 'unknown_payee'],
])('%j is refused as %s', (given, code) => {
  expect(refusalOf(() => choosePayee(payees, given)).code).toBe(code);
});

const namesake = { ...acme, iban: 'GB82WEST12345698765432' };

test.each<[string, Payee, boolean, boolean]>([
  ['a listed IBAN under another name and BIC', { ...acme, name: 'Other', bic: 'COBADEFF' }, true, true],
  ['a listed name with another IBAN', namesake, true, false],
  ['a listed local account', local, true, true],
  ['its number at another bank', { ...local, account: { ...local.account, bank_code: '1' } }, true, false],
  ['a listed destination', shop, true, true],
  [
    'an unlisted destination',
    { ...shop, destination: { provider: 'stripe', account: 'acct_2' } },
    false,
    false,
  ],
])('whether %s may be paid, without and with only_listed_payees', (_name, payee, without, withIt) => {
  expect([allows(open, payee), allows(closed, payee)]).toEqual([without, withIt]);
});

test('only a payee that is not allowed is refused', () => {
  expect(() => requireAllowedPayee(closed, acme, listingIn(closed, acme))).not.toThrow();
  expect(refusalOf(() => requireAllowedPayee(closed, namesake, listingIn(closed, namesake))).code).toBe(
    'payee_not_allowed',
  );
});

test('an unlisted payee needs no approval where a person pays for themselves', () => {
  expect(needsApprovalAsUnlisted(listingIn(policyWith({}), acme), undefined)).toBe(false);
});

test('a payee that changed during the call reads as unknown, so the agent looks it up again', () => {
  expect(payeeJustChanged().code).toBe('unknown_payee');
});

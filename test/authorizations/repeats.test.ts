import { expect, test } from 'vitest';
import { externalKeyOf, findRepeat, type Asked } from '../../src/requests/duplicates.ts';
import type { Authorization } from '../../src/authorizations/tables.ts';
import { Refusal } from '../../src/values/refusal.ts';

const NOW = new Date('2027-01-10T12:00:00Z');
const DAY_MS = 86_400_000;
const ago = (ms: number) => new Date(NOW.getTime() - ms);

const ASKED: Asked = {
  principalId: 'alice',
  clientId: 'bot',
  fingerprint: 'same',
  amountMinor: 1000n,
  currency: 'EUR',
  payeeAccount: 'acme',
  payeeNameKey: 'acme',
  externalKey: null,
  repeatOf: null,
};

type Other = Partial<Authorization>;
/** An open transfer like the one asked for, with its reference reworded. */
const OPEN = {
  ...ASKED,
  id: 'a',
  fingerprint: 'reworded',
  status: 'pending',
  createdAt: NOW,
  finishedAt: null,
};
const paid = (msAgo: number): Other => ({ status: 'completed', finishedAt: ago(msAgo) });
const old = paid(400 * DAY_MS);
const same = { fingerprint: 'same' };
const link = { amountMinor: null, currency: null, payeeAccount: null };
const invoice = { externalKey: 'INV-1' };
const again = { repeatOf: 'a' };

/** Gives "new", the id of the record that answers, or the refusal with the record that it names. */
function outcome(asked: Partial<Asked>, others: Other[]) {
  const records = others.map((other) => ({ ...OPEN, ...other }) as Authorization);
  try {
    return findRepeat({ ...ASKED, ...asked }, records, NOW)?.id ?? 'new';
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return [error.code, error.authorizationId].join(' ').trim();
  }
}

test.each<[string, string, Partial<Asked>, Other[]]>([
  ['a first call', 'new', {}, []],
  ['a retry of an open record', 'b', {}, [{}, { ...same, id: 'b' }]],
  ['a retry with an invoice', 'a', invoice, [{ ...same, ...invoice, status: 'processing' }]],
  ['a retry of a completed record', 'possible_duplicate a', {}, [{ ...same, ...paid(0) }]],
  ['the same call from another client', 'possible_duplicate a', {}, [{ ...same, clientId: 'other' }]],
  ['a retried card link', 'a', link, [{ ...same, ...link }]],
  ['another card link', 'new', link, [link]],

  ['an invoice that is open', 'already_requested a', invoice, [invoice]],
  [
    'an old invoice at a new amount',
    'already_requested a',
    invoice,
    [{ ...invoice, ...old, amountMinor: 1n }],
  ],
  ['an invoice with repeat_of', 'already_requested a', { ...invoice, ...again }, [{ ...invoice, ...old }]],
  ["another account's invoice number", 'new', invoice, [{ ...invoice, payeeAccount: 'other' }]],
  ['two invoices of one amount', 'new', invoice, [{ externalKey: 'INV-2' }]],
  ['an invoice on the new call only', 'possible_duplicate a', invoice, [{}]],
  ['an invoice on the earlier call only', 'possible_duplicate a', {}, [invoice]],

  ['a first repeat', 'new', again, [paid(0), { id: 'b' }]],
  ['a repeat of an old transfer', 'new', again, [old]],
  ['a repeat that is open', 'b', again, [old, { ...again, id: 'b' }]],
  ['a repeat that is completed', 'b', again, [old, { ...again, ...old, id: 'b' }]],
  ['a repeat of an open transfer', 'invalid_repeat', again, [{}]],
  ['a repeat of an unknown id', 'invalid_repeat', again, [{ ...old, id: 'b' }]],
  ['a repeat of another amount', 'invalid_repeat', again, [{ ...old, amountMinor: 1001n }]],
  ['a repeat in another currency', 'invalid_repeat', again, [{ ...old, currency: 'USD' }]],
  ['a repeat to another account', 'invalid_repeat', again, [{ ...old, payeeAccount: 'other' }]],

  ['a twin that has been open for days', 'possible_duplicate a', {}, [{ createdAt: ago(3 * DAY_MS) }]],
  ['a twin paid 1 ms short of 24 hours ago', 'possible_duplicate a', {}, [paid(DAY_MS - 1)]],
  ['a twin paid 24 hours ago', 'new', {}, [paid(DAY_MS)]],
  ['a cent more', 'new', { amountMinor: 1001n }, [{}]],
  ['another currency', 'new', { currency: 'USD' }, [{}]],
  ['another account', 'new', { payeeAccount: 'other' }, [{}]],
  [
    'the newest of three twins',
    'possible_duplicate b',
    {},
    [{ createdAt: ago(2) }, { id: 'b' }, { createdAt: ago(1) }],
  ],
])('%s: %s', (_name, result, asked, others) => {
  expect(outcome(asked, others)).toBe(result);
});

test.each([
  ['INV-0042', 'INV-0042'],
  ['inv 0042', 'INV-0042'],
  ['#INV0042', 'INV-0042'],
  ['ＩＮＶ／００４２', 'INV-0042'],
  ['1-23', '1-23'],
  ['12/3', '12-3'],
  ['बिल 7', 'बिल-7'],
  ['#?', '#?'],
])('the external id %j has the key %j', (externalId, key) => {
  expect(externalKeyOf(externalId)).toBe(key);
});

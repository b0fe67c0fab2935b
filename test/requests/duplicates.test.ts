import { expect, test } from 'vitest';
import type { Transfer } from '../../src/authorizations/terms.ts';
import { doubledBy, judge, relate, type Payable } from '../../src/requests/duplicates.ts';
import { Refusal } from '../../src/values/refusal.ts';

const NOW = new Date('2027-01-10T12:00:00Z');
const DAY_MS = 86_400_000;
const ago = (ms: number) => new Date(NOW.getTime() - ms);

const ACME = { name: 'Acme GmbH', iban: 'DE89370400440532013000' };
const TERMS: Payable = {
  amount: '10.00',
  currency: 'EUR',
  payee: ACME,
  reference: null,
  external_id: null,
  repeat_of: null,
};
const CALL = {
  principalId: 'alice',
  identities: ['alice', 'alice-linked'],
  clientId: 'bot',
  fingerprint: 'same',
};

type Other = Partial<Payable> & Partial<Omit<Transfer, 'currency'>>;

/** Alice's open transfer like the one asked for, in other words, unless `other` says otherwise. */
function recordOf(other: Other) {
  const terms = { ...TERMS, ...other, kind: 'transfer' };
  const open = {
    id: 'a',
    fingerprint: 'reworded',
    status: 'pending',
    createdAt: NOW,
    finishedAt: null,
    processingAt: null,
  };
  const money = { amountMinor: 1000n, currency: 'EUR', adjustedMinor: 0n, returnedMinor: 0n };
  return { ...CALL, ...open, ...money, ...other, terms, repeatOf: terms.repeat_of } as unknown as Transfer;
}

const paid = (msAgo: number): Other => ({
  status: 'completed',
  processingAt: ago(msAgo),
  finishedAt: ago(msAgo),
});
const old = paid(400 * DAY_MS);
const returned = { ...old, adjustedMinor: 1000n, returnedMinor: 1000n };
const same = { fingerprint: 'same' };
const bob = { principalId: 'bob' };
const linked = { principalId: 'alice-linked' };
const invoice = { external_id: 'INV-1' };
const second = { ...invoice, instalment: 2 };
const again = { repeat_of: 'a' };
const elsewhere = { payee: { ...ACME, iban: 'CH9300762011623852957' } };
const otherPayee = { payee: { name: 'Muster AG', iban: 'CH9300762011623852957' } };
const from = (id: string) => ({ from_account: { id, name: id, time_zone: 'UTC' }, sourceAccountId: id });
const due = (day: number) => ({ execute_on: `2027-02-0${day}` });

function refusalOrVerdict(asked: Partial<Payable>, others: Other[]) {
  try {
    return judge({ ...CALL, transfer: { ...TERMS, ...asked } }, others.map(recordOf), NOW);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return error;
  }
}

/** Gives "new", the id of the record that answers, or the refusal with the record that it names. */
function outcome(asked: Partial<Payable>, others: Other[]) {
  const result = refusalOrVerdict(asked, others);
  if (result instanceof Refusal) return [result.code, result.authorizationId].join(' ').trim();
  return result.kind === 'existing' ? result.record.id : result.kind;
}

test.each<[string, string, Partial<Payable>, Other[]]>([
  ['a first call', 'new', {}, []],
  ['a retry of an open record', 'b', {}, [{}, { ...same, id: 'b' }]],
  ['a retry with an invoice', 'a', invoice, [{ ...same, ...invoice, status: 'processing' }]],
  ['a retry of a completed record', 'possible_duplicate a', {}, [{ ...same, ...paid(0) }]],
  ['the same call from another client', 'possible_duplicate a', {}, [{ ...same, clientId: 'other' }]],

  ['an invoice that is open', 'already_requested a', invoice, [invoice]],
  [
    'an old invoice at a new amount',
    'already_requested a',
    invoice,
    [{ ...invoice, ...old, amount: '0.01' }],
  ],
  ['the same call from a colleague', 'already_requested', invoice, [{ ...invoice, ...same, ...bob }]],
  ['an invoice of the linked identity', 'already_requested', invoice, [{ ...invoice, ...linked }]],
  ['an invoice that ended unpaid', 'new', invoice, [{ ...invoice, status: 'failed', finishedAt: NOW }]],
  [
    'an invoice that failed and was booked after all',
    'already_requested a',
    invoice,
    [{ ...invoice, status: 'failed', finishedAt: NOW, isBookedLate: true }],
  ],
  ['an invoice returned in full', 'new', invoice, [{ ...invoice, ...returned, ...paid(0) }]],
  [
    'an invoice returned in part',
    'already_requested a',
    invoice,
    [{ ...invoice, ...returned, returnedMinor: 999n }],
  ],
  [
    'an invoice refunded in full',
    'already_requested a',
    invoice,
    [{ ...invoice, ...returned, returnedMinor: 0n }],
  ],
  [
    'an invoice to another account of that name',
    'already_requested',
    invoice,
    [{ ...invoice, ...elsewhere, ...bob }],
  ],
  [
    'an invoice to that account under another name',
    'already_requested a',
    invoice,
    [{ ...invoice, payee: { ...ACME, name: 'Muster AG' } }],
  ],
  ['another payee’s invoice number', 'new', invoice, [{ ...invoice, ...otherPayee }]],
  ['two invoices of one amount', 'new', invoice, [{ external_id: 'INV-2' }]],
  ['an invoice on the new call only', 'possible_duplicate a', invoice, [{}]],
  ['an invoice on the earlier call only', 'possible_duplicate a', {}, [invoice]],

  [
    'a number that may be an old one',
    'possible_duplicate',
    { external_id: '1' },
    [{ ...invoice, ...old, ...bob }],
  ],
  ['such a number at another amount', 'new', { external_id: '1', amount: '10.01' }, [invoice]],
  ['such a number to another account', 'new', { external_id: '1' }, [{ ...invoice, ...elsewhere }]],

  ['a second instalment of the same amount', 'new', second, [invoice]],
  ['a second instalment twice', 'already_requested b', second, [invoice, { ...second, id: 'b' }]],
  ['a second instalment under a looser number', 'new', second, [{ external_id: '1' }]],
  ['a first payment after the second', 'new', invoice, [second]],

  ['a first repeat', 'new', again, [paid(0), { id: 'b' }]],
  ['a repeat of an old transfer', 'new', again, [old]],
  ['a repeat that is open', 'b', again, [old, { ...again, id: 'b' }]],
  ['a repeat that is completed', 'b', again, [old, { ...again, ...old, id: 'b' }]],
  ['a repeat of a returned transfer', 'invalid_repeat a', again, [returned]],
  [
    'a repeat that names another invoice in other words',
    'possible_duplicate b',
    { external_id: '1', ...again },
    [
      { external_id: 'INV-2', ...old },
      { ...invoice, ...old, id: 'b' },
    ],
  ],
  [
    'rent after the payee changed banks',
    'new',
    { ...invoice, ...again },
    [
      { ...second, ...old },
      { ...invoice, ...elsewhere, ...old, id: 'b' },
    ],
  ],
  ['a repeat in place of one that was returned', 'new', again, [old, { ...again, ...returned, id: 'b' }]],
  [
    'a repeat that went to another invoice',
    'invalid_repeat b',
    { ...again, ...invoice },
    [old, { ...again, external_id: 'INV-2', id: 'b' }],
  ],
  [
    'next month’s rent, asked again in other words',
    'b',
    { ...again, ...invoice },
    [
      { ...invoice, ...old },
      { ...again, ...invoice, id: 'b' },
    ],
  ],
  [
    'a repeat that went to another instalment',
    'invalid_repeat b',
    { ...again, ...second },
    [old, { ...again, ...invoice, id: 'b' }],
  ],
  ['a repeat of an open transfer', 'invalid_repeat', again, [{}]],
  ['a repeat of an unknown id', 'invalid_repeat', again, [{ ...old, id: 'b' }]],
  ['a repeat of a colleague’s transfer', 'invalid_repeat', again, [{ ...old, ...bob }]],
  ['a repeat of another amount', 'invalid_repeat', again, [{ ...old, amount: '10.01' }]],
  ['a repeat in another currency', 'invalid_repeat', again, [{ ...old, currency: 'USD' }]],
  ['a repeat to another account', 'invalid_repeat', again, [{ ...old, ...elsewhere }]],
  ['rent under one number', 'new', { ...invoice, ...again }, [{ ...invoice, ...old }]],
  ['rent under one reference', 'new', { reference: 'K-100', ...again }, [{ reference: 'K-100', ...old }]],
  [
    'a repeat that names another paid invoice',
    'already_requested b',
    { ...invoice, ...again },
    [old, { ...invoice, ...old, id: 'b' }],
  ],
  [
    'a repeat of an invoice that a colleague has paid since',
    'already_requested',
    { ...invoice, ...again },
    [
      { ...invoice, ...returned },
      { ...invoice, ...old, ...bob, id: 'b' },
    ],
  ],
  [
    'a repeat like a colleague’s number',
    'possible_duplicate',
    { ...invoice, ...again },
    [old, { external_id: '1', ...bob, id: 'b' }],
  ],

  [
    'an equal amount that has been open for days',
    'possible_duplicate a',
    {},
    [{ createdAt: ago(3 * DAY_MS) }],
  ],
  ['an equal amount paid 1 ms short of 24 hours ago', 'possible_duplicate a', {}, [paid(DAY_MS - 1)]],
  ['an equal amount paid 24 hours ago', 'new', {}, [paid(DAY_MS)]],
  ['an equal amount from a colleague', 'new', {}, [{ ...same, ...bob }]],
  ['an equal amount from the linked identity', 'possible_duplicate', {}, [linked]],
  [
    'a colleague’s equal amount from one account',
    'possible_duplicate',
    from('main'),
    [{ ...bob, ...from('main') }],
  ],
  ['a colleague’s equal amount from another account', 'new', from('main'), [{ ...bob, ...from('other') }]],
  ['an equal amount that is due a day before', 'possible_duplicate a', due(2), [due(1)]],
  ['an equal amount that is due two days before', 'new', due(3), [due(1)]],
  ['an equal amount that is due two days after', 'new', due(1), [due(3)]],
  ['an equal amount with a day on the new call only', 'possible_duplicate a', due(1), [{ execute_on: null }]],
  [
    'an equal amount with a day on the earlier call only',
    'possible_duplicate a',
    { execute_on: null },
    [due(1)],
  ],
  ['a cent more', 'new', { amount: '10.01' }, [{}]],
  ['another currency', 'new', { currency: 'USD' }, [{}]],
  ['another account', 'new', elsewhere, [{}]],
  [
    'the newest of three',
    'possible_duplicate b',
    {},
    [{ createdAt: ago(2) }, { id: 'b' }, { createdAt: ago(1) }],
  ],
  [
    'an invoice before a newer equal amount',
    'already_requested b',
    invoice,
    [{}, { ...invoice, ...old, id: 'b', createdAt: ago(9) }],
  ],
])('%s: %s', (_name, result, asked, others) => {
  expect(outcome(asked, others)).toBe(result);
});

test('a card link repeats only an open one with the same arguments', () => {
  const link = { ...recordOf(same), terms: { kind: 'card_link' } } as unknown as Transfer;
  expect(judge(CALL, [link], NOW)).toEqual({ kind: 'existing', record: link });
  expect(judge(CALL, [{ ...link, fingerprint: 'other' }], NOW)).toEqual({ kind: 'new' });
});

test('a refusal offers the next instalment that is free', () => {
  const others = [invoice, { ...second, id: 'b' }, { id: 'c', external_id: 'INV-2', instalment: 7 }];
  expect((refusalOrVerdict(invoice, others) as Refusal).remedy).toContain('instalment: 3.');
});

test.each<[string, boolean, Other]>([
  ['a payment of its invoice', true, { ...invoice, ...old, ...bob }],
  ['a payment that is on its way', true, { ...invoice, status: 'processing', processingAt: NOW }],
  ['a payment to another account of that name', true, { ...invoice, ...old, ...elsewhere }],
  [
    'an unsent payment that the bank booked',
    true,
    { ...invoice, status: 'cancelled', finishedAt: NOW, isBookedLate: true },
  ],
  ['a request that is only open', false, invoice],
  ['a payment that was returned', false, { ...invoice, ...returned }],
  ['another instalment', false, { ...second, ...old }],
  ['another month’s rent', false, { ...invoice, ...old, repeat_of: 'z' }],
  ['an equal amount', false, paid(0)],
])('a stored transfer doubles %s: %s', (_name, doubles, other) => {
  const stored = recordOf({ ...invoice, id: 'stored' });
  expect(doubledBy(stored, relate(stored.terms, [recordOf(other)], NOW))).toHaveLength(doubles ? 1 : 0);
});

test('two paid repeats of one transfer double each other, and repeats of two transfers do not', () => {
  const stored = recordOf({ ...again, id: 'stored' });
  const others = [recordOf({ ...again, ...old, id: 'b' }), recordOf({ repeat_of: 'z', ...old, id: 'c' })];
  const related = relate(stored.terms, others, NOW);

  expect(related).toMatchObject([{ relation: 'same_repeat', record: { id: 'b' } }]);
  expect(doubledBy(stored, related)).toMatchObject([{ id: 'b' }]);
});

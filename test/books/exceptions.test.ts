import { describe, expect, test } from 'vitest';
import { countExceptions, listExceptions } from '../../src/books/exceptions/list.ts';
import { messageIdOf } from '../../src/books/files.ts';
import { flagOverdueAtBank } from '../../src/books/overdue.ts';
import { rulesOf } from '../../src/books/rules.ts';
import { suggestDebits } from '../../src/books/suggestions.ts';
import { ruleWarning } from '../../src/operations/bank-rules.ts';
import { openProposals } from '../../src/operations/proposals.ts';
import { DAY_SECONDS } from '../../src/values/clock.ts';
import { newOperator } from '../support/operator.ts';
import { agentFor, newPayee, transferArguments } from '../support/requests.ts';
import { openLedgers } from './ledger.ts';

const { core, sandbox, olga, otto, byTwo, newLedger, stored, advanceClock } = await openLedgers();

describe('a debit', () => {
  test('that is as signed is no exception, and nor is its whole return', async () => {
    const { pay, book, kinds } = await newLedger();
    const payment = await pay();
    await book(payment.debit());
    expect(await kinds()).toEqual([]);
    await book(payment.credit(1));
    expect(await kinds()).toEqual([]);
  });

  test.each([
    ['amount', '110.00', {}],
    ['payee', '100.00', { account: newPayee().iban }],
  ])('with another %s differs, until the bank puts it right', async (_what, amount, detail) => {
    const { pay, book, kinds } = await newLedger();
    const payment = await pay();
    await book(payment.debit(0, amount, detail));
    expect(await kinds()).toEqual(['differs']);
    await book(payment.credit(1, amount), payment.debit(2));
    expect((await kinds()).filter((kind) => kind !== 'unmarked_credit')).toEqual([]);
  });

  test('that comes twice stays until a return undoes it, and an explanation does not cover a third', async () => {
    const { pay, book, kinds, open } = await newLedger();
    const payment = await pay();
    await book(payment.debit(), payment.debit(1));
    expect(await kinds()).toEqual(['booked_twice']);
    expect(await olga.take({ type: 'explain', exceptions: [(await open())[0]!.id] })).toBe('done');
    expect(await kinds()).toEqual([]);
    await book(payment.debit(2));
    await book(payment.credit(3));
    expect(await kinds()).toEqual(['booked_twice']);
    await book(payment.credit(4));
    expect(await kinds()).toEqual([]);
  });

  test('of a voided payment is the alarm, and comes first', async () => {
    const { pay, book, kinds, foreign, account } = await newLedger();
    const payment = await pay();
    await byTwo({ type: 'void_file', account_id: account.id, file_id: payment.fileId });
    await payment.reportOnFile({ status: 'ACCP' });
    expect(await kinds()).toEqual(['accepted_unpaid']);
    await book(foreign('5.00'), payment.debit(1));
    expect(await kinds()).toEqual(['booked_unpaid', 'unauthorized']);
    await book(payment.credit(2));
    expect(await kinds()).toEqual(['unauthorized']);
  });

  test('of a voided file is the alarm, though its sum fits no payments', async () => {
    const { inFile, lines, book, kinds, account } = await newLedger();
    const { fileId } = await inFile(lines(2));
    await byTwo({ type: 'void_file', account_id: account.id, file_id: fileId });
    await book({ amount: '21.00', day: account.day(0), batch: { messageId: messageIdOf(fileId) } });
    expect(await kinds()).toEqual(['booked_unpaid']);
  });

  test('whose details don’t add up differs for each of its payments', async () => {
    const { inFile, lines, paymentOf, book, kinds, account } = await newLedger();
    const payments = await Promise.all((await inFile(lines(2))).ids.map(paymentOf));
    await payments[0]!.report({ status: 'ACSC' });
    const details = payments.flatMap(({ debit }) => debit().details!);
    await book({ amount: '20.00', day: account.day(0), details });
    expect(await kinds()).toEqual(['differs', 'differs', 'unauthorized']);
  });

  test('for a batch stands for its payments until it is explained', async () => {
    const { inFile, lines, book, kinds, open, account } = await newLedger();
    const { fileId } = await inFile(lines(2));
    await book({ amount: '21.00', day: account.day(0), batch: { messageId: messageIdOf(fileId) } });
    expect(await kinds()).toEqual(['unsplit_batch']);
    await olga.take({ type: 'explain', exceptions: [(await open())[0]!.id] });
    expect(await kinds()).toEqual(['overdue', 'overdue']);
  });

  test('of a payment that was never sent is the alarm', async () => {
    const { sign, lines, paymentOf, book, kinds } = await newLedger();
    const payment = await paymentOf((await sign(lines(1))).ids[0]!);
    await book(payment.debit());
    expect(await kinds()).toEqual(['booked_unpaid']);
  });

  test('for a batch fits no payments until a report says which was left out', async () => {
    const { inFile, lines, paymentOf, book, kinds, account } = await newLedger();
    const { ids, fileId } = await inFile(lines(3));
    await book({ amount: '22.00', day: account.day(0), batch: { messageId: messageIdOf(fileId) } });
    expect(await kinds()).toEqual(['unsplit_batch']);
    await (await paymentOf(ids[2]!)).report({ status: 'RJCT', reasons: ['AC01'] });
    expect(await kinds()).toEqual([]);
  });
});

describe('a report', () => {
  test('that rejects a duplicate leaves a doubt, which the booking ends', async () => {
    const { pay, book, kinds } = await newLedger();
    const payment = await pay();
    await payment.reportOnFile({ status: 'RJCT', reasons: ['DU01'] });
    expect(await kinds()).toEqual(['doubtful_rejection']);
    await book(payment.debit());
    expect(await kinds()).toEqual([]);
  });

  test('that rejects an accepted payment for a cause is no exception', async () => {
    const { pay, kinds } = await newLedger();
    const payment = await pay();
    await payment.reportOnFile({ status: 'ACCP' });
    await payment.report({ status: 'RJCT', reasons: ['AC04'] });
    expect(await kinds()).toEqual([]);
  });

  test('that rejects a file is doubted once its earlier acceptance arrives', async () => {
    const { pay, kinds } = await newLedger();
    const payment = await pay();
    await payment.reportOnFile({ status: 'RJCT', reasons: ['FF01'] });
    expect(await kinds()).toEqual([]);
    await payment.reportOnFile({ status: 'ACCP' });
    expect(await kinds()).toEqual(['accepted_unpaid']);
  });

  test('that settles a rejected payment is the alarm, before and after its debit', async () => {
    const { pay, book, kinds } = await newLedger();
    const payment = await pay();
    await payment.report({ status: 'RJCT', reasons: ['AC04'] });
    await payment.report({ status: 'ACSC' });
    expect(await kinds()).toEqual(['booked_unpaid']);
    await book(payment.debit());
    expect(await kinds()).toEqual(['booked_unpaid']);
  });

  test('that rejects a booked payment stays until the money is back', async () => {
    const { pay, book, kinds } = await newLedger();
    const payment = await pay();
    await book(payment.debit());
    await payment.report({ status: 'RJCT', reasons: ['AC04'] });
    expect(await kinds()).toEqual(['rejected_booked']);
    await book(payment.credit(1));
    expect(await kinds()).toEqual([]);
  });

  test.each(['RVMC', 'RVNM', 'RVNA'])(
    'with %s shows until the payment is rejected, and RCVC never',
    async (status) => {
      const { pay, kinds } = await newLedger();
      const payment = await pay();
      await payment.report({ status: 'RCVC' });
      expect(await kinds()).toEqual([]);
      await payment.report({ status });
      expect(await kinds()).toEqual(['name_check']);
      await payment.report({ status: 'RJCT', reasons: ['AC01'] });
      expect(await kinds()).toEqual([]);
    },
  );
});

describe('money that comes back', () => {
  test('in part shows until the rest follows', async () => {
    const { pay, book, kinds } = await newLedger();
    const payment = await pay();
    await book(payment.debit(), payment.credit(1, '60.00'));
    expect(await kinds()).toEqual(['returned_in_part']);
    await book(payment.credit(2, '40.00'));
    expect(await kinds()).toEqual([]);
  });

  test('before its debit shows until the earlier statement is imported', async () => {
    const { pay, book, kinds } = await newLedger();
    const payment = await pay();
    await book(payment.credit(1));
    expect(await kinds()).toEqual(['early_credit']);
    await book(payment.debit());
    expect(await kinds()).toEqual([]);
  });

  test('unmarked shows until adjustments cover it', async () => {
    const { pay, book, kinds } = await newLedger();
    const payment = await pay();
    async function kindsAfter(kind: 'refund' | 'reversed_refund', amount: string, reference: string) {
      expect(await olga.take({ type: 'adjust', authorization_id: payment.id, kind, amount, reference })).toBe(
        'done',
      );
      return kinds();
    }
    await book(payment.debit(), payment.credit(1, '30.00', {}));
    expect(await kindsAfter('refund', '20.00', 'A')).toEqual(['unmarked_credit']);
    expect(await kindsAfter('refund', '10.00', 'B')).toEqual([]);
    expect(await kindsAfter('reversed_refund', '10.00', 'C')).toEqual(['unmarked_credit']);
  });

  test('unmarked, or for no known payment, shows, and a customer’s payment does not', async () => {
    const { pay, book, kinds, foreign } = await newLedger();
    const payment = await pay();
    const credits = [{ returnReason: 'AC04' }, {}].map((one) => foreign('7.00', one, { isDebit: false }));
    await book(payment.debit(), payment.credit(1, '100.00', {}), ...credits);
    expect(await kinds()).toEqual(['unmarked_credit', 'stray_return']);
  });
});

describe('statements', () => {
  async function newDays() {
    const ledger = await newLedger();
    const { day } = ledger.account;
    const days = (from: number, to: number, opening: string, closing: string, more: object = {}) =>
      ledger.statement({
        period: { from: day(from), to: day(to) },
        opening: { amount: opening, day: day(from) },
        closing: { amount: closing, day: day(to) },
        ...more,
      });
    return { ...ledger, day, days };
  }

  test('whose balances do not meet have a gap, until the missing one is imported', async () => {
    const { days, day, open, kinds, foreign } = await newDays();
    await days(2, 2, '130.00', '130.00');
    await days(0, 0, '100.00', '100.00');
    expect(await open()).toMatchObject([
      { kind: 'gap', gap: { after: day(0), before: day(2), difference: '3000' } },
    ]);
    await days(1, 1, '100.00', '130.00', {
      entries: [foreign('30.00', {}, { isDebit: false, day: day(1) })],
    });
    expect(await kinds()).toEqual([]);
  });

  test('whose numbers skip days have a gap, though the balances meet', async () => {
    const { days, open, kinds } = await newDays();
    await days(0, 0, '1.00', '1.00', { sequence: 7 });
    await days(3, 3, '1.00', '1.00', { sequence: 9 });
    expect(await open()).toMatchObject([{ kind: 'gap', gap: { skipped: 1 } }]);
    await days(1, 1, '1.00', '1.00', { sequence: 8 });
    expect(await kinds()).toEqual([]);
  });

  test('that overlap, share a day, are in another currency or are bridged by a notice have none', async () => {
    const { days, day, kinds, statement, foreign } = await newDays();
    await days(0, 9, '1.00', '5.00');
    await days(3, 4, '2.00', '3.00');
    await days(10, 10, '5.00', '6.00');
    await days(10, 10, '6.00', '7.00');
    await days(11, 11, '900.00', '900.00', { currency: 'USD' });
    await statement(
      { entries: [foreign('2.00', {}, { isDebit: false, day: day(12) })] },
      { message: 'camt.054' },
    );
    await days(13, 13, '9.00', '9.00');
    expect(await kinds()).toEqual([]);
  });

  test('that cover a completed payment’s day and the next three must show it', async () => {
    const { pay, days, kinds, book } = await newDays();
    const payment = await pay();
    await payment.report({ status: 'ACSC' });
    await days(0, 0, '1.00', '1.00');
    await days(2, 2, '1.00', '1.00');
    expect(await kinds()).toEqual([]);
    await days(3, 3, '1.00', '1.00');
    expect(await kinds()).toEqual(['not_on_statement']);
    await book(payment.debit(3));
    expect(await kinds()).toEqual([]);
  });

  test('with a gap say nothing of a payment within it', async () => {
    const { pay, days, kinds } = await newDays();
    await (await pay()).report({ status: 'ACSC' });
    await days(-1, -1, '101.00', '101.00');
    await days(1, 5, '1.00', '1.00');
    expect(await kinds()).toEqual(['gap']);
  });
});

describe('a debit with no id', () => {
  test('is suggested only if amount, currency, payee, kind and day fit', async () => {
    const { pay, book, foreign, account } = await newLedger();
    const payment = await pay();
    await book(
      foreign('100.00', { account: account.payee.iban, text: 'fits' }, { day: account.day(1) }),
      foreign('100.01'),
      foreign('100.00 USD'),
      foreign('100.00', { account: newPayee().iban }),
      foreign('100.00', { name: 'Somebody Else' }),
      foreign('100.00', {}, { code: 'PMNT/RDDT/ESDD' }),
      foreign('100.00', {}, { day: account.day(-1) }),
      foreign('100.00', {}, { day: account.day(15) }),
    );
    expect((await suggestDebits(core, [payment.id])).map(({ entry }) => entry.text)).toEqual(['fits']);
  });

  test('is matched with one payment, and the reverse, and the match outlasts another import', async () => {
    const { inFile, line, statement, foreign, open, account, reasons } = await newLedger();
    const { ids } = await inFile(
      ['INV-1001', 'RE-77'].map((invoice) => line({ amount: '100.00', external_id: invoice })),
    );
    const entries = [foreign('100.00'), foreign('100.00')];
    await statement({ entries }, { message: 'camt.054' });
    const [first, second] = await open();
    const match = (movement: string, id: string) =>
      ({ type: 'match_entry', account_id: account.id, movement, authorization_id: id }) as const;
    const late = [await otto.sign(match(first!.key, ids[1]!)), await otto.sign(match(second!.key, ids[0]!))];

    expect(await olga.take(match(first!.key, ids[0]!))).toBe('done');
    expect(await Promise.all(late.map(({ send }) => send()))).toEqual(['state_changed', 'state_changed']);
    await statement({ entries });
    expect([await reasons(ids), await open()]).toMatchObject([['paid', 'processing'], [{ id: second!.id }]]);
  });

  test('is matched once when two operators sign at the same time', async () => {
    const { pay, book, foreign, open, account, kinds } = await newLedger();
    const payment = await pay();
    await book(foreign('100.00'), foreign('100.00'));
    const target = { type: 'match_entry', account_id: account.id, authorization_id: payment.id } as const;
    const signed = await Promise.all(
      (await open()).map(({ key }, place) => [olga, otto][place]!.sign({ ...target, movement: key })),
    );
    expect((await Promise.all(signed.map(({ send }) => send()))).toSorted()).toEqual([
      'done',
      'state_changed',
    ]);
    expect(await kinds()).toEqual(['unauthorized']);
  });
});

test('nobody matches or explains their own payment', async () => {
  const { account, makeFile, paymentOf, book, foreign, open, sign, lines } = await newLedger();
  const payer = await newOperator(sandbox);
  await byTwo({ type: 'add_payer', account_id: account.id, principal_id: payer.id });
  const agent = await agentFor(sandbox, payer.account);
  const { id, url } = await agent.transfer(
    transferArguments({ from_account: account.id, payee: account.payee, amount: '100.00' }),
  );
  await payer.confirm(url);
  await sign(lines(1));
  const messageId = messageIdOf(await makeFile());
  await (await paymentOf(id)).report({ status: 'RVNM' });
  await book(foreign('100.00'));
  const [name, debit] = await open();
  expect([
    await payer.take({ type: 'explain', exceptions: [debit!.id, name!.id] }),
    await payer.take({
      type: 'match_entry',
      account_id: account.id,
      movement: debit!.key,
      authorization_id: id,
    }),
  ]).toEqual(['own_business', 'own_business']);

  await book({ amount: '999.00', day: account.day(1), batch: { messageId } });
  const lump = (await open()).find(({ kind }) => kind === 'unsplit_batch')!;
  expect(await payer.take({ type: 'explain', exceptions: [lump.id] })).toBe('own_business');
});

test('an explanation is of all its exceptions or of none, needs a note, and outlasts another import', async () => {
  const { statement, foreign, open, account } = await newLedger();
  const entries = ['1.00', '2.00', '3.00'].map((amount) => foreign(amount));
  await statement({ entries }, { message: 'camt.052' });
  const [one, two, three] = (await open()).map(({ id }) => id) as [string, string, string];
  const explain = (exceptions: string[], note?: string) => olga.take({ type: 'explain', exceptions }, note);
  expect([await explain([]), await explain([one], ' '), await explain([one, two], 'Rent.')]).toEqual([
    'nothing_chosen',
    'note_required',
    'done',
  ]);
  expect(await explain([two, three])).toBe('state_changed');
  await statement({ entries });
  expect(await open()).toMatchObject([{ id: three }]);
  expect(
    await listExceptions(core, { accountId: account.id, isExplained: true }, { limit: 9 }),
  ).toMatchObject([one, two].map((id) => ({ id, explanation: { note: 'Rent.' } })));
});

describe('a rule', () => {
  test('takes two operators to add and one to remove, and a spare proposal does not bring it back', async () => {
    const { book, foreign, kinds, account } = await newLedger();
    await book(foreign('9.00', { purpose: 'SALA' }), foreign('8.00', { purpose: 'SALA' }), foreign('7.00'));
    const rule = { type: 'add_rule', account_id: account.id, label: 'Payroll', category: 'payroll' } as const;
    expect(await ruleWarning(core.db, rule)).toContain('2 debits now (17.00 EUR)');
    expect(await olga.take({ ...rule, label: 'Spare' })).toBe('done');
    expect(await kinds()).toHaveLength(3);
    expect(await byTwo(rule)).toBe('done');
    expect([await kinds(), await openProposals(core.db, core.clock())]).toEqual([['unauthorized'], []]);

    const { id } = (await rulesOf(core.db, account.id))[0]!;
    expect(await olga.take({ type: 'remove_rule', account_id: account.id, rule_id: id })).toBe('done');
    expect(await kinds()).toHaveLength(3);
  });

  test('needs all its conditions, takes words as text, and never hides what names a payment of ours', async () => {
    const { pay, inFile, lines, book, foreign, kinds, account } = await newLedger();
    const [payment, { fileId }] = [await pay(), await inFile(lines(2))];
    const detail = { account: account.payee.iban, text: 'Lease 100% office' };
    await book(
      foreign('1.00', detail),
      foreign('2.00', { ...detail, text: 'Lease 1000 office' }),
      foreign('3.00', { text: detail.text }),
      payment.debit(0, '999.00', detail),
      foreign('4.00', { ...detail, messageId: messageIdOf(fileId) }),
    );
    const rule = { type: 'add_rule', account_id: account.id, label: 'Lease' } as const;
    expect([await olga.take(rule), await olga.take({ ...rule, words: 'e' })]).toEqual([
      'invalid_rule',
      'invalid_rule',
    ]);
    await byTwo({ ...rule, counterparty_account: account.payee.iban.toLowerCase(), words: 'LEASE 100%' });
    expect(await kinds()).toEqual(['differs', 'unsplit_batch', 'unauthorized', 'unauthorized']);
  });
});

test('the list is the same in either order of imports, and comes in pages', async () => {
  const lists = [];
  for (const messages of [
    ['camt.054', 'camt.053'],
    ['camt.053', 'camt.054'],
  ] as const) {
    const { statement, foreign, account } = await newLedger();
    const entries = ['1.00', '1.00', '2.00'].map((amount) => foreign(amount));
    for (const message of messages) await statement({ entries }, { message });
    const scope = { accountId: account.id };
    expect(await countExceptions(core, scope)).toEqual(new Map([['unauthorized', 3]]));
    const pages = await Promise.all(
      [0, 2].map((offset) => listExceptions(core, scope, { limit: 2, offset })),
    );
    lists.push(pages.flat().map(({ key }) => key));
  }
  expect([lists[0], new Set(lists[0]).size]).toEqual([lists[1], 3]);
});

test('a payment is overdue until a statement shows it', async () => {
  const { pay, book, kinds } = await newLedger();
  const payment = await pay();
  advanceClock(6 * DAY_SECONDS);
  await flagOverdueAtBank(core);
  expect(await kinds()).toEqual(['overdue']);
  await book(payment.debit());
  expect([await kinds(), (await stored(payment.id)).status]).toEqual([[], 'completed']);
});

import { expect, test } from 'vitest';
import { statusesOf } from '../../src/books/statuses.ts';
import { pain002 } from '../iso20022/files.ts';
import { openScenes, WEDNESDAY, type Scene } from './scene.ts';

const { newScene, core } = await openScenes();
const rejected = (...reasons: string[]) => ({ status: 'RJCT', reasons });
const both = (state: string) => [state, state];
const ofBatch = ({ report, batchId }: Scene, status: object) => report({ batches: [{ batchId, ...status }] });

test.each<[string, (scene: Scene) => string[], string[]]>([
  [
    'acceptance is not settlement',
    (s) => ['ACTC', 'ACCP', 'ACSP', 'ACWC', 'PDNG'].map((status) => s.report({ status })),
    both('processing'),
  ],
  ['ACSC is', (s) => [s.report({ status: 'ACSC' })], both('completed')],
  ['a file’s rejection', (s) => [s.report({ status: 'RCVD' }), s.report(rejected('FF01'))], both('failed')],
  ['a batch’s rejection', (s) => [ofBatch(s, rejected('AM04'))], both('failed')],
  [
    'PART lists what failed',
    (s) => [s.report({ status: 'ACTC' }), s.reportOn(0, rejected('AC04'))],
    ['failed', 'processing'],
  ],
  [
    'a rejected batch that lists a payment',
    (s) => [s.reportOn(0, rejected('AC04'), {}, rejected())],
    ['failed', 'processing'],
  ],
  [
    'a duplicate, by each code',
    (s) => ['DU01', 'DU05', 'AM05', 'DUPL'].map((code) => s.report(rejected(code))),
    both('flagged'),
  ],
  [
    'a duplicate in words',
    (s) => [s.report({ ...rejected('NARR'), text: 'Doppelte Einreichung' })],
    both('flagged'),
  ],
  [
    'a duplicate, said only of the batch',
    (s) => [s.reportOn(0, rejected(), {}, { status: 'PART', reasons: ['DU02'] })],
    ['flagged', 'processing'],
  ],
  [
    'a duplicate, said only of one payment of a rejected file',
    (s) => [s.reportOn(0, rejected('AM05'), rejected())],
    both('flagged'),
  ],
  [
    'a duplicate, said in a payment’s second status',
    (s) => [
      s.report({
        batches: [
          {
            batchId: s.batchId,
            payments: ['MS03', 'AM05'].map((code) => ({ endToEndId: s.endToEnd(0), ...rejected(code) })),
          },
        ],
      }),
    ],
    ['flagged', 'processing'],
  ],
  [
    'a file rejected after it was accepted',
    (s) => [s.report({ status: 'ACCP' }), s.report(rejected('FF01'))],
    both('flagged'),
  ],
  [
    'the same, batch by batch',
    (s) => [s.report({ status: 'ACCP' }), ofBatch(s, rejected('FF01'))],
    both('flagged'),
  ],
  [
    'a rejection after a booking',
    (s) => [s.statement([s.debit(0), s.debit(1, { amount: '1.00' })]), s.report(rejected('FF01'))],
    ['completed', 'flagged'],
  ],
  [
    'a booking after a rejection',
    (s) => [s.report(rejected('FF01')), s.statement([s.debit(0)])],
    ['booked late', 'failed'],
  ],
  [
    'ACSC after a rejection',
    (s) => [s.report(rejected('FF01')), s.reportOn(0, { status: 'ACSC' }, {})],
    ['booked late', 'failed'],
  ],
  [
    'ACSC after a debit that differs',
    (s) => [s.statement([s.debit(0, { amount: '1.00' })]), s.report({ status: 'ACSC' })],
    ['flagged', 'completed'],
  ],
  [
    'ACSC after a return',
    (s) => [s.statement([s.credit(0)]), s.report({ status: 'ACSC' })],
    ['returned 1050', 'completed'],
  ],
  [
    'no original message',
    (s) => [
      pain002({
        batches: [{ batchId: 'OTHER', payments: [{ endToEndId: s.endToEnd(1), ...rejected('AC04') }] }],
      }),
    ],
    ['processing', 'failed'],
  ],
])('%s', async (_case, filesOf, states) => {
  const scene = await newScene(2);
  expect(await scene.after(...filesOf(scene))).toEqual(states);
});

test('a rejected payment that the bank books and then returns leaves its invoice free', async () => {
  const s = await newScene(1);
  await s.after(s.reportOn(0, rejected('AC04')));
  expect(await s.after(s.statement([s.debit(0)]))).toEqual(['booked late']);
  expect(await s.isInvoiceFree(0)).toBe(false);

  const entries = [s.debit(0), s.credit(0)];
  expect(await s.after(s.statement(entries), s.statement(entries))).toEqual(['returned 1050']);
  expect((await s.read(s.ids[0]!)).next_step).not.toContain('paid after all');
  expect((await s.payer.person.open(`/confirm/${s.ids[0]}`)).text).toContain('This payment was returned');

  const reversal = s.debit(0, { day: WEDNESDAY }, { returnReason: 'AC04' });
  expect(await s.after(s.statement([reversal]))).toEqual(['booked late']);
  expect(await s.isInvoiceFree(0)).toBe(false);
  await s.after(s.statement([s.credit(0, { day: '2027-03-04' })]));
  expect(await s.isInvoiceFree(0)).toBe(true);
});

test('that booking and its return do not keep back the file that pays the invoice again', async () => {
  let line: Record<string, unknown>;
  const s = await newScene(1, (own) => [(line = own.lines(1)[0]!)]);
  await s.after(s.reportOn(0, rejected('AC04')));
  await s.sign([line!]);
  const replacement = await s.makeFile();
  await s.after(s.statement([s.debit(0)]));
  await expect(s.download(replacement)).rejects.toMatchObject({ code: 'file_stopped' });
  await s.after(s.statement([s.credit(0)]));
  expect(String(await s.download(replacement))).toContain('<CdtTrfTxInf>');
});

test('an import counts a payment once, however often its money moved', async () => {
  const s = await newScene(1);
  const reversal = s.debit(0, { day: WEDNESDAY }, { returnReason: 'AC04' });
  expect(await s.importFile(s.statement([s.debit(0), s.credit(0), reversal]))).toMatchObject({ returned: 1 });
});

test('a name check rejects nothing, and stands only on the payment that it is about', async () => {
  const { after, reportOn, ids } = await newScene(2);
  const codes = ['RCVC', 'RVMC', 'RVNA', 'RVNM'];
  expect(await after(...codes.map((status) => reportOn(0, { status }, { status }, { status })))).toEqual(
    both('processing'),
  );
  const statuses = await statusesOf(core.db, ids);
  expect(
    ids.map((id) =>
      statuses
        .get(id)
        ?.map(({ code }) => code)
        .toSorted(),
    ),
  ).toEqual([codes, undefined]);
});

test('a rejection gives its cause and frees the invoice, and a duplicate’s does not', async () => {
  const { after, reportOn, reasons, ids, isInvoiceFree } = await newScene(2);
  await after(reportOn(0, rejected('AC04')), reportOn(1, rejected('AM05')));
  expect(await reasons(ids)).toEqual(['payee_account_invalid', 'processing']);
  expect([await isInvoiceFree(0), await isInvoiceFree(1)]).toEqual([true, false]);
});

test('a report on another message is refused, though it names our batch and payment', async () => {
  const { importFile, report, batchId, endToEnd } = await newScene();
  const batches = [{ batchId, ...rejected('AC04'), payments: [{ endToEndId: endToEnd(0) }] }];
  await expect(importFile(report({ originalMessageId: 'COPY-1', batches }))).rejects.toMatchObject({
    code: 'other_account',
  });
});

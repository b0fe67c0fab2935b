import { parse } from 'csv-parse/sync';
import { expect, onTestFinished, test, vi } from 'vitest';
import { csv, JSON_LINES } from '../../src/console/export/formats.ts';
import type { Row } from '../../src/console/export/rows.ts';
import { startExport } from '../../src/console/export/stream.ts';
import type { Session } from '../../src/identity/sessions.ts';
import { openOffice } from '../operations/office.ts';
import { newOperator } from '../support/operator.ts';
import { IBAN, newUser } from '../support/requests.ts';
import { insertHistory } from './history.ts';

const { sandbox, core, olga, events, stored } = await openOffice();
const viewer = await newOperator(sandbox, 'operator-viewer');
await insertHistory(core.db, {
  name: 'bulk',
  count: 2600,
  newestAt: new Date('2020-01-01'),
  secondsApart: 0,
});
const exportsLogged = async () => (await events('exported')).length;
const rowsOf = (text: string, delimiter = ',') =>
  parse<Record<string, string>>(text, { columns: true, bom: true, delimiter });

test('a viewer exports what it takes to match a bank statement, and that is audited', async () => {
  const { agent, person, account } = await newUser(sandbox);
  const { id, url } = await agent.transfer({ amount: '1.250', currency: 'KWD', external_id: '000123' });
  await person.complete(url);
  const today = sandbox.core.clock().toISOString().slice(0, 10);
  const refund = { kind: 'refund', amount: '0.5', booking_date: today, reference: 'R1' } as const;
  expect(await olga.take({ type: 'adjust', authorization_id: id, ...refund })).toBe('done');
  const { createdAt, signedAt, finishedAt, statement } = await stored(id);
  const facts = {
    id,
    amount: '1.250',
    payee_account: IBAN,
    end_to_end_id: id.slice(-32).toUpperCase(),
    provider_reference: statement!.providerReference,
    booking_date: statement!.bookingDate,
    requested_at: createdAt.toISOString(),
    signed_at: signedAt!.toISOString(),
    completed_at: finishedAt!.toISOString(),
    adjusted_amount: '0.500',
    person_subject: account,
  };

  const lines = await viewer.send('/console/export.jsonl?currency=kwd');
  expect(JSON.parse(lines.text)).toMatchObject({
    ...facts,
    external_id: '000123',
    approved_at: null,
    adjustments: [{ ...refund, amount: '0.500' }],
  });
  const sheet = await viewer.send('/console/export.csv?currency=kwd');
  expect(sheet.headers.get('content-disposition')).toMatch(/^attachment; filename="countersign-\w+\.csv"$/);
  expect(rowsOf(sheet.text)).toMatchObject([
    { ...facts, external_id: "'000123", adjustments: `refund 0.500 booked ${today} ref R1` },
  ]);
  const european = await viewer.send('/console/export.csv?currency=kwd&decimal=comma');
  expect(rowsOf(european.text, ';')).toMatchObject([{ amount: '1,250', adjusted_amount: '0,500' }]);

  expect((await events('exported')).slice(-3, -1)).toMatchObject(
    ['jsonl', 'csv'].map((format) => ({
      actor: { principalId: viewer.id },
      data: { format, filter: { currency: 'kwd' } },
    })),
  );
});

test.each([
  ['=1+1', "'=1+1"],
  ['  +1', "'  +1"],
  ['\u3000＠SUM(A1)', "'\u3000＠SUM(A1)"],
  ['-2+3', "'-2+3"],
  ['a;=1+1', "a;'=1+1"],
  ['a, "=1+1', `a,' "=1+1`],
  ['12345678901234567890', "'12345678901234567890"],
  ['12E45', "'12E45"],
  ['3/4', "'3/4"],
  ['1.10', "'1.10"],
  ['4711', '4711'],
  ['Müller-Lüdenscheidt, "A" = B', 'Müller-Lüdenscheidt, "A" = B'],
])('the text %j is the cell %j', (reference, cell) => {
  const format = csv('.');
  const row = { reference, adjustments: [] } as unknown as Row;
  expect(rowsOf(format.start + format.lines([row]))).toMatchObject([{ reference: cell }]);
});

test.each([
  ['from=1+March+2027&to=31.03.2027&tz=Asia/Tokyo', 'requested-2027-03-01-to-2027-03-31'],
  ['to=2027-03-31&date=completed', 'completed-until-2027-03-31'],
  ['from=2027-03-01', String.raw`requested-2027-03-01-to-\d{8}T\d{6}Z`],
  ['q=31.03.2027', '2027-03-31'],
])('the file for %s is named after its period', async (query, name) => {
  const { headers } = await viewer.send(`/console/export.csv?${query}`, { method: 'HEAD' });
  expect(headers.get('content-disposition')).toMatch(new RegExp(`"countersign-${name}\\.csv"$`));
});

test('every record comes once, across batches, and an empty export still has its header', async () => {
  const rows = rowsOf((await viewer.send('/console/export.csv?client=bulk')).text);
  expect([rows.length, new Set(rows.map(({ id }) => id)).size]).toEqual([2600, 2600]);
  expect((await viewer.send('/console/export.csv?client=none')).text).toMatch(/^id,kind,[^\n]+\r\n$/);
  expect((await viewer.send('/console/export.jsonl?client=none')).text).toBe('');
});

test('HEAD, another site, a bad filter and a non-operator export nothing and log nothing', async () => {
  const before = await exportsLogged();
  const { person } = await newUser(sandbox);
  await person.arrive();
  const path = '/console/export.csv';
  expect((await viewer.send(path, { method: 'HEAD' })).status).toBe(200);
  for (const from of ['cross-site', 'same-site']) {
    expect((await viewer.send(path, { headers: { 'sec-fetch-site': from } })).status).toBe(403);
  }
  expect(await viewer.send(`${path}?amount=1,250`)).toMatchObject({
    status: 400,
    text: expect.stringContaining('ambiguous'),
  });
  expect((await person.send(path)).status).toBe(403);

  const late = await newOperator(sandbox, 'operator-viewer');
  await late.jar.removeAllCookies();
  expect((await late.open(`${path}?client=bulk`)).url).toBe(
    `${sandbox.origin}/console/authorizations?client=bulk`,
  );
  await late.jar.removeAllCookies();
  expect((await late.open('/console/periods/export.csv?month=2027-01')).url).toBe(
    `${sandbox.origin}/console/periods?month=2027-01`,
  );
  expect(await exportsLogged()).toBe(before);
});

test('a card number that was searched for stays out of the audit log', async () => {
  await viewer.send('/console/export.csv?q=4242+4242+4242+4242');
  expect((await events('exported')).at(-1)!.data.filter).toEqual({ q: '(withheld: like a card number)' });
});

test('the audit event comes before any record is read, and reading waits for the reader', async () => {
  const before = await exportsLogged();
  const lines = vi.fn((rows: Row[]) => JSON_LINES.lines(rows));
  const stream = await startExport(core, { principal: { id: viewer.id } } as Session, {
    typed: {},
    search: { where: undefined, time: 'createdAt' },
    format: { ...JSON_LINES, lines },
  });
  expect([await exportsLogged(), lines.mock.calls.length]).toEqual([before + 1, 0]);

  await new Promise((resolve) => stream.once('readable', resolve));
  // Long enough for a stream without backpressure to have run ahead.
  await viewer.send('/console/export.csv');
  expect(lines.mock.calls.length).toBeLessThanOrEqual(2);
  stream.destroy();
});

test('a failure midway fails the download, and the file’s last line says so', async () => {
  const lines = vi.spyOn(JSON_LINES, 'lines');
  onTestFinished(() => lines.mockRestore());
  lines.mockReturnValueOnce('{"first":"batch"}\n').mockImplementationOnce(() => {
    throw new Error('The second batch failed');
  });
  const url = `${sandbox.origin}/console/export.jsonl`;
  const response = await fetch(url, { headers: { cookie: await viewer.jar.getCookieString(url) } });
  let received = '';
  const download = async () => {
    for await (const chunk of response.body!) received += Buffer.from(chunk).toString();
  };
  await expect(download()).rejects.toThrow('terminated');
  expect(received).toMatch(/^{"first":"batch"}\nEXPORT FAILED.*\n$/);
});

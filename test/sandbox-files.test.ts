import { randomUUID } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { XMLParser } from 'fast-xml-parser';
import type { Page } from 'playwright-core';
import SEPA from 'sepa';
import { afterAll, describe, expect, onTestFinished, test } from 'vitest';
import { openPglite } from '../src/db/pglite.ts';
import { startNeighbours } from '../src/sandbox/neighbours.ts';
import { addDays } from '../src/values/calendar-date.ts';
import { DAY_SECONDS } from '../src/values/clock.ts';
import { newId } from '../src/values/ids.ts';
import { dayIn, startOfDay } from '../src/values/time-zone.ts';
import { checkPage, leaveBy, openProfile, press, pressTwice } from './support/browser.ts';
import { launchChromium } from './support/chromium.ts';
import { freePorts } from './support/ports.ts';
import { IBAN, newPayee, newUser } from './support/requests.ts';
import { sandboxControls, startTestSandbox } from './support/sandbox.ts';

const ZONE = 'Europe/Berlin';
const INSTANT_IBAN = 'DE02500105170137075030';

const sandbox = await startTestSandbox();
afterAll(() => sandbox.close());

const dayAfter = (days: number) => addDays(dayIn(ZONE, sandbox.core.clock()), days);
const endToEndId = (id: string) => id.slice(-32).toUpperCase();

function advanceClock(seconds: number) {
  sandbox.advanceClock(seconds);
  onTestFinished(() => sandbox.advanceClock(-seconds));
}

/** A file from an account of its own, written by a library that shares nothing with the bank. */
function newFile({ amounts = [12.5], format = 'pain.001.001.09', day = dayAfter(0) } = {}) {
  const [iban, messageId] = [newPayee().iban, randomUUID().slice(0, 18)];
  const document = new SEPA.Document(format);
  Object.assign(document.grpHdr, { id: messageId, created: new Date(), initiatorName: 'Example GmbH' });
  const group = document.createPaymentInfo();
  Object.assign(group, {
    requestedExecutionDate: new Date(`${day}T12:00`),
    debtorIBAN: iban,
    debtorName: 'Example GmbH',
  });
  document.addPaymentInfo(group);
  const ids = amounts.map((amount) => {
    const id = newId('auth');
    const payment = group.createTransaction();
    Object.assign(payment, {
      creditorName: 'Acme',
      creditorIBAN: IBAN,
      amount,
      remittanceInfo: 'INV 1',
      end2endId: endToEndId(id),
    });
    group.addTransaction(payment);
    return id;
  });
  return { xml: document.toString(), iban, messageId, ids, id: ids[0]! };
}

const REPEATED = ['Stmt', 'Ntry', 'TxInfAndSts'];
const parser = new XMLParser({ parseTagValue: false, isArray: (name) => REPEATED.includes(name) });
const reportIn = (xml: string) => parser.parse(xml).Document.CstmrPmtStsRpt;
const statementsIn = (xml: string) => parser.parse(xml).Document.BkToCstmrStmt.Stmt;

async function statementOf(iban: string, days = {}) {
  const [{ Id: id, Bal: balances, Ntry: entries = [] }] = statementsIn(await sandbox.statement(iban, days));
  return { id, opening: balances[0].Amt, closing: balances[1].Amt, entries };
}

const paid = async (...ids: string[]) => (await sandbox.ledger(...ids)).payments.map(({ amount }) => amount);
const post = (body: string | Uint8Array<ArrayBuffer>, type = 'text/plain') =>
  fetch(`${sandbox.bankUrl}/sandbox/files`, { method: 'POST', headers: { 'content-type': type }, body });

describe('a payment file', () => {
  test.each(['pain.001.001.09', 'pain.001.001.03'])(
    'in %s is booked under its records’ ids',
    async (format) => {
      const { xml, ids, iban, messageId } = newFile({ amounts: [12.5, 1000], format });
      expect(reportIn(await sandbox.uploadFile(xml)).OrgnlGrpInfAndSts).toEqual({
        OrgnlMsgId: messageId,
        OrgnlMsgNmId: format,
        OrgnlNbOfTxs: '2',
        GrpSts: 'ACSP',
      });
      expect((await sandbox.ledger(...ids)).payments).toEqual([
        { authorization_id: ids[0], payer: iban, amount: '12.50', currency: 'EUR' },
        { authorization_id: ids[1], payer: iban, amount: '1000.00', currency: 'EUR' },
      ]);
    },
  );

  test.each(['text/xml', 'application/octet-stream', 'application/x-www-form-urlencoded'])(
    'can be sent as %s',
    async (type) => {
      const { xml, id } = newFile();
      await post(xml, type);
      expect(await paid(id)).toEqual(['12.50']);
    },
  );

  test('can have a namespace prefix', async () => {
    const { xml, id } = newFile();
    await sandbox.uploadFile(xml.replaceAll(/<(\/?)(?=[A-Z])/g, '<$1p:').replace('xmlns=', 'xmlns:p='));
    expect(await paid(id)).toEqual(['12.50']);
  });

  test('can have 10,000 payments, and no more', async () => {
    // In a bank of its own, or every later test would read these books.
    const own = await startTestSandbox();
    onTestFinished(() => own.close());
    const { xml, id } = newFile();
    const times = (count: number) =>
      xml
        .replace('Acme', 'M&#252;ller &amp; Co')
        .replace(/<CdtTrfTxInf>.*<\/CdtTrfTxInf>/s, (payment) => payment.repeat(count));
    await expect(own.uploadFile(times(10_001))).rejects.toThrow('at most 10000');
    await own.uploadFile(times(10_000));
    expect((await own.ledger(id)).payments).toHaveLength(10_000);
  });

  test('is paid once however often it arrives, and again under a new message id', async () => {
    const { xml, id, messageId } = newFile();
    const reports = await Promise.all([xml, xml, xml].map((same) => sandbox.uploadFile(same)));
    const outcomes = reports.map((report): string => {
      const { GrpSts, StsRsnInf } = reportIn(report).OrgnlGrpInfAndSts;
      return `${GrpSts} ${StsRsnInf?.Rsn.Cd ?? ''}`;
    });
    expect(outcomes.toSorted()).toEqual(['ACSP ', 'RJCT DU01', 'RJCT DU01']);
    expect(await paid(id)).toEqual(['12.50']);

    await sandbox.uploadFile(xml.replace(messageId, `${messageId}-2`));
    expect(await paid(id)).toEqual(['12.50', '12.50']);
  });

  test('for a later day is booked when that day begins', async () => {
    const day = dayAfter(3);
    const { xml, id, iban } = newFile({ day });
    await sandbox.uploadFile(xml);
    advanceClock((startOfDay(day, ZONE).getTime() - sandbox.core.clock().getTime()) / 1000 - 60);
    expect(await paid(id)).toEqual([]);
    expect((await statementOf(iban, { to: day })).entries).toEqual([]);
    await expect(sandbox.returnPayment(id)).rejects.toThrow('404');

    advanceClock(120);
    expect(await paid(id)).toEqual(['12.50']);
    expect((await statementOf(iban)).entries).toMatchObject([{ BookgDt: { Dt: day } }]);
  });

  test('has its chosen payments rejected, and the others paid', async () => {
    const { xml, ids } = newFile({ amounts: [1, 2, 3, 4] });
    await expect(sandbox.uploadFile(xml, { reject: ['5'] })).rejects.toThrow('no payment “5”');

    const reject = [ids[0]!, endToEndId(ids[1]!), '4'];
    const report = reportIn(await sandbox.uploadFile(xml, { reject, reason: 'AC06' }));
    expect(report.OrgnlGrpInfAndSts.GrpSts).toBe('PART');
    expect(report.OrgnlPmtInfAndSts.TxInfAndSts).toMatchObject(
      ids.toSpliced(2, 1).map((id) => ({
        OrgnlEndToEndId: endToEndId(id),
        TxSts: 'RJCT',
        StsRsnInf: { Rsn: { Cd: 'AC06' } },
      })),
    );
    expect(await paid(...ids)).toEqual(['3.00']);
  });

  test('can be rejected whole, which uses up its message id', async () => {
    const { xml, id } = newFile();
    const report = reportIn(await sandbox.uploadFile(xml, { reject: ['all'], reason: 'FF01' }));
    expect(report.OrgnlGrpInfAndSts).toMatchObject({ GrpSts: 'RJCT', StsRsnInf: { Rsn: { Cd: 'FF01' } } });
    expect(await sandbox.uploadFile(xml)).toContain('DU01');
    expect(await paid(id)).toEqual([]);
  });

  test('is rejected in a later report after reject_later', async () => {
    const { xml, ids } = newFile({ amounts: [1, 2] });
    await sandbox.fault({ next_payment: 'reject_later' });
    const response = await post(xml);
    const first = reportIn(await response.text());
    advanceClock(3);
    const later = reportIn(await (await fetch(sandbox.bankUrl + response.headers.get('location'))).text());
    expect([first, later].map((report) => report.OrgnlGrpInfAndSts.GrpSts)).toEqual(['ACSP', 'PART']);
    expect(later.GrpHdr.MsgId).not.toBe(first.GrpHdr.MsgId);
    expect(await paid(...ids)).toEqual(['2.00']);
  });

  test.each([
    ['error_before', [], 'ACSP'],
    ['error_after', ['12.50'], 'DU01'],
  ])('can safely be sent again after %s', async (fault, atFirst, answer) => {
    const { xml, id } = newFile();
    await sandbox.fault({ next_payment: fault });
    expect((await post(xml)).status).toBe(500);
    expect(await paid(id)).toEqual(atFirst);
    expect(await sandbox.uploadFile(xml)).toContain(answer);
    expect(await paid(id)).toEqual(['12.50']);
  });

  test.each<[string, (xml: string) => string]>([
    ['is empty', () => ''],
    ['not well-formed', () => 'name,amount\nAcme,12.50'],
    ['not well-formed', (xml) => xml.slice(0, -40)],
    ['no ISO 20022 message', () => '<html></html>'],
    ['is camt.053.001.08', (xml) => xml.replaceAll('pain.001.001.09', 'camt.053.001.08')],
    ['DOCTYPE', (xml) => xml.replace('<Document', '<!DOCTYPE d [<!ENTITY a "b">]><Document')],
    ['/GrpHdr/MsgId: is missing', (xml) => xml.replace(/<MsgId>.*?<\/MsgId>/, '')],
    ['/PmtInf: is missing', (xml) => xml.replace(/<PmtInf>.*<\/PmtInf>/s, '')],
    ['/CdtTrfTxInf[2]/Amt/InstdAmt: is not a positive amount', (xml) => xml.replace('>2.00<', '>2.001<')],
    ['/DbtrAcct/Id/IBAN: is not a valid IBAN', (xml) => xml.replace(/<IBAN>DE\d\d/, '<IBAN>DE00')],
    ['/ReqdExctnDt', (xml) => xml.replace(/<Dt>.*?</, '<Dt>2027-02-30<')],
  ])('is refused with “%s”, and books nothing', async (cause, spoil) => {
    const { xml, ids } = newFile({ amounts: [1, 2] });
    const response = await post(spoil(xml));
    expect(response.status).toBe(400);
    expect(await response.text()).toContain(cause);
    expect(await paid(...ids)).toEqual([]);
  });
});

describe('a statement', () => {
  test('adds up, and repeats an earlier one’s entries as they were', async () => {
    const { xml, id, iban, messageId } = newFile({ amounts: [100, 0.1] });
    await sandbox.uploadFile(xml);
    const first = await statementOf(iban);
    expect(first).toMatchObject({ opening: '10000000.00', closing: '9999899.90' });
    expect(first.entries[0]).toMatchObject({
      Amt: '100.00',
      CdtDbtInd: 'DBIT',
      NtryDtls: {
        TxDtls: {
          Refs: { MsgId: messageId, EndToEndId: endToEndId(id) },
          RltdPties: { Cdtr: { Pty: { Nm: 'Acme' } }, CdtrAcct: { Id: { IBAN } } },
          RmtInf: { Ustrd: 'INV 1' },
        },
      },
    });

    advanceClock(2 * DAY_SECONDS);
    await sandbox.returnPayment(id, { reason: 'AC01', fee: '5' });
    await sandbox.addDebit({ iban, amount: '2.5', kind: 'fee' });
    const second = await statementOf(iban);
    expect(second.id).not.toBe(first.id);
    expect(second.entries.slice(0, 2)).toEqual(first.entries);
    expect(await statementOf(iban, { to: dayAfter(-1) })).toMatchObject({
      closing: first.closing,
      entries: first.entries,
    });
    expect(await statementOf(iban, { from: dayAfter(0) })).toMatchObject({
      opening: first.closing,
      closing: '9999992.40',
      entries: [
        {
          Amt: '95.00',
          CdtDbtInd: 'CRDT',
          NtryDtls: { TxDtls: { Refs: { EndToEndId: endToEndId(id) }, RtrInf: { Rsn: { Cd: 'AC01' } } } },
        },
        { Amt: '2.50', CdtDbtInd: 'DBIT', BkTxCd: { Domn: { Fmly: { SubFmlyCd: 'CHRG' } } } },
      ],
    });
  });

  test('has a payment come back only once, and never for less than nothing', async () => {
    const { xml, id, iban } = newFile();
    await sandbox.uploadFile(xml);
    await expect(sandbox.returnPayment(id, { fee: '12.50' })).rejects.toThrow('below 12.50 EUR');
    await sandbox.returnPayment(id);
    await expect(sandbox.returnPayment(id)).rejects.toThrow('already come back');
    expect((await statementOf(iban)).closing).toBe('10000000.00');
  });

  test('keeps each currency apart, and shows an overdraft', async () => {
    const { xml, iban } = newFile();
    await sandbox.uploadFile(xml.replace('Ccy="EUR"', 'Ccy="KWD"'));
    await sandbox.addDebit({ iban, amount: '10000001' });
    expect(statementsIn(await sandbox.statement(iban))).toMatchObject([
      { Acct: { Ccy: 'EUR' }, Bal: [{}, { Amt: '1.00', CdtDbtInd: 'DBIT' }] },
      { Acct: { Ccy: 'KWD' }, Bal: [{}, { Amt: '9999987.500', CdtDbtInd: 'CRDT' }] },
    ]);
  });

  test('keeps text as text, in whatever encoding it came', async () => {
    const { xml, iban } = newFile();
    const latin = xml.replace('UTF-8', 'ISO-8859-1').replace('Acme', 'Mü&#223; &lt;b&gt; &amp;amp; Co');
    await sandbox.uploadFile(new Uint8Array(Buffer.from(latin, 'latin1')));
    expect(await sandbox.statement(iban)).toContain('<Nm>Müß &lt;b&gt; &amp;amp; Co</Nm>');
  });

  test('of the relay’s account has its payments', async () => {
    const { agent, person } = await newUser(sandbox);
    const { id, url } = await agent.transfer({ from_account: 'instant' });
    await person.complete(url);
    await expect.poll(async () => (await agent.read(id)).status).toBe('completed');
    expect((await statementOf(INSTANT_IBAN)).entries).toMatchObject([
      {
        Amt: '12.50',
        BookgDt: { Dt: dayAfter(0) },
        NtryDtls: { TxDtls: { Refs: { EndToEndId: endToEndId(id) } } },
      },
    ]);
  });

  test.each([
    ['DE00', {}, 'not a valid IBAN'],
    [IBAN, { to: '31.03.2027' }, 'not a day'],
    [IBAN, { from: '2020-02-01', to: '2020-01-01' }, 'can’t start on 2020-02-01'],
  ])('of %s for %j is refused', async (iban, days, cause) => {
    await expect(sandbox.statement(iban, days)).rejects.toThrow(cause);
  });
});

test('the bank remembers files, returns and debits after a restart', async () => {
  const database = await openPglite();
  onTestFinished(() => database.close());
  const { xml, id, iban } = newFile();
  async function during<T>(work: (bank: ReturnType<typeof sandboxControls>) => Promise<T>): Promise<T> {
    const port = await freePorts(2);
    const companyAccounts = [{ id: 'main', iban }];
    const running = await startNeighbours({
      origin: sandbox.origin,
      identityPort: port,
      bankPort: port + 1,
      db: database.db,
      companyAccounts,
    });
    const bank = sandboxControls({ identityUrl: running.identity.issuer, bankUrl: running.bank.issuer });
    return work(bank).finally(() => running.close());
  }

  const [before] = await during(async (bank) => {
    await bank.uploadFile(xml);
    await bank.returnPayment(id);
    await bank.addDebit({ iban, amount: '1' });
    return statementsIn(await bank.statement(iban));
  });
  expect(before.Ntry).toHaveLength(3);
  await during(async (bank) => {
    expect(await bank.uploadFile(xml)).toContain('DU01');
    expect(statementsIn(await bank.statement(iban))[0].Ntry).toEqual(before.Ntry);
    expect((await bank.ledger(id)).payments).toMatchObject([{ payer: 'main' }]);
  });
});

describe('the bank’s page', () => {
  async function download(page: Page, name: string): Promise<string> {
    const [file] = await Promise.all([
      page.waitForEvent('download'),
      page.getByRole('link', { name }).click(),
    ]);
    return readFile(await file.path(), 'utf8');
  }
  const choose = (page: Page, xml: string) =>
    page
      .getByLabel('Payment file', { exact: true })
      .setInputFiles({ name: 'payments.xml', mimeType: 'text/xml', buffer: Buffer.from(xml) });

  test('does each thing once, whatever is pressed twice, reloaded or gone back to', async () => {
    const browser = await launchChromium();
    onTestFinished(() => browser.close());
    const { page, violations } = await openProfile(browser, 'alice');
    const { xml, ids, iban } = newFile({ amounts: [10, 20, 1250] });
    await page.goto(sandbox.playgroundUrl);
    await leaveBy(page.getByRole('link', { name: "the bank's page" }));

    await choose(page, 'name,amount');
    await page.getByLabel('Payments to reject').fill('2');
    await press(page, 'Upload');
    expect(await page.getByRole('alert').innerText()).toContain('not well-formed XML');
    await checkPage(page, 'bank-files-refused');

    await choose(page, xml.replace('Acme', '&lt;i&gt;Acme&lt;/i&gt;'));
    await pressTwice(page, 'Upload');
    await page.reload();
    expect(await page.getByRole('status').innerText()).toContain('2 booked, 0 waiting and 1 rejected');
    expect(reportIn(await download(page, 'Download status report')).OrgnlGrpInfAndSts.GrpSts).toBe('PART');
    expect(await page.getByRole('table').innerText()).toContain('<i>Acme</i>');
    await checkPage(page, 'bank-files-uploaded');

    await page.getByLabel('Payment', { exact: true }).selectOption({ index: 1 });
    await pressTwice(page, 'Return payment');
    expect(await page.getByRole('status').innerText()).toContain('came back');

    await page.getByLabel('Amount in EUR').fill('7');
    await pressTwice(page, 'Add debit');
    await page.reload();
    await page.goBack();
    await page.getByLabel('Amount in EUR').fill('8');
    await press(page, 'Add debit');
    await checkPage(page, 'bank-files-statement');

    const [{ Ntry: entries }] = statementsIn(await download(page, 'Download statement'));
    expect(entries).toMatchObject(['10.00', '1250.00', '1250.00', '7.00', '8.00'].map((Amt) => ({ Amt })));
    expect(await paid(...ids)).toEqual(['10.00', '1250.00']);

    await page.getByLabel('First day').fill(dayAfter(2));
    await press(page, 'Show');
    expect(await page.getByRole('alert').innerText()).toContain('can’t start on');
    expect(await page.getByLabel('Account', { exact: true }).inputValue()).toBe(iban);
    expect(violations).toEqual([]);
  });

  test('books one debit when the same form arrives twice', async () => {
    const { iban } = newPayee();
    const form = new URLSearchParams({ iban, amount: '3', id: endToEndId(newId('auth')) });
    const send = () => fetch(`${sandbox.bankUrl}/sandbox/page/debit`, { method: 'POST', body: form });
    await Promise.all([send(), send()]);
    expect((await statementOf(iban)).entries).toHaveLength(1);
  });
});

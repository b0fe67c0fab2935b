import { gzipSync } from 'node:zlib';
import { strToU8, zipSync } from 'fflate';
import { describe, expect, test } from 'vitest';
import type { Detail, Entry } from '../../src/iso20022/documents.ts';
import { readBankFile } from '../../src/iso20022/read.ts';
import { BANK_FILE } from '../../src/providers/bank-file/rail.ts';
import { bytesOf, camt, pain002, piecesOf, type EntryInput } from './files.ts';
import { ACCOUNTS, draftOf, fileOf, orderOf } from './payments.ts';

const [account, iban, day] = ['DE89370400440532013000', 'NL91ABNA0417164300', '2027-01-04'];
const euros = (minor: bigint): object => ({ minor, currency: 'EUR' });
const withEntry = (entry: Partial<EntryInput>, version = 8): string =>
  camt({ account, entries: [{ amount: '10.00', day, ...entry }] }, { version });
const simple = withEntry({ details: [{ name: 'Müller & Söhne' }] });

async function entriesOf(file: string): Promise<Entry[]> {
  return (await piecesOf(file)).flatMap((piece) => (piece.kind === 'entries' ? piece.entries : []));
}

async function detailsOf(file: string): Promise<Detail[]> {
  return (await entriesOf(file)).flatMap((entry) => entry.details);
}

describe('statements', () => {
  const kinds = (['camt.052', 'camt.053', 'camt.054'] as const).flatMap((message) =>
    [2, 4, 8, 13].map((version) => ({ message, version })),
  );
  test.each(kinds)('$message in version $version', async (kind) => {
    const ids = { endToEndId: 'E1', instructionId: 'I1' };
    const batch = { messageId: 'M1', batchId: 'B1' };
    const details = [
      {
        ...ids,
        amount: '9.5',
        instructed: '1200 JPY',
        charges: '0.50',
        name: 'Acme',
        account: iban,
        text: 'a\nb',
      },
      { amount: '0.50000', endToEndId: 'NOTPROVIDED' },
    ];
    const period = { from: day, to: day };
    const entries = [
      { amount: '10', day, reference: 'R1', batch, text: 'Batch', details },
      { amount: '99.00', day, status: 'PDNG', details },
    ];
    const [opening, closing] = [
      { amount: '4.00', day },
      { amount: '-6.00', day },
    ];

    expect(
      await piecesOf(camt({ account, id: 'S', sequence: 7, period, opening, closing, entries }, kind)),
    ).toEqual([
      {
        kind: 'statement',
        statement: {
          message: kind.message,
          id: 'S',
          account: { iban: account },
          sequence: 7,
          period,
          opening: { ...euros(400n), day },
          closing: { ...euros(-600n), day },
        },
      },
      {
        kind: 'entries',
        entries: [
          {
            day,
            isDebit: true,
            money: euros(1000n),
            reference: 'R1',
            batch,
            details: [
              {
                ...ids,
                ...batch,
                money: euros(950n),
                instructed: { minor: 1200n, currency: 'JPY' },
                charges: euros(50n),
                counterparty: { name: 'Acme', account: { iban } },
                text: 'a b Batch',
                isReturn: false,
              },
              { ...batch, money: euros(50n), counterparty: {}, text: 'Batch', isReturn: false },
            ],
          },
        ],
      },
    ]);
  });

  test.each<[Partial<EntryInput>, Partial<Record<keyof Detail, unknown>>]>([
    [{ batch: { batchId: 'B' } }, { money: euros(1000n), batchId: 'B' }],
    [{ details: [{ amount: '11.00 USD' }] }, { money: euros(1000n) }],
    [{ details: [{ instructed: '80.00 CNH' }] }, { instructed: undefined }],
    [
      { isDebit: false, details: [{ returnReason: 'AC04' }] },
      { isReturn: true, returnReason: 'AC04' },
    ],
    [{ isDebit: false, code: 'PMNT/ICDT/RRTN' }, { isReturn: true }],
    [{ isDebit: false, isReversal: true }, { isReturn: true }],
    [{ isReversal: false }, { isReturn: false, category: undefined }],
    [{ code: 'ACMT/MDOP/CHRG' }, { category: 'fee' }],
    [{ code: 'PMNT/RDDT/ESDD' }, { category: 'direct_debit' }],
    [{ details: [{ purpose: 'SALA' }] }, { category: 'payroll' }],
    [{ text: `a\u202e${'b'.repeat(497)}🙂` }, { text: `a ${'b'.repeat(497)}` }],
  ])('reads the only detail of entry %#', async (entry, expected) => {
    expect(await detailsOf(withEntry(entry))).toMatchObject([expected]);
  });

  test('keeps apart two batches in one entry', async () => {
    const group = (id: string): string =>
      `<NtryDtls><Btch><PmtInfId>${id}</PmtInfId><TtlAmt Ccy="EUR">5</TtlAmt></Btch></NtryDtls>`;
    expect(
      await entriesOf(withEntry({}).replace('</Ntry>', `${group('A')}${group('B')}</Ntry>`)),
    ).toMatchObject([
      { batch: undefined, details: [{ batchId: 'A', money: euros(500n) }, { batchId: 'B' }] },
    ]);
  });

  test('gives no share for a credit within a debit', async () => {
    const file = withEntry({ details: [{ amount: '12' }, { amount: '2' }] }).replace(
      '>2</Amt><CdtDbtInd>DBIT',
      '>2</Amt><CdtDbtInd>CRDT',
    );
    expect(await detailsOf(file)).toMatchObject([{ money: euros(1200n) }, { money: undefined }]);
  });

  test('gives each statement before its entries, and those in parts', async () => {
    const entries = Array.from({ length: 1200 }, () => ({ amount: '1', day }));
    const pieces = await piecesOf(camt([{ account, entries }, { account: '12345' }]));
    const parts = pieces.slice(1, -1).map((piece) => (piece.kind === 'entries' ? piece.entries.length : NaN));
    expect(parts.length).toBeGreaterThan(1);
    expect(parts.reduce((a, b) => a + b)).toBe(1200);
    expect(pieces.at(-1)).toMatchObject({ statement: { account: { number: '12345' } } });
  });

  test.each<[string, string | Uint8Array]>([
    ['prefixes', simple.replace(/<(\/?)(?=[A-Z])/g, '<$1n:').replace('xmlns', 'xmlns:n')],
    ['an envelope', simple.replace(/<Document.*/, '<Envelope><AppHdr><Id>1</Id></AppHdr>$&</Envelope>')],
    ['CDATA', simple.replace('&amp;', '<![CDATA[&]]>')],
    ['a blank first line', `\r\n${simple}`],
    ['a byte order mark', `\ufeff${simple}`],
    ['ISO-8859-1', Buffer.from(simple.replace('UTF-8', 'ISO-8859-1'), 'latin1')],
    ['UTF-16', Buffer.from(`\ufeff${simple}`, 'utf16le')],
    ['a ZIP', zipSync({ 'a/b.xml': strToU8(simple), '__MACOSX/._b.xml': strToU8('x') })],
  ])('reads the same with %s, byte by byte', async (_, file) => {
    expect(await piecesOf(file, 1)).toEqual(await piecesOf(simple));
  });
});

test.each([3, 10])('reads a status on each level of a pain.002 in version %i', async (version) => {
  const payments = [{ endToEndId: 'E', status: 'RJCT', reasons: ['AC04', 'AM05'], text: 'Closed' }];
  const file = pain002(
    {
      id: 'R',
      originalMessageId: 'M',
      status: 'PART',
      batches: [
        { batchId: 'A', payments },
        { batchId: 'B', status: 'RVNM' },
      ],
    },
    { version },
  );
  const bare = (code: string): object => ({ code, reasons: [], text: '' });
  const batches = [
    {
      batchId: 'A',
      payments: [{ endToEndId: 'E', status: { code: 'RJCT', reasons: ['AC04', 'AM05'], text: 'Closed' } }],
    },
    { batchId: 'B', status: bare('RVNM'), payments: [] },
  ];
  expect(await piecesOf(file)).toEqual([
    { kind: 'report', report: { id: 'R', originalMessageId: 'M', status: bare('PART'), batches } },
  ]);
});

describe('refusals', () => {
  const stored = (): Buffer => Buffer.from(zipSync({ 'a.xml': strToU8(simple) }, { level: 0 }));
  const [encrypted, changed] = [stored(), stored()];
  encrypted[encrypted.indexOf('PK\x01\x02') + 8] = 1;
  encrypted.writeUInt32LE(Buffer.byteLength(simple) + 12, encrypted.indexOf('PK\x01\x02') + 20);
  changed.write('9', changed.indexOf('10.00'));

  test.each<[string, string | Uint8Array]>([
    ['empty', ''],
    ['empty', ' \n'],
    ['a PDF', '%PDF-1.7\n'],
    ['a CSV', 'Account statement\r\nDate;Amount\r\n04.01.2027;-850,00\r\n'],
    ['an MT940', ':20:STARTUMS\r\n:25:37040044/0532013000\r\n:60F:C270104EUR1,00\r\n'],
    ['a web page', '<!DOCTYPE html><html></html>'],
    ['gzip', gzipSync(simple)],
    ['not XML', Buffer.from([0x89, 0x50, 0x4e, 0x47, 0, 1])],
    ['pain.001', BANK_FILE.render(fileOf([orderOf(draftOf(), ACCOUNTS.german)], ACCOUNTS.german)).bytes],
    ['no statement or status report', '<Invoice><Id>1</Id></Invoice>'],
    ['DTD', simple.replace('<Document', '<!DOCTYPE d [<!ENTITY a "b">]><Document')],
    ['not well-formed', simple.replace('&amp;', '&a;')],
    ['not in the encoding', Buffer.from(simple, 'latin1')],
    ['unknown character encoding', simple.replace('UTF-8', 'KLINGON')],
    ['encrypted', encrypted],
    ['checksum', changed],
    ['ZIP is damaged, or cut off', stored().subarray(0, 200)],
    ['ZIP is empty', zipSync({})],
    ['spreadsheet', zipSync({ '[Content_Types].xml': strToU8('<a/>') })],
    ['File 2 of 2 in the ZIP: The file is a PDF', zipSync({ a: strToU8(simple), b: strToU8('%PDF-') })],
    ['itself a ZIP', zipSync({ a: stored() })],
    ['more decimal places than EUR', withEntry({ amount: '10.001' })],
    ['not a plain decimal', withEntry({ amount: '10,00' })],
    ['not a plain decimal', withEntry({ amount: '-10' })],
    ['not a plain decimal', withEntry({ amount: '' })],
    ['too large', withEntry({ amount: '9'.repeat(17) })],
    [
      'too large',
      withEntry({ details: [{ charges: '9'.repeat(16) }] }).replace(/<Rcrd>.*<\/Rcrd>/, '$&'.repeat(10)),
    ],
    ['entry outside a statement', simple.replace(/(<Ntry>.*<\/Ntry>)(.*)(?=<\/Document>)/, '$2$1')],
    ['no known currency', withEntry({ amount: '1 ABC' })],
    ['date that is not valid', withEntry({ day: '2027-02-29' })],
    ['date that is not valid', withEntry({ day: '04.01.2027' })],
    ['neither booked nor pending', withEntry({ status: 'DONE' })],
    ['neither debit nor credit', simple.replace('DBIT', 'D')],
    ['more than 140 characters', withEntry({ reference: 'x'.repeat(141) })],
  ])('names the cause: %s', async (cause, file) => {
    await expect(piecesOf(file)).rejects.toMatchObject({
      code: 'unreadable_file',
      message: expect.stringContaining(cause),
    });
  });

  test('a file is refused wherever it is cut', async () => {
    const bytes = Buffer.from(simple);
    for (let length = 1; length < bytes.length; length++)
      await expect(piecesOf(bytes.subarray(0, length))).rejects.toThrow('cut off');
  });

  test('a failed upload is not blamed on the file', async () => {
    const failure = new Error('Connection reset');
    async function* upload(): AsyncGenerator<Uint8Array> {
      yield* bytesOf(stored());
      throw failure;
    }
    await expect(readBankFile(upload()).next()).rejects.toBe(failure);
  });
});

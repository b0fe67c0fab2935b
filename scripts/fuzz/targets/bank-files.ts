// Statements and status reports: as bytes, and as well-formed XML with elements changed.
import assert from 'node:assert/strict';
import XmlBuilder from 'fast-xml-builder';
import { XMLParser } from 'fast-xml-parser';
import { strToU8, zipSync } from 'fflate';
import { sumOf } from '../../../src/values/totals.ts';
import { rowsOf, type Known } from '../../../src/books/match.ts';
import type { Transfer } from '../../../src/authorizations/terms.ts';
import type { Entry, Piece } from '../../../src/iso20022/documents.ts';
import { camt, pain002, piecesOf, type StatementInput } from '../../../test/iso20022/files.ts';
import { edited, editsWith } from '../edits.ts';
import { mutationsOf } from '../mutations.ts';
import { assertDay, assertOneLine, assertStorable, refused, type Target } from '../target.ts';

const day = '2027-02-28';
const STATEMENT: StatementInput = {
  account: 'DE89370400440532013000',
  sequence: 7,
  period: { from: '2027-02-01', to: day },
  opening: { amount: '-10.00', day: '2027-01-31' },
  closing: { amount: '9999999999999000.00', day },
  entries: [
    {
      amount: '30.50',
      day,
      batch: { messageId: 'M1', batchId: 'B1' },
      details: [
        { amount: '10.50', charges: '0.50', endToEndId: 'E1', name: 'Müller', account: 'NL91ABNA0417164300' },
        { amount: '20', instructed: '21.70 USD', endToEndId: 'E2', creditorReference: 'RF18539007547034' },
      ],
    },
    {
      amount: '9999999999999040.50',
      day,
      isDebit: false,
      code: 'PMNT/ICDT/RRTN',
      reference: 'R2',
      text: 'Retour',
      details: [{ charges: '9999999999999040.50', returnReason: 'AC04', text: 'Invoice 7' }],
    },
    { amount: '1', day, status: 'PDNG' },
  ],
};
const REPORT = pain002({
  originalMessageId: 'M1',
  status: 'PART',
  batches: [
    { batchId: 'B1', payments: [{ endToEndId: 'E1', status: 'RJCT', reasons: ['AC04'], text: 'Closed' }] },
  ],
});
const SMALL = camt(
  { account: '12345', entries: [{ amount: '5', day, text: 'Gebühr' }] },
  { message: 'camt.054' },
);
const FILES = [camt(STATEMENT), camt(STATEMENT, { message: 'camt.052', version: 2 }), SMALL, REPORT];

const inUtf16 = (xml: string) => Buffer.from(`\ufeff${xml}`, 'utf16le');
const zipOf = (level: 0 | 6, ...files: string[]) =>
  zipSync(Object.fromEntries(files.map((xml, n) => [`${n}.xml`, strToU8(xml)])), { level, mtime: day });

const words = [
  ...'Ntry NtryDtls TxDtls Btch Stmt Bal Chrgs Rcrd RvslInd TxInfAndSts BkToCstmrStmt CstmrPmtStsRpt'.split(
    ' ',
  ),
  ...'BOOK PDNG CRDT DBIT JPY KWD NOTPROVIDED true 9999999999999999 0000-01-01 2027-02-29 9999-12-31'.split(
    ' ',
  ),
];

export const bankFileBytes: Target = {
  inputs: mutationsOf(
    [
      ...FILES,
      inUtf16(SMALL),
      inUtf16(REPORT).swap16(),
      Buffer.from(SMALL.replace('UTF-8', 'ISO-8859-1'), 'latin1'),
      SMALL.replace('"1.0"', '"1.1"').replace('ü', '&#x1;<![CDATA[<]]><!-- -->'),
      zipOf(6, SMALL, REPORT),
      zipOf(0, REPORT),
    ],
    [
      ...words,
      ...'&#0; &#xD800; &#x1F600; <![CDATA[ ]]> <!DOCTYPE <a> </a> Shift_JIS UTF-16 :20:'.split(' '),
    ],
  ),
  async check(input) {
    const pieces = await read(input);
    const chunkSize = 64 + (input.length % 61);
    assert.deepEqual(await read(input, chunkSize), pieces, 'It does not matter how a file arrives');
    return pieces !== undefined;
  },
};

const XML_OPTIONS = { ignoreAttributes: false, parseTagValue: false };
const [parser, builder] = [new XMLParser(XML_OPTIONS), new XmlBuilder(XML_OPTIONS)];
const TREES = FILES.map((xml): object => parser.parse(xml).Document);

export const bankFileElements: Target = {
  inputs: editsWith(words),
  async check(input) {
    const xml = xmlOf(edited(TREES, input)[1]);
    const pieces = await read(xml);
    if (!pieces) return false;
    const packed = input.length % 8 === 0 ? zipOf(0, xml) : inUtf16(xml);
    assert.deepEqual(await read(packed), pieces, 'A ZIP or another encoding holds the same');
    const entries = pieces.flatMap((piece) => (piece.kind === 'entries' ? piece.entries : []));
    const statuses = statusesIn(parser.parse(xml));
    if (pieces.some(({ kind }) => kind === 'statement'))
      assert(entries.length >= statuses.filter((status) => status === 'BOOK').length, 'No entry is lost');
    assert(entries.length <= statuses.filter((status) => status !== 'PDNG').length, 'No entry is made up');
    return true;
  },
};

/** Nothing for a tree that no XML can hold, such as one with an object for an attribute. */
function xmlOf(tree: object): string {
  try {
    return builder.build({ Document: tree }).toWellFormed();
  } catch {
    return '';
  }
}

/** Of every entry, by another parser, and wherever it stands. */
function statusesIn(tree: unknown): unknown[] {
  if (typeof tree !== 'object' || tree === null) return [];
  const entries = 'Ntry' in tree ? ([tree.Ntry].flat() as { Sts?: { Cd?: unknown } }[]) : [];
  return [...entries.map(({ Sts }) => Sts?.Cd ?? Sts), ...Object.values(tree).flatMap(statusesIn)];
}

async function read(file: string | Uint8Array, chunkSize?: number): Promise<Piece[] | undefined> {
  const pieces = await piecesOf(file, chunkSize).catch(refused);
  assertStorable(pieces);
  for (const piece of pieces ?? []) {
    if (piece.kind === 'entries') piece.entries.forEach(judgeEntry);
    if (piece.kind !== 'statement') continue;
    const { period, opening, closing } = piece.statement;
    for (const one of [period?.from, period?.to, opening?.day, closing?.day]) if (one) assertDay(one);
  }
  return pieces;
}

const PAYMENT = {
  id: 'auth_1',
  amountMinor: 1000n,
  terms: { amount: '10.00', currency: 'EUR', payee: { name: 'Müller', iban: 'NL91ABNA0417164300' } },
} as Transfer;
const KNOWN: Known = {
  paymentIn: ({ endToEndId }) => (endToEndId ? PAYMENT : undefined),
  batchIn: ({ batchId }) => batchId,
  namesStranger: () => false,
};

function judgeEntry(entry: Entry): void {
  assertDay(entry.day);
  for (const { text, counterparty } of entry.details) assertOneLine(text + (counterparty.name ?? ''));
  const rows = rowsOf(entry, { id: '1', statementId: '1', accountId: 'main', isFinal: true }, KNOWN);
  assertStorable(rows);
  assert(rows.every(({ amountMinor }) => amountMinor >= 0n));
  assert.equal(
    sumOf(rows.map(({ amountMinor }) => amountMinor)),
    entry.money.minor,
    'An entry’s rows add up',
  );
}

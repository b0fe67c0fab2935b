import { XMLParser } from 'fast-xml-parser';
import { describe, expect, test } from 'vitest';
import type { Payee } from '../../src/payees/payee.ts';
import type { SourceAccount } from '../../src/policy/policy.ts';
import { BANK_FILE } from '../../src/providers/bank-file/rail.ts';
import type { PaymentDraft } from '../../src/providers/contract.ts';
import type { FileOrder } from '../../src/providers/file-rail.ts';
import { orRefusal } from '../../src/values/refusal.ts';
import { expectedOfAqBanking, readWithAqBanking } from './aqbanking.ts';
import { ACCOUNTS, draftOf, fileOf, FORMATS, orderOf, randomOrders } from './payments.ts';

const { german, swiss } = ACCOUNTS;
const iban = 'NL91ABNA0417164300';
const address = { town: 'Somewhere', country: 'US' };
const RF = 'RF18539007547034';
const QR = '210000000003139471430009017';
const qrPayee = { name: 'Muster AG', iban: 'CH4431999123000889012', address };
const inUs = { name: 'Acme', account: { country: 'US', bank_code: '021000021', number: '1234' } };
const dollars = { minor: 100n, currency: 'USD' };

const prepare = (changes: Partial<PaymentDraft>, from: SourceAccount = german) =>
  BANK_FILE.prepare(draftOf(changes), from);
const xmlOf = (file: FileOrder): string => BANK_FILE.render(file).bytes.toString();
const written = (changes: Partial<PaymentDraft>, from: SourceAccount = german): string =>
  xmlOf(fileOf([orderOf(draftOf(changes), from)], from));

describe('preparing', () => {
  test.each([
    ['Müller & Söhne', 'Muller + Sohne'],
    ['Mu\u0308ller', 'Muller'],
    ['Łódź Straße Ørsted', 'Lodz Strasse Orsted'],
    ['Nguyễn Đức', 'Nguyen Duc'],
    ['L’Été – «Paris» n°5', "L'Ete - 'Paris' no5"],
    ['ＡＣＭＥ　１', 'ACME 1'],
  ])('converts %s', (name, converted) => {
    expect(prepare({ payee: { name, iban } }).payee.name).toBe(converted);
  });

  test.each([
    '株式会社',
    'Acme 商事',
    'ООО Ромашка',
    'Аcme',
    '🙂',
    '1½ Ltd',
    '<b>',
    '&',
    '---',
    'ß'.repeat(36),
  ])('refuses the name %s', (name) => {
    expect(orRefusal(() => prepare({ payee: { name, iban } }))).toMatchObject({
      code: 'invalid_text',
      message: expect.stringContaining('payee.name'),
    });
  });

  const mexican: Payee = { name: 'A', address, account: { country: 'MX', bank_code: '012', number: '1' } };
  test.each<[string, Partial<PaymentDraft>, string]>([
    [
      'a destination',
      { payee: { name: 'A', destination: { provider: 'p', account: 'a' } } },
      'unsupported_payee',
    ],
    ['a billion euros', { money: { minor: 10n ** 11n, currency: 'EUR' } }, 'invalid_amount'],
    ['15 digits', { money: { minor: 10n ** 14n, currency: 'USD' } }, 'invalid_amount'],
    ['no address in the US', { payee: inUs, money: dollars }, 'invalid_address'],
    ['no address in SEPA outside the EEA', { payee: { name: 'A', iban: swiss.iban } }, 'invalid_address'],
    ['dollars abroad with no BIC', { money: dollars }, 'invalid_bic'],
    ['an unknown kind of bank code with no BIC', { payee: mexican }, 'invalid_bic'],
    ['dollars to a QR-IBAN', { payee: qrPayee, money: dollars, creditorReference: QR }, 'invalid_currency'],
    [
      'a town that grows too long',
      { payee: { name: 'A', iban, address: { ...address, town: 'ß'.repeat(18) } } },
      'invalid_text',
    ],
    ['a reference that grows too long', { reference: '€'.repeat(47) }, 'invalid_text'],
    ['an invoice number that can’t be written', { invoiceNumber: '請求1' }, 'invalid_text'],
  ])('refuses %s', (_, changes, code) => {
    expect(orRefusal(() => prepare(changes))).toMatchObject({ code });
  });

  test('says an account’s type only within its country', () => {
    const payee: Payee = { ...inUs, address, account: { ...inUs.account, type: 'savings' } };
    const { iban: _iban, ...rest } = german;
    const american = { ...rest, account: inUs.account };
    expect(written({ payee, money: dollars }, american)).toContain('</Id><Tp><Cd>SVGS</Cd></Tp></CdtrAcct>');
    expect(written({ payee, money: dollars })).not.toContain('SVGS');
  });

  test('chooses what the payee reads', () => {
    expect(prepare({}).reference).toBeNull();
    expect(prepare({ invoiceNumber: 'RE_17' }).reference).toBe('RE-17');
    expect(prepare({ invoiceNumber: '17', reference: 'März' }).reference).toBe('Marz');
    expect(prepare({ invoiceNumber: '17', reference: '三月', creditorReference: RF }).reference).toBeNull();
  });

  test.each(Object.values(ACCOUNTS))('passes its own result unchanged, account %#', async (from) => {
    for (const { money, payee, reference, creditorReference } of await randomOrders(1, from)) {
      const text = (creditorReference ? creditorReference.text : reference) ?? null;
      const again = prepare(
        { money, payee, reference: text, creditorReference: creditorReference?.value },
        from,
      );
      expect(again).toStrictEqual({ payee, reference: text });
    }
  });

  test('says what an account lacks', () => {
    expect(Object.values(ACCOUNTS).map((account) => BANK_FILE.problemWith(account))).toEqual([
      undefined,
      undefined,
      undefined,
    ]);
    expect(BANK_FILE.problemWith({ ...german, iban: undefined })).toContain('iban');
    expect(BANK_FILE.problemWith({ ...german, holder: undefined })).toContain('holder');
    expect(BANK_FILE.problemWith({ ...german, holder: '株式会社' })).toContain('Latin');
    expect(BANK_FILE.problemWith({ ...ACCOUNTS.american, account: mexican.account })).toContain('bic');
  });
});

describe('rendering', () => {
  test.each(FORMATS)('AqBanking reads %s back to the same payments', async (format) => {
    const file = fileOf(await randomOrders(7, german), german, format);
    expect(readWithAqBanking(BANK_FILE.render(file).bytes)).toEqual(expectedOfAqBanking(file));
    expect(xmlOf(file)).toBe(xmlOf(structuredClone(file)));
  });

  test('makes a batch for each day, currency and service level, with sums that add up', () => {
    const abroad = { name: 'A', iban: 'KW81CBKU0000000000001234560101', bic: 'CBKUKWKW', address };
    const orders = [
      orderOf(draftOf(), german, 1, '2027-01-05'),
      orderOf(draftOf(), german, 2),
      orderOf(draftOf({ payee: abroad }), german, 3),
      orderOf(draftOf({ payee: abroad, money: { minor: 1n, currency: 'KWD' } }), german, 4),
      orderOf(draftOf({ payee: abroad, money: { minor: 7n, currency: 'JPY' } }), german, 5),
      orderOf(draftOf(), german, 6),
    ];
    const file = fileOf(orders, german);
    const { bytes, batches } = BANK_FILE.render(file);
    const { GrpHdr, PmtInf } = new XMLParser({ parseTagValue: false }).parse(bytes).Document.CstmrCdtTrfInitn;
    const batch = (number: number, day: string, level: string, count: string, sum: string): object => ({
      PmtInfId: `${file.messageId}00${number}`,
      BtchBookg: 'false',
      ReqdExctnDt: { Dt: day },
      PmtTpInf: { SvcLvl: { Cd: level } },
      ChrgBr: level === 'SEPA' ? 'SLEV' : 'SHAR',
      NbOfTxs: count,
      CtrlSum: sum,
      Dbtr: { Nm: 'Backerei + Co' },
      DbtrAgt: { FinInstnId: { Othr: { Id: 'NOTPROVIDED' } } },
    });

    expect(GrpHdr).toMatchObject({ NbOfTxs: '6', CtrlSum: '3407.001', CreDtTm: '2027-01-02T09:30:00Z' });
    expect(PmtInf).toMatchObject([
      batch(1, '2027-01-04', 'NURG', '1', '850.00'),
      batch(2, '2027-01-04', 'SEPA', '2', '1700.00'),
      batch(3, '2027-01-04', 'NURG', '1', '7'),
      batch(4, '2027-01-04', 'NURG', '1', '0.001'),
      batch(5, '2027-01-05', 'SEPA', '1', '850.00'),
    ]);
    expect(batches[1]).toEqual({ id: `${file.messageId}002`, authorizationIds: ['payment-2', 'payment-6'] });
  });

  test('names a bank by its clearing code, and an account by its number', () => {
    expect(written({ payee: { ...inUs, address }, money: dollars })).toContain(
      '<ClrSysId><Cd>USABA</Cd></ClrSysId><MmbId>021000021</MmbId></ClrSysMmbId></FinInstnId></CdtrAgt>' +
        '<Cdtr><Nm>Acme</Nm><PstlAdr><TwnNm>Somewhere</TwnNm><Ctry>US</Ctry></PstlAdr></Cdtr>' +
        '<CdtrAcct><Id><Othr><Id>1234</Id>',
    );
  });

  test.each([
    [iban, RF, `<Issr>ISO</Issr></Tp><Ref>${RF}`],
    ['BE68539007547034', '+++090/9337/55493+++', '<Issr>BBA</Issr></Tp><Ref>090933755493'],
    ['FI2112345600000785', '1232', '</Tp><Ref>1232'],
  ])('writes the structured reference to %s alone', (account, creditorReference, expected) => {
    expect(
      written({ payee: { name: 'A', iban: account }, creditorReference, reference: 'Thanks' }),
    ).toContain(
      `<RmtInf><Strd><CdtrRefInf><Tp><CdOrPrtry><Cd>SCOR</Cd></CdOrPrtry>${expected}</Ref></CdtrRefInf></Strd></RmtInf>`,
    );
  });

  test('pays a QR-bill outside SEPA, with its text', () => {
    const xml = written({ payee: qrPayee, creditorReference: QR, reference: 'Thanks' }, swiss);
    expect(xml).toContain(
      `<Prtry>QRR</Prtry></CdOrPrtry></Tp><Ref>${QR}</Ref></CdtrRefInf><AddtlRmtInf>Thanks<`,
    );
    expect(xml).not.toContain('SEPA');
  });

  test('escapes markup, even in an order that was never prepared', () => {
    const order = { ...orderOf(draftOf(), german), reference: '</Ustrd>&' };
    expect(xmlOf(fileOf([order], german))).toContain('<Ustrd>&lt;/Ustrd&gt;&amp;</Ustrd>');
  });

  test('makes no file without payments, or without their days', () => {
    expect(() => xmlOf(fileOf([], german))).toThrow('0 batches');
    expect(() => xmlOf(fileOf([{ ...orderOf(draftOf(), german), executeOn: undefined }], german))).toThrow(
      'a day',
    );
  });
});

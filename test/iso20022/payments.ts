// Payments for a payment file: single ones, and seeded random ones with every kind of payee and reference.
import * as fc from 'fast-check';
import { readCreditorReference } from '../../src/payees/creditor-reference.ts';
import { parsePayee, type PayeeInput } from '../../src/payees/payee.ts';
import type { FileFormat, SourceAccount } from '../../src/policy/policy.ts';
import { BANK_FILE } from '../../src/providers/bank-file/rail.ts';
import type { PaymentDraft, TransferOrder } from '../../src/providers/contract.ts';
import type { FileOrder } from '../../src/providers/file-rail.ts';
import { parseReferences } from '../../src/requests/references.ts';

export const FORMATS: FileFormat[] = ['pain.001.001.09', 'pain.001.001.03'];

const company = { id: 'main', name: 'Main', time_zone: 'UTC', holder: 'Bäckerei & Co' };
export const ACCOUNTS = {
  german: { ...company, iban: 'DE89370400440532013000' },
  swiss: { ...company, iban: 'CH9300762011623852957', bic: 'UBSWCHZH80A' },
  american: { ...company, account: { country: 'US', bank_code: '021000021', number: '123456789' } },
} satisfies Record<string, SourceAccount>;

type Kind = [account: Omit<PayeeInput, 'name'>, currency: string, creditorReference?: string];

const local = (country: string, code: string): Pick<PayeeInput, 'account'> => ({
  account: { country, bank_code: code, number: '12345678' },
});

const KINDS: Kind[] = [
  [{ iban: 'NL91ABNA0417164300' }, 'EUR'],
  [{ iban: 'NL91ABNA0417164300', bic: 'ABNANL2A' }, 'USD'],
  [{ iban: 'NL91ABNA0417164300' }, 'EUR', 'RF18 5390 0754 7034'],
  [{ iban: 'BE68539007547034' }, 'EUR', '+++090/9337/55493+++'],
  [{ iban: 'FI2112345600000785' }, 'EUR', '1232'],
  [{ iban: 'NO9386011117947', bic: 'DNBANOKK' }, 'NOK', '79927398713'],
  [{ iban: 'SE4550000000058398257466', bic: 'ESSESESS' }, 'SEK', '79927398713'],
  [{ iban: 'DK5000400440116243', bic: 'DABADKKK' }, 'DKK', '000079927398713'],
  [{ iban: 'CH4431999123000889012', bic: 'POFICHBE' }, 'CHF', '210000000003139471430009017'],
  [{ iban: 'CH4431999123000889012', bic: 'POFICHBE' }, 'EUR', '210000000003139471430009017'],
  [{ iban: 'GB29NWBK60161331926819' }, 'EUR'],
  [{ iban: 'KW81CBKU0000000000001234560101', bic: 'CBKUKWKW' }, 'KWD'],
  [local('GB', '601613'), 'GBP'],
  [local('US', '021000021'), 'USD'],
  [local('JP', '0005001'), 'JPY'],
  [local('IN', 'HDFC0001234'), 'INR'],
  [local('MY', 'MBBEMYKL'), 'USD'],
  [{ ...local('MX', '012'), bic: 'BCMRMXMM' }, 'MXN'],
];

export function draftOf(changes: Partial<PaymentDraft> = {}): PaymentDraft {
  return {
    money: { minor: 85_000n, currency: 'EUR' },
    payee: { name: 'Acme BV', iban: 'NL91ABNA0417164300' },
    reference: null,
    creditorReference: undefined,
    invoiceNumber: null,
    ...changes,
  };
}

/** The order that a draft becomes once it is prepared, signed and released. */
export function orderOf(
  draft: PaymentDraft,
  from: SourceAccount,
  number = 1,
  day = '2027-01-04',
): TransferOrder {
  const { payee, reference } = BANK_FILE.prepare(draft, from);
  const structured = draft.creditorReference;
  return {
    kind: 'transfer',
    authorizationId: `payment-${number}`,
    endToEndId: `E2E${number}`,
    money: draft.money,
    payee,
    person: { issuer: 'https://id.example', subject: 'alice' },
    client: 'agent',
    from,
    executeOn: day,
    reference: [structured, reference].filter(Boolean).join(' ') || undefined,
    creditorReference: structured
      ? { ...readCreditorReference(structured, payee), text: reference ?? undefined }
      : undefined,
  };
}

export function fileOf(orders: TransferOrder[], from: SourceAccount, format = FORMATS[0]!): FileOrder {
  const createdAt = new Date('2027-01-02T09:30:00.123Z');
  return { messageId: '0123456789abcdef0123456789abcdef', createdAt, format, from, orders };
}

export async function randomOrders(
  seed: number,
  from: SourceAccount,
  ofEachKind = 20,
): Promise<TransferOrder[]> {
  const text = (maxLength: number): fc.Arbitrary<string> =>
    fc
      .string({ unit: fc.constantFrom(...Array.from('abXY19 äßØłé&"\'/–_.,()+?:;')), maxLength })
      .map((rest) => `A${rest}`);
  const optional = (maxLength: number) => fc.option(text(maxLength), { nil: undefined });
  const payment = fc.record({
    minor: fc.bigInt(1n, 99_999_999_999n),
    day: fc.constantFrom('2027-01-04', '2027-01-05', '2027-02-28'),
    name: text(34),
    address: fc.record({
      street: optional(34),
      building: optional(7),
      postcode: optional(7),
      town: text(16),
    }),
    hasAddress: fc.boolean(),
    reference: optional(69),
    invoiceNumber: fc.option(text(20)),
  });

  const samples = await fc.sample(payment, { seed, numRuns: KINDS.length * ofEachKind });
  return samples.map((random, number) => {
    const [account, currency, creditorReference] = KINDS[number % KINDS.length]!;
    const country = account.account?.country ?? account.iban!.slice(0, 2);
    const canLackAddress = from === ACCOUNTS.german && ['NL', 'BE', 'FI'].includes(country);
    const payee = parsePayee({
      name: random.name,
      ...(from.account && account.iban && { bic: `BANK${country}22` }),
      ...account,
      address: random.hasAddress || !canLackAddress ? { ...random.address, country } : undefined,
    });
    const references = parseReferences({ reference: random.reference, creditorReference }, payee);
    const draft = {
      money: { minor: random.minor, currency },
      payee,
      reference: references.reference,
      creditorReference: references.creditor_reference,
      invoiceNumber: random.invoiceNumber,
    };
    return orderOf(draft, from, number, random.day);
  });
}

// Writes a pain.001. Each object lists its members in the order of the schema, and an undefined one is left out.
import XmlBuilder from 'fast-xml-builder';
import type { ReferenceKind } from '../../payees/creditor-reference.ts';
import type { BankPayee } from '../../payees/payee.ts';
import type { FileFormat } from '../../policy/policy.ts';
import { minorDigits } from '../../values/currency.ts';
import { decimalAmount } from '../../values/money.ts';
import { totalsOf } from '../../values/totals.ts';
import type { TransferOrder } from '../contract.ts';
import type { FileOrder, RenderedFile } from '../file-rail.ts';
import { batchesOf, type BankOrder, type Batch } from './batches.ts';
import { debtorOf } from './debtor.ts';
import { bankOf, carriesBothReferences, isDomestic } from './route.ts';

/** All that differs between the two versions, in what is written here. */
interface Version {
  bicName: string;
  date(day: string): object | string;
}

const VERSIONS: Record<FileFormat, Version> = {
  'pain.001.001.09': { bicName: 'BICFI', date: (day) => ({ Dt: day }) },
  'pain.001.001.03': { bicName: 'BIC', date: (day) => day },
};

const SCOR = { CdOrPrtry: { Cd: 'SCOR' } };
const REFERENCE_TYPES: Record<ReferenceKind, object> = {
  rf: { ...SCOR, Issr: 'ISO' },
  belgian: { ...SCOR, Issr: 'BBA' },
  swiss_qr: { CdOrPrtry: { Prtry: 'QRR' } },
  kid: SCOR,
  ocr: SCOR,
  fik: SCOR,
  finnish: SCOR,
};

const ACCOUNT_TYPES = { checking: 'CACC', savings: 'SVGS' };

/** A batch first gets an empty one, in whose place its payments then go. */
const TRANSFER = 'CdtTrfTxInf';
const TRANSFERS_AT_ONCE = 50;

const UNNAMED_BANK = { FinInstnId: { Othr: { Id: 'NOTPROVIDED' } } };

// `jPath` would spell out each element's path, for callbacks that are not used here.
const OPTIONS = { ignoreAttributes: false, attributeNamePrefix: '@', jPath: false };
const builder = new XmlBuilder(OPTIONS);

/** The same order always gives the same bytes. Payees and references are written as they were signed. */
export function render(file: FileOrder): RenderedFile {
  const debtor = debtorOf(file.from);
  const batches = batchesOf(file, debtor);
  const version = VERSIONS[file.format];
  const frame = builder.build({
    '?xml': { '@version': '1.0', '@encoding': 'UTF-8' },
    Document: {
      '@xmlns': `urn:iso:std:iso:20022:tech:xsd:${file.format}`,
      CstmrCdtTrfInitn: {
        GrpHdr: {
          MsgId: file.messageId,
          CreDtTm: file.createdAt.toISOString().replace(/\.\d+/, ''),
          NbOfTxs: file.orders.length,
          CtrlSum: controlSum(file.orders),
          InitgPty: { Nm: debtor.name },
        },
        PmtInf: batches.map((batch) => paymentInformation(batch, debtor, version)),
      },
    },
  });
  const parts = frame
    .split(`<${TRANSFER}></${TRANSFER}>`)
    .flatMap((text, place) => [
      Buffer.from(text),
      ...transfers(batches[place]?.orders ?? [], debtor, version),
    ]);
  return {
    bytes: Buffer.concat(parts),
    batches: batches.map(({ id, orders }) => ({
      id,
      authorizationIds: orders.map((order) => order.authorizationId),
    })),
  };
}

function paymentInformation(batch: Batch, debtor: BankPayee, version: Version): object {
  return {
    PmtInfId: batch.id,
    PmtMtd: 'TRF',
    // Asks for one booking for each payment, so that the statement shows each end-to-end id.
    BtchBookg: false,
    NbOfTxs: batch.orders.length,
    CtrlSum: controlSum(batch.orders),
    PmtTpInf: { SvcLvl: { Cd: batch.isSepa ? 'SEPA' : 'NURG' } },
    ReqdExctnDt: version.date(batch.day),
    Dbtr: party(debtor),
    DbtrAcct: account(debtor),
    DbtrAgt: bank(debtor, version) ?? UNNAMED_BANK,
    ChrgBr: batch.isSepa ? 'SLEV' : 'SHAR',
    [TRANSFER]: '',
  };
}

/** A few at a time: as one string of a million pieces, a large file keeps the garbage collector busy. */
function* transfers(orders: BankOrder[], debtor: BankPayee, version: Version): Generator<Buffer> {
  for (let start = 0; start < orders.length; start += TRANSFERS_AT_ONCE) {
    const some = orders.slice(start, start + TRANSFERS_AT_ONCE);
    yield Buffer.from(builder.build({ [TRANSFER]: some.map((order) => transfer(order, debtor, version)) }));
  }
}

function transfer(order: BankOrder, debtor: BankPayee, version: Version): object {
  const { money, payee } = order;
  return {
    PmtId: { EndToEndId: order.endToEndId },
    Amt: { InstdAmt: { '@Ccy': money.currency, '#text': decimalAmount(money) } },
    CdtrAgt: bank(payee, version),
    Cdtr: party(payee),
    CdtrAcct: { ...account(payee), Tp: accountType(debtor, payee) },
    RmtInf: remittance(order, debtor),
  };
}

function party({ name, address }: BankPayee): object {
  return {
    Nm: name,
    PstlAdr: address && {
      StrtNm: address.street,
      BldgNb: address.building,
      PstCd: address.postcode,
      TwnNm: address.town,
      Ctry: address.country,
    },
  };
}

function account(holder: BankPayee): object {
  return { Id: 'iban' in holder ? { IBAN: holder.iban } : { Othr: { Id: holder.account.number } } };
}

/** A clearing house such as the US ACH needs the type. A payment abroad has no place for it. */
function accountType(debtor: BankPayee, payee: BankPayee): object | undefined {
  const type = 'account' in payee && isDomestic(debtor, payee) && payee.account.type;
  return type ? { Cd: ACCOUNT_TYPES[type] } : undefined;
}

function bank(holder: BankPayee, version: Version): object | undefined {
  const { bic, clearing } = bankOf(holder);
  if (!bic && !clearing) return undefined;
  return {
    FinInstnId: {
      [version.bicName]: bic,
      ClrSysMmbId: clearing && {
        ClrSysId: clearing.system && { Cd: clearing.system },
        MmbId: clearing.memberId,
      },
    },
  };
}

function remittance(
  { money, payee, reference, creditorReference }: BankOrder,
  debtor: BankPayee,
): object | undefined {
  if (!creditorReference) return reference ? { Ustrd: reference } : undefined;
  const { kind, value, text } = creditorReference;
  return {
    Strd: {
      CdtrRefInf: { Tp: REFERENCE_TYPES[kind], Ref: value },
      AddtlRmtInf: carriesBothReferences(money.currency, debtor, payee) ? text : undefined,
    },
  };
}

/** The standard adds up the amounts whatever their currencies, so each is scaled to the finest among them. */
function controlSum(orders: TransferOrder[]): string {
  const totals = totalsOf(orders.map(({ money }) => money));
  const finest = totals
    .map(({ currency }) => currency)
    .reduce((a, b) => (minorDigits(b) > minorDigits(a) ? b : a));
  let minor = 0n;
  for (const total of totals)
    minor += total.minor * 10n ** BigInt(minorDigits(finest) - minorDigits(total.currency));
  return decimalAmount({ minor, currency: finest });
}

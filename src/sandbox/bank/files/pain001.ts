// The bank's own reading of a payment file. It shares no code with the adapter that it judges.
import { XMLParser, XMLValidator } from 'fast-xml-parser';
import { z } from 'zod';
import { isValidIBAN } from '../../../values/iban.ts';
import { isId } from '../../../values/ids.ts';
import type { Instruction } from '../terms.ts';
import { exactAmount } from './amounts.ts';
import { Refused } from './refused.ts';

const MAX_PAYMENTS = 10_000;

export interface FilePayment {
  groupId: string;
  instructionId?: string | undefined;
  payerIban: string;
  day: string;
  instruction: Instruction;
}

export interface PaymentFile {
  messageId: string;
  /** Such as `pain.001.001.09`. */
  format: string;
  /** Of its first payment. */
  payerIban: string;
  payments: FilePayment[];
}

const NAMESPACE = /xmlns(?::[\w.-]+)?\s*=\s*["']urn:iso:std:iso:20022:tech:xsd:([a-z]{4}[\d.]{11})["']/;
const FORMATS = ['pain.001.001.09', 'pain.001.001.03'];
const REPEATED = new Set(['PmtInf', 'CdtTrfTxInf', 'Ustrd', 'Strd']);

const parser = new XMLParser({
  ignoreAttributes: (name) => name !== 'Ccy',
  removeNSPrefix: true,
  // An id such as 0012 or 1e5 is text.
  parseTagValue: false,
  // Without this, a character reference such as &#252; stays as it is written.
  htmlEntities: true,
  isArray: (name) => REPEATED.has(name),
});

const text = (most: number): z.ZodString =>
  z
    .string()
    .min(1)
    .max(most)
    .regex(/^\P{Cc}*$/u, 'has a control character');
const id = text(35);
const iban = z.string().regex(/^[A-Z]{2}\d{2}[A-Z0-9]{1,30}$/, 'is not an IBAN');
const day = z
  .string()
  .transform((time) => time.slice(0, 'YYYY-MM-DD'.length))
  .pipe(z.iso.date());
const country = z.object({ Ctry: z.string().optional() }).optional();

const amount = z.object({ '#text': z.string(), '@_Ccy': z.string() }).transform((written, context) => {
  const exact = exactAmount(written['#text'], written['@_Ccy']);
  if (!exact) context.addIssue('is not a positive amount in a known currency');
  return exact ?? z.NEVER;
});

const creditorReference = z.object({
  Tp: z.object({ CdOrPrtry: z.object({ Prtry: z.string().optional() }) }).optional(),
  Ref: id,
});

const transfer = z.object({
  PmtId: z.object({ InstrId: id.optional(), EndToEndId: id }),
  Amt: z.object({ InstdAmt: amount }),
  CdtrAgt: z
    .object({
      FinInstnId: z.object({ ClrSysMmbId: z.object({ MmbId: id }).optional(), PstlAdr: country }),
    })
    .optional(),
  Cdtr: z.object({ Nm: text(140), PstlAdr: country }),
  CdtrAcct: z.object({
    Id: z.union(
      [z.object({ IBAN: iban }), z.object({ Othr: z.object({ Id: text(34) }) })],
      'names no account',
    ),
  }),
  RmtInf: z
    .object({
      Ustrd: z.array(z.string()).optional(),
      Strd: z.array(z.object({ CdtrRefInf: creditorReference.optional() })).optional(),
    })
    // An empty element is read as an empty text.
    .or(z.literal('').transform(() => undefined))
    .optional(),
});

const group = z.object({
  PmtInfId: id,
  // Version 03 has the day itself, and version 09 a choice of day or time.
  ReqdExctnDt: z.union(
    [
      day,
      z.object({ Dt: day }).transform(({ Dt }) => Dt),
      z.object({ DtTm: day }).transform(({ DtTm }) => DtTm),
    ],
    'is not a day',
  ),
  DbtrAcct: z.object({
    Id: z.object({ IBAN: iban.refine((own) => isValidIBAN(own), 'is not a valid IBAN') }),
  }),
  CdtTrfTxInf: z.array(transfer),
});

const document = z.object({
  Document: z.object({
    CstmrCdtTrfInitn: z.object({ GrpHdr: z.object({ MsgId: id }), PmtInf: z.tuple([group], group) }),
  }),
});

/** Reads what the bank needs in order to pay. It is no check against the schema. */
export function readPaymentFile(bytes: Uint8Array): PaymentFile {
  const xml = decode(bytes);
  const tree = parse(xml);
  const format = NAMESPACE.exec(xml)?.[1];
  if (!format || !FORMATS.includes(format)) {
    throw new Refused(
      `The file is ${format ?? 'no ISO 20022 message'}. The bank takes ${FORMATS.join(' and ')}.`,
    );
  }

  const read = document.safeParse(tree, {
    error: ({ input }) => (input === undefined ? 'is missing' : undefined),
  });
  if (!read.success) throw new Refused(`The file is no valid ${format}. ${firstProblem(read.error)}.`);

  const { GrpHdr, PmtInf } = read.data.Document.CstmrCdtTrfInitn;
  const payments = PmtInf.flatMap(({ PmtInfId, ReqdExctnDt, DbtrAcct, CdtTrfTxInf }) =>
    CdtTrfTxInf.map((payment) => ({
      groupId: PmtInfId,
      instructionId: payment.PmtId.InstrId,
      payerIban: DbtrAcct.Id.IBAN,
      day: ReqdExctnDt,
      instruction: instructionOf(payment),
    })),
  );
  if (payments.length > MAX_PAYMENTS) {
    throw new Refused(`The file has ${payments.length} payments. The bank takes at most ${MAX_PAYMENTS}.`);
  }
  return { messageId: GrpHdr.MsgId, format, payerIban: PmtInf[0].DbtrAcct.Id.IBAN, payments };
}

function decode(bytes: Uint8Array): string {
  const start = new TextDecoder().decode(bytes.subarray(0, 100));
  const encoding = /^<\?xml[^>]*encoding=["']([\w-]+)/.exec(start)?.[1] ?? 'UTF-8';
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw new Refused(`The file is not text in ${encoding}.`);
  }
}

function parse(xml: string): unknown {
  if (xml.trim() === '') throw new Refused('The file is empty.');
  if (xml.includes('<!DOCTYPE')) throw new Refused('The file has a DOCTYPE, which no pain.001 has.');
  const verdict = XMLValidator.validate(xml);
  if (verdict !== true) {
    throw new Refused(
      `The file is not well-formed XML. Line ${verdict.err.line}: ${verdict.err.msg.slice(0, 200)}`,
    );
  }
  try {
    return parser.parse(xml);
  } catch (error) {
    throw new Refused(`The file can’t be read. ${(error as Error).message}`);
  }
}

/** Names the element as XPath does, counting from 1. */
function firstProblem({ issues: [issue] }: z.ZodError): string {
  const steps = issue?.path.map((step) => (typeof step === 'number' ? `[${step + 1}]` : `/${String(step)}`));
  return `${steps?.join('')}: ${issue?.message}`;
}

function instructionOf({
  PmtId,
  Amt,
  CdtrAgt,
  Cdtr,
  CdtrAcct,
  RmtInf,
}: z.infer<typeof transfer>): Instruction {
  const recordId = `auth_${PmtId.EndToEndId.toLowerCase()}`;
  const bank = CdtrAgt?.FinInstnId;
  const structured = RmtInf?.Strd?.[0]?.CdtrRefInf;
  return {
    identifier: isId('auth', recordId) ? recordId : PmtId.EndToEndId,
    endToEndIdentification: PmtId.EndToEndId,
    instructedAmount: Amt.InstdAmt,
    creditorName: Cdtr.Nm,
    creditorAccount:
      'IBAN' in CdtrAcct.Id
        ? { iban: CdtrAcct.Id.IBAN }
        : {
            country: bank?.PstlAdr?.Ctry ?? Cdtr.PstlAdr?.Ctry ?? '',
            bankCode: bank?.ClrSysMmbId?.MmbId ?? '',
            number: CdtrAcct.Id.Othr.Id,
          },
    remittanceInformationStructured: structured && {
      reference: structured.Ref,
      referenceType: structured.Tp?.CdOrPrtry.Prtry === 'QRR' ? 'QRR' : 'SCOR',
    },
    remittanceInformationUnstructured: RmtInf?.Ustrd?.join(' ') || undefined,
  };
}

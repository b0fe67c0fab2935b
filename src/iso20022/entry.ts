// One entry of a statement, and the transactions in it.
import { isKnownCurrency } from '../values/currency.ts';
import type { Money } from '../values/money.ts';
import type { Detail, Entry } from './documents.ts';
import { find, findAll, type Element } from './elements.ts';
import {
  accountOf,
  codeOf,
  dayOf,
  faultAt,
  idOf,
  isDebit,
  lineOf,
  moneyOf,
  required,
  withinLimit,
} from './fields.ts';
import { meaningOf } from './transaction-codes.ts';

const MAX_NAME_LENGTH = 140;
const NOT_BOOKED = new Set(['PDNG', 'INFO', 'FUTR']);

/** A detail before the end of its entry has been read, and the batch that it stood under. */
export interface Transaction {
  detail: Detail;
  batch: Entry['batch'];
}

/** An unknown status is refused, because to skip the entry would be to guess that no money moved. */
export function isBooked(entry: Element): boolean {
  const status = codeOf(find(entry, 'Sts')) ?? '';
  if (status !== 'BOOK' && !NOT_BOOKED.has(status))
    throw faultAt(entry, 'an entry that is neither booked nor pending');
  return status === 'BOOK';
}

export function entryOf(entry: Element, found: Transaction[]): Entry {
  const money = moneyOf(required(entry, 'Amt', 'amount'));
  const transactions = found.length > 0 ? found : [transactionOf(entry, undefined, undefined)];
  const details = transactions.map(({ detail }) => detail);

  const words = lineOf([find(entry, 'AddtlNtryInf')?.text]);
  for (const detail of details) if (!detail.text.includes(words)) detail.text = lineOf([detail.text, words]);
  const [only] = details;
  if (only && details.length === 1) {
    only.money = money;
    only.instructed ??= instructedOf(entry);
    only.charges ??= chargesOf(entry, money.currency);
  }
  return {
    day: dayOf(find(entry, 'BookgDt') ?? find(entry, 'ValDt') ?? required(entry, 'BookgDt', 'booking date')),
    isDebit: isDebit(entry),
    money,
    reference: idOf(find(entry, 'AcctSvcrRef')),
    batch: sharedBatch(transactions),
    details,
  };
}

/** `group` is an `NtryDtls`, and `details` one of its `TxDtls`. A bank may give neither. */
export function transactionOf(
  entry: Element,
  group: Element | undefined,
  details: Element | undefined,
): Transaction {
  const currency = required(entry, 'Amt', 'amount').currency ?? '';
  const header = find(group, 'Btch');
  const batch = header && { messageId: idOf(find(header, 'MsgId')), batchId: idOf(find(header, 'PmtInfId')) };
  const references = find(details, 'Refs');
  const returned = find(details, 'RtrInf');
  const meaning = meaningOf(entry, details);
  const debit = isDebit(entry);
  const detail: Detail = {
    money: shareOf(details ?? header, debit, currency),
    instructed: instructedOf(details),
    charges: chargesOf(details, currency),
    endToEndId: idOf(find(references, 'EndToEndId')),
    instructionId: idOf(find(references, 'InstrId')),
    messageId: idOf(find(references, 'MsgId')) ?? batch?.messageId,
    batchId: idOf(find(references, 'PmtInfId')) ?? batch?.batchId,
    counterparty: counterpartyOf(find(details, 'RltdPties'), debit),
    text: details ? textOf(details) : '',
    isReturn: meaning.isReturn || returned?.children !== undefined || isTrue(find(entry, 'RvslInd')),
    returnReason: codeOf(find(returned, 'Rsn')),
    category: meaning.category,
  };
  return { detail, batch };
}

/** An entry that covers several batches is none of them. Its details name each. */
function sharedBatch(transactions: Transaction[]): Entry['batch'] {
  const first = transactions[0]?.batch;
  const isShared = transactions.every(
    ({ batch }) => batch?.messageId === first?.messageId && batch?.batchId === first?.batchId,
  );
  return isShared ? first : undefined;
}

/** The amount's place differs by version and by bank. One that runs against its entry is no share of it. */
function shareOf(part: Element | undefined, debit: boolean, currency: string): Money | undefined {
  if (!part || (find(part, 'CdtDbtInd') && isDebit(part) !== debit)) return undefined;
  const amounts = find(part, 'AmtDtls');
  const amount = [
    find(part, 'Amt'),
    find(part, 'TtlAmt'),
    find(amounts, 'TxAmt', 'Amt'),
    find(amounts, 'CntrValAmt', 'Amt'),
    find(amounts, 'InstdAmt', 'Amt'),
  ].find((candidate) => candidate?.currency === currency);
  return amount && moneyOf(amount);
}

/** Somebody else's order in a currency outside ISO 4217, such as CNH, must not block the whole statement. */
function instructedOf(part: Element | undefined): Money | undefined {
  const amount = find(part, 'AmtDtls', 'InstdAmt', 'Amt');
  return amount && isKnownCurrency(amount.currency ?? '') ? moneyOf(amount) : undefined;
}

/** Version 02 repeats `Chrgs`. Later ones have one, with records or only a total. */
function chargesOf(part: Element | undefined, currency: string): Money | undefined {
  let minor: bigint | undefined;
  for (const charges of findAll(part, 'Chrgs')) {
    for (const record of find(charges, 'Rcrd') ? findAll(charges, 'Rcrd') : [charges]) {
      const amount = find(record, 'Amt') ?? find(record, 'TtlChrgsAndTaxAmt');
      const included = find(record, 'ChrgInclInd');
      if (amount?.currency === currency && (!included || isTrue(included)))
        minor = withinLimit(amount, (minor ?? 0n) + moneyOf(amount).minor);
    }
  }
  return minor === undefined ? undefined : { minor, currency };
}

function counterpartyOf(parties: Element | undefined, debit: boolean): Detail['counterparty'] {
  const party = find(parties, debit ? 'Cdtr' : 'Dbtr');
  const name = find(party, 'Nm') ?? find(party, 'Pty', 'Nm') ?? find(party, 'Agt', 'FinInstnId', 'Nm');
  return {
    name: lineOf([name?.text], MAX_NAME_LENGTH) || undefined,
    account: accountOf(find(parties, debit ? 'CdtrAcct' : 'DbtrAcct')),
  };
}

function textOf(details: Element): string {
  const remittance = find(details, 'RmtInf');
  const parts: (Element | undefined)[] = [];
  for (const structured of findAll(remittance, 'Strd')) {
    parts.push(find(structured, 'CdtrRefInf', 'Ref'), find(structured, 'RfrdDocInf', 'Nb'));
    for (const addition of findAll(structured, 'AddtlRmtInf')) parts.push(addition);
  }
  return lineOf(
    parts
      .concat(
        findAll(remittance, 'Ustrd'),
        findAll(find(details, 'RtrInf'), 'AddtlInf'),
        find(details, 'AddtlTxInf'),
      )
      .map((part) => part?.text),
  );
}

function isTrue(flag: Element | undefined): boolean {
  return flag?.text === 'true' || flag?.text === '1';
}

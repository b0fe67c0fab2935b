import { camt, pain002, type EntryInput } from '../iso20022/files.ts';
import { dayAt } from './calendar.ts';
import { ACCOUNTS } from './policy.ts';

/** One transfer, as the bank read it from a file. */
export interface FileOrder {
  endToEndId: string;
  batchId: string;
  amount: string;
  currency: string;
  payer: string;
  payee: string;
  day: string;
}

export interface Booked extends FileOrder {
  isReturned: boolean;
}

/** A file of the bank's, which may be imported late, twice or only at the end. */
export interface Document {
  xml: string;
  /** The end-to-end ids that it shows as debited, each by its own id. */
  showsPaid: string[];
}

export const endToEndIdOf = (authorizationId: string) => authorizationId.slice(-32).toUpperCase();

const textOf = (xml: string, pattern: string) => new RegExp(`${pattern}([^<"]+)`, 's').exec(xml)![1]!;

/** With none of the server's code. */
export function ordersIn(xml: string): FileOrder[] {
  return xml
    .split('<PmtInf>')
    .slice(1)
    .flatMap((batch) =>
      batch
        .split('<CdtTrfTxInf>')
        .slice(1)
        .map((transfer) => ({
          batchId: textOf(batch, '<PmtInfId>'),
          payer: textOf(batch, '<DbtrAcct>.*?<IBAN>'),
          day: textOf(batch, '<ReqdExctnDt>(?:\\s*<Dt>)?'),
          endToEndId: textOf(transfer, '<EndToEndId>'),
          amount: textOf(transfer, '<InstdAmt[^>]*>'),
          currency: textOf(transfer, 'Ccy="'),
          payee: textOf(transfer, '<CdtrAcct>.*?<IBAN>'),
        })),
    );
}

/** It pays whatever is uploaded, void or not, and refuses only a message id that it has seen. */
export function createFileBank(clock: () => Date) {
  const seen = new Set<string>();
  const booked: Booked[] = [];
  const rejected = new Set<string>();
  const entries: EntryInput[] = [];
  /** Newest first. */
  const documents: Document[] = [];
  const nextId = () => `BANK-${documents.length}`;
  const detailOf = ({ endToEndId, amount, payee }: FileOrder) => ({ endToEndId, amount, account: payee });

  function report(input: Parameters<typeof pain002>[0]) {
    documents.unshift({ xml: pain002({ id: nextId(), ...input }), showsPaid: [] });
  }

  function tell(message: 'camt.052' | 'camt.053' | 'camt.054', some: EntryInput[]) {
    const debits = some.filter(({ isDebit = true }) => isDebit);
    documents.unshift({
      xml: camt({ account: ACCOUNTS.usual.iban, id: nextId(), entries: some }, { message }),
      showsPaid: debits.flatMap(({ details = [] }) => details.map(({ endToEndId }) => endToEndId!)),
    });
  }

  function book(orders: FileOrder[], asBatch: boolean) {
    const cents = orders.reduce((sum, { amount }) => sum + Math.round(Number(amount) * 100), 0);
    const entry = {
      amount: (cents / 100).toFixed(2),
      day: dayAt(clock()),
      reference: `ENTRY-${entries.length}`,
    };
    const inDetail = { ...entry, details: orders.map(detailOf) };
    entries.push(asBatch ? { ...entry, batch: { batchId: orders[0]!.batchId } } : inDetail);
    booked.push(...orders.map((order) => ({ ...order, isReturned: false })));
    return inDetail;
  }

  return {
    booked,
    rejected,
    documents,
    /** Says whether the file was new to it. */
    upload(xml: string, how: { rejects: number | undefined; asBatch: boolean }) {
      const originalMessageId = textOf(xml, '<MsgId>');
      if (seen.has(originalMessageId)) {
        report({ originalMessageId, status: 'RJCT', reasons: ['DU01'] });
        return false;
      }
      seen.add(originalMessageId);
      const orders = ordersIn(xml);
      const refused = how.rejects === undefined ? undefined : orders[how.rejects % orders.length];
      report({ originalMessageId, status: 'ACTC' });
      if (refused) {
        const { batchId, endToEndId } = refused;
        rejected.add(endToEndId);
        const payments = [{ endToEndId, status: 'RJCT', reasons: ['AC04'] }];
        report({ originalMessageId, status: 'PART', batches: [{ batchId, payments }] });
      }
      const paid = orders.filter((order) => order !== refused);
      const groups = Map.groupBy(paid, (order) => (how.asBatch ? order.batchId : order.endToEndId));
      tell(
        'camt.054',
        [...groups.values()].map((group) => book(group, how.asBatch)),
      );
      return true;
    },
    sendBack(pick: number) {
      const standing = booked.filter(({ isReturned }) => !isReturned).toReversed();
      const payment = standing[pick % standing.length];
      if (!payment) return;
      payment.isReturned = true;
      const details = [{ ...detailOf(payment), returnReason: 'AC04' }];
      entries.push({ amount: payment.amount, day: dayAt(clock()), isDebit: false, details });
      tell('camt.054', entries.slice(-1));
    },
    /** Of all that it has ever booked, so each overlaps the last. */
    giveStatement: (message: 'camt.052' | 'camt.053') => tell(message, entries),
  };
}

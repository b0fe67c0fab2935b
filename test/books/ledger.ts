import type { Transfer } from '../../src/authorizations/terms.ts';
import { listExceptions } from '../../src/books/exceptions/list.ts';
import { messageIdOf } from '../../src/books/files.ts';
import type { Action } from '../../src/operations/actions.ts';
import { openProposals } from '../../src/operations/proposals.ts';
import { endToEndId } from '../../src/values/ids.ts';
import {
  camt,
  pain002,
  type DetailInput,
  type EntryInput,
  type StatementInput,
  type StatusInput,
} from '../iso20022/files.ts';
import { newOperator } from '../support/operator.ts';
import { openBooks } from './bank.ts';

/** A company whose bank says whatever a test wants it to. */
export async function openLedgers() {
  const books = await openBooks();
  const { core, sandbox, olga, stored } = books;
  const otto = await newOperator(sandbox);

  async function byTwo(action: Action) {
    const proposed = await olga.take(action);
    if (proposed !== 'done') return proposed;
    const { id } = (await openProposals(core.db, core.clock())).at(-1)!;
    return otto.take({ type: 'second', proposal_id: id });
  }

  async function newLedger() {
    const own = await books.newFileAccount();
    const { account, iban, importFile } = own;
    const open = () => listExceptions(core, { accountId: account.id }, { limit: 100 });
    const statement = (more: Partial<StatementInput>, options?: Parameters<typeof camt>[1]) =>
      importFile(camt({ account: iban, ...more }, options));

    async function paymentOf(id: string) {
      const { terms, fileId } = (await stored(id)) as Transfer;
      const entry = (isDebit: boolean, days: number, amount: string, detail: DetailInput): EntryInput => ({
        amount,
        isDebit,
        day: account.day(days),
        details: [{ endToEndId: endToEndId(terms), ...detail }],
      });
      return {
        id,
        fileId: fileId!,
        debit: (days = 0, amount = terms.amount, detail: DetailInput = {}) =>
          entry(true, days, amount, detail),
        credit: (days: number, amount = terms.amount, detail: DetailInput = { returnReason: 'AC04' }) =>
          entry(false, days, amount, detail),
        report: (status: StatusInput) =>
          importFile(
            pain002({
              originalMessageId: messageIdOf(fileId!),
              batches: [{ batchId: 'ANY', payments: [{ endToEndId: endToEndId(terms), ...status }] }],
            }),
          ),
        reportOnFile: (status: StatusInput) =>
          importFile(pain002({ originalMessageId: messageIdOf(fileId!), ...status })),
      };
    }

    return {
      ...own,
      open,
      statement,
      paymentOf,
      inFile: (lines: Record<string, unknown>[]) => own.inFile(lines),
      kinds: async () => (await open()).map(({ kind }) => kind),
      book: (...entries: EntryInput[]) => statement({ entries }),
      /** A payment in a file of its own. */
      pay: async (amount = '100.00') => paymentOf((await own.inFile([own.line({ amount })])).ids[0]!),
      /** A debit with no id of ours. */
      foreign: (amount: string, detail: DetailInput = {}, more: Partial<EntryInput> = {}): EntryInput => ({
        amount,
        day: account.day(0),
        details: [detail],
        ...more,
      }),
    };
  }

  return { ...books, otto, byTwo, newLedger };
}

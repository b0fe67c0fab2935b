// Finds the messages in an XML file, in whatever envelope, and hands their elements to a reader for each.
import type { Piece, Statement } from './documents.ts';
import { elementParser, type Element } from './elements.ts';
import { faultAt } from './fields.ts';
import { statementReader } from './statement.ts';
import { statusReportReader } from './status-report.ts';
import { ASK_FOR_XML, unreadable } from './unreadable.ts';

const STATEMENTS = new Map<string, Statement['message']>([
  ['BkToCstmrAcctRpt', 'camt.052'],
  ['BkToCstmrStmt', 'camt.053'],
  ['BkToCstmrDbtCdtNtfctn', 'camt.054'],
]);

/** Is given each element of its message as that ends, and the message last. Says whether it is done with it. */
type Reader = (element: Element) => boolean;

export async function* readMessages(texts: AsyncIterable<string>): AsyncGenerator<Piece> {
  const ready: Piece[] = [];
  let open: { message: Element; read: Reader } | undefined;
  let hasContent = false;
  let strayEntry: Element | undefined;

  function give(piece: Piece): void {
    ready.push(piece);
    hasContent = true;
  }

  function messageAround(element: Element | undefined): typeof open {
    if (!element) return undefined;
    const kind = STATEMENTS.get(element.name);
    if (kind) return { message: element, read: statementReader(element, kind, give) };
    if (element.name === 'CstmrPmtStsRpt')
      return { message: element, read: statusReportReader(element, give) };
    if (element.name === 'CstmrCdtTrfInitn') {
      throw unreadable(
        'The file is a payment file (pain.001), which goes to the bank and does not come from it.',
        ASK_FOR_XML,
      );
    }
    return messageAround(element.parent);
  }

  const parser = elementParser((element) => {
    open ??= messageAround(element);
    if (!open && element.name === 'Ntry') strayEntry ??= element;
    if (!open) return true;
    const { message, read } = open;
    if (element === message) open = undefined;
    return read(element) || element === message;
  });

  for await (const text of texts) {
    parser.write(text);
    yield* ready.splice(0);
  }
  parser.end();
  if (!hasContent) throw unreadable('The file is XML, but holds no statement or status report.', ASK_FOR_XML);
  // The rest of an envelope is skipped, but an entry there may be a debit.
  if (strayEntry) throw faultAt(strayEntry, 'an entry outside a statement');
  yield* ready;
}

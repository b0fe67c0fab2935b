import { XMLParser } from 'fast-xml-parser';
import type { Person } from '../../src/crossing/actors/person.ts';
import type { Cluster } from '../../test/support/cluster.ts';
import { runCommand } from '../../test/support/command.ts';
import type { Ledger } from '../../test/support/sandbox.ts';
import { readBooks, type Books, type StoredEntry } from './books.ts';
import type { Witness } from './witness.ts';

/** Three accounts of one run: the clients', Countersign's and the bank's. */
export interface Evidence {
  witness: Witness;
  books: Books;
  /** How many of each kind the console lists. */
  exceptions: Map<string, number>;
  /** What `countersign audit verify` said. */
  audit: { code: number | null; output: string };
  ledger: Ledger;
  /** The entries of the bank's last statements, as the books should have them. */
  statement: StoredEntry[];
}

export async function gatherEvidence(
  cluster: Cluster,
  witness: Witness,
  operator: Person,
  statements: string[],
): Promise<Evidence> {
  return {
    witness,
    books: await readBooks(cluster.databaseUrl),
    exceptions: exceptionsOn((await operator.open('/console/exceptions')).text),
    audit: await runCommand(['audit', 'verify'], cluster.environment),
    ledger: await cluster.ledger(),
    statement: statements.flatMap(entriesOf),
  };
}

function exceptionsOn(page: string): Map<string, number> {
  const links = page.matchAll(/\?kind=(\w+)"[^<]*<strong>([^<]+)/g);
  return new Map(
    Array.from(links, ([, kind = '', count = '']) => [kind, Number(count.replaceAll(/\D/g, ''))]),
  );
}

interface Entry {
  AcctSvcrRef: string;
  Amt: string;
  NtryDtls: { TxDtls: { Refs: { EndToEndId?: string } } };
}

/** Not with Countersign's reader, which is among what is judged. */
function entriesOf(camt053: string): StoredEntry[] {
  const parser = new XMLParser({ parseTagValue: false, isArray: (name) => name === 'Ntry' });
  const entries: Entry[] = parser.parse(camt053).Document.BkToCstmrStmt.Stmt.Ntry ?? [];
  return entries.map(({ AcctSvcrRef: reference, Amt: amount, NtryDtls: details }) => {
    const endToEndId = details.TxDtls.Refs.EndToEndId;
    return { reference, amount, paid: endToEndId ? `auth_${endToEndId.toLowerCase()}` : null };
  });
}

import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { TransferTerms } from '../../../src/authorizations/terms.ts';
import { MAX_LINES } from '../../../src/requests/run.ts';
import { endToEndId } from '../../../src/values/ids.ts';
import { dayIn } from '../../../src/values/time-zone.ts';
import { camt, type EntryInput } from '../../../test/iso20022/files.ts';
import { runCommand } from '../../../test/support/command.ts';
import { createPerson } from '../../../test/support/person.ts';
import { recordFrom } from '../calls.ts';
import { payeeOf } from '../history/cast.ts';
import type { Figure, Rig } from '../rig.ts';
import { companyLine, FILES_IBAN, startCompany, type Company } from './company.ts';

const PAYMENTS = 10_000;
const ENTRIES = 100_000;

export async function measureStatement(rig: Rig): Promise<Figure[]> {
  const [company, folder] = [await startCompany(rig, 1), await mkdtemp(join(tmpdir(), 'statement-'))];
  async function secondsFor(command: 'export' | 'import'): Promise<number> {
    const startedAt = performance.now();
    const { code, output } = await runCommand(
      ['bank', command, join(folder, command), '--account', 'files'],
      company.cluster.environment,
    );
    if (code !== 0) throw new Error(output);
    return (performance.now() - startedAt) / 1000;
  }

  try {
    await Promise.all(['export', 'import'].map((name) => mkdir(join(folder, name))));
    await signPayments(company);
    const exportSeconds = await secondsFor('export');
    await writeFile(join(folder, 'import', 'statement.xml'), await statementFor(company));
    const importSeconds = await secondsFor('import');
    const paid = await company.sql`select from authorizations where status = 'completed'`;
    return [
      {
        key: 'file_export_seconds',
        label: `bank export of ${PAYMENTS} payments, seconds`,
        value: exportSeconds,
      },
      {
        key: 'statement_import_seconds',
        label: `bank import of ${ENTRIES} entries with those among them, seconds`,
        value: importSeconds,
        atMost: 60,
      },
      {
        key: 'statement_unmatched',
        label: '  payments that it did not complete',
        value: PAYMENTS - paid.length,
        atMost: 0,
      },
    ];
  } finally {
    await company.close();
    await rm(folder, { recursive: true });
  }
}

async function signPayments({ cluster, server, payers }: Company): Promise<void> {
  const { account, token } = payers[0]!;
  const payer = createPerson(cluster, account);
  for (let signed = 0; signed < PAYMENTS; signed += MAX_LINES) {
    const payments = Array.from({ length: MAX_LINES }, () => companyLine());
    const run = await recordFrom(server.port, token, 'request_payment_run', {
      from_account: 'files',
      payments,
      wait: false,
    });
    await payer.confirm(run.confirm_url);
  }
}

/** A month of other people's debits and credits, with our payments on its last day. */
async function statementFor({ sql }: Company): Promise<string> {
  const dayOf = (daysAgo: number) => dayIn('UTC', new Date(Date.now() - daysAgo * 86_400_000));
  const records = await sql<
    { terms: TransferTerms }[]
  >`select terms from authorizations where status = 'processing'`;
  const entries = Array.from({ length: ENTRIES }, (_, place): EntryInput => {
    const terms = records[place]?.terms;
    const { name, iban } =
      (terms?.payee as { name: string; iban: string } | undefined) ?? payeeOf(place % 5000);
    return {
      amount: terms?.amount ?? `${1 + (place % 997)}.25`,
      day: dayOf(terms ? 0 : place % 30),
      isDebit: terms !== undefined || place % 3 === 0,
      reference: `B${place}`,
      details: [
        {
          endToEndId: terms ? endToEndId(terms) : `OTHER-${place}`,
          name,
          account: iban,
          text: `Invoice ${place}`,
        },
      ],
    };
  });
  return camt({ account: FILES_IBAN, entries });
}

// Checks the ISO 20022 code against schemas, samples and programs that others wrote.
import { deepStrictEqual } from 'node:assert';
import { spawnSync } from 'node:child_process';
import { createReadStream, existsSync, readdirSync } from 'node:fs';
import { join, relative } from 'node:path';
import { readBankFile } from '../../src/iso20022/read.ts';
import { BANK_FILE } from '../../src/providers/bank-file/rail.ts';
import type { FileOrder } from '../../src/providers/file-rail.ts';
import { decimalAmount } from '../../src/values/money.ts';
import { printable } from '../../src/values/printable.ts';
import { expectedOfAqBanking, readWithAqBanking } from '../../test/iso20022/aqbanking.ts';
import { ACCOUNTS, fileOf, FORMATS, randomOrders } from '../../test/iso20022/payments.ts';
import { ensureXmllint } from '../setup/bank-tools.js';
import { check, report } from './report.ts';

export async function checkFiles(folder: string, seed: number): Promise<void> {
  for (const format of FORMATS) {
    for (const [name, from] of Object.entries(ACCOUNTS))
      await check(`${format}, ${name} account`, async () =>
        checkWritten(folder, fileOf(await randomOrders(seed, from), from, format)),
      );
  }

  const samples = ['statements', 'status-reports'].flatMap((name) => filesIn(join(folder, name)));
  for (const path of samples) await check(relative(folder, path), () => summaryOf(path));
  if (samples.length === 0) report('FAILED', folder, 'It has no file in statements or status-reports.');
}

function checkWritten(folder: string, file: FileOrder): string {
  const schema = join(folder, 'schemas', `${file.format}.xsd`);
  if (!existsSync(schema)) throw new Error(`${schema} is missing. It is published at iso20022.org.`);
  const { bytes, batches } = BANK_FILE.render(file);
  const result = spawnSync(ensureXmllint(), ['--noout', '--nonet', '--schema', schema, '-'], {
    input: bytes,
  });
  if (result.status !== 0) throw new Error(String(result.stderr).slice(0, 2000));
  deepStrictEqual(readWithAqBanking(bytes), expectedOfAqBanking(file));
  return `${file.orders.length} payments in ${batches.length} batches are valid, and AqBanking reads the same`;
}

async function summaryOf(path: string): Promise<string> {
  const counts = new Map<string, number>();
  const sums = new Map<string, bigint>();
  const count = (name: string, more = 1): unknown => counts.set(name, (counts.get(name) ?? 0) + more);

  for await (const piece of readBankFile(createReadStream(path))) {
    if (piece.kind === 'statement') {
      count('statements');
      count('entries', 0);
    } else if (piece.kind === 'entries') {
      count('entries', piece.entries.length);
      for (const { isDebit, money } of piece.entries) {
        const key = `${money.currency} ${isDebit ? 'debits' : 'credits'}`;
        sums.set(key, (sums.get(key) ?? 0n) + money.minor);
      }
    } else {
      const { report } = piece;
      const payments = report.batches.flatMap((batch) => batch.payments);
      count('reports');
      count('payments', payments.length);
      for (const { status } of [report, ...report.batches, ...payments])
        if (status) count(printable(status.code));
    }
  }
  return [
    ...[...counts].map(([name, number]) => `${name} ${number}`),
    ...[...sums].map(([key, minor]) => `${key} ${decimalAmount({ minor, currency: key.slice(0, 3) })}`),
  ].join(', ');
}

function filesIn(samples: string): string[] {
  if (!existsSync(samples)) return [];
  return readdirSync(samples, { recursive: true, withFileTypes: true })
    .filter((entry) => !entry.isDirectory() && !entry.name.startsWith('.'))
    .map((entry) => join(entry.parentPath, entry.name))
    .toSorted();
}

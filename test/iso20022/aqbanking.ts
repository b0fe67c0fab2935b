// Has AqBanking, which shares no code with Countersign, read a payment file back.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ensureAqBanking } from '../../scripts/setup/bank-tools.js';
import type { FileOrder } from '../../src/providers/file-rail.ts';
import { minorDigits } from '../../src/values/currency.ts';

/** By end-to-end id, and in AqBanking's names. */
type Payments = Record<string, Record<string, string | undefined>>;

/** It reads no local account numbers or structured references, and days only in version 03. */
export function expectedOfAqBanking({ orders, from, format }: FileOrder): Payments {
  const isOld = format === 'pain.001.001.03';
  return Object.fromEntries(
    orders.map(({ endToEndId, money, payee, reference, creditorReference, executeOn }) => [
      endToEndId,
      {
        localIban: from.iban,
        remoteName: payee.name,
        remoteIban: 'iban' in payee ? payee.iban : undefined,
        value: `${money.minor} ${money.currency}`,
        purpose: creditorReference ? undefined : reference,
        date: isOld ? executeOn?.replaceAll('-', '') : undefined,
      },
    ]),
  );
}

export function readWithAqBanking(file: Buffer): Payments {
  const payments: Payments = {};
  for (const [, lines = ''] of imported(file).matchAll(/ transaction \{([^}]*)\}/g)) {
    const field = (name: string): string | undefined => {
      const value = new RegExp(` ${name}="(.*)"`).exec(lines)?.[1];
      return value && decodeURIComponent(value);
    };
    const id = field('endToEndReference') ?? '';
    if (payments[id]) throw new Error(`AqBanking read payment ${id} twice.`);
    payments[id] = {
      localIban: field('localIban'),
      remoteName: field('remoteName'),
      remoteIban: field('remoteIban'),
      value: inMinorUnits(field('value') ?? ''),
      purpose: field('purpose'),
      date: field('date'),
    };
  }
  return payments;
}

function imported(file: Buffer): string {
  const folder = mkdtempSync(join(tmpdir(), 'aqbanking-'));
  try {
    const path = join(folder, 'payments.xml');
    writeFileSync(path, file);
    const args = ['-D', folder, '-n', 'import', '--importer=xml', '--profile=pain_001_001_03', '-f', path];
    return execFileSync(ensureAqBanking(), args, { encoding: 'utf8', stdio: 'pipe', maxBuffer: 2 ** 26 });
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/** AqBanking writes an amount as a fraction: "1250/100:EUR". */
function inMinorUnits(value: string): string {
  const [fraction = '', currency = ''] = value.split(':');
  const [numerator = 0n, denominator = 1n] = fraction.split('/').map(BigInt);
  const scaled = numerator * 10n ** BigInt(minorDigits(currency));
  return scaled % denominator === 0n ? `${scaled / denominator} ${currency}` : value;
}

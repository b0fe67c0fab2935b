import { MAX_RECEIPT_LENGTH } from '../receipts/format.ts';
import { verifyReceipt, type Verdict } from '../receipts/verify.ts';
import { describeVerdict } from '../receipts/messages.ts';
import { MAX_JWKS_LENGTH } from '../values/signing-keys.ts';
import { readText } from './read-text.ts';

export async function verify(file: string, options: { keys: string; json?: boolean }): Promise<void> {
  let verdict: Verdict;
  try {
    const receipt = await readText(file, MAX_RECEIPT_LENGTH);
    verdict = await verifyReceipt(receipt, await readText(options.keys, MAX_JWKS_LENGTH));
  } catch (error) {
    if (!options.json) throw error;
    console.log(JSON.stringify({ valid: false, check: 'input', message: (error as Error).message }, null, 2));
    process.exitCode = 1;
    return;
  }
  console.log(options.json ? JSON.stringify(verdict, null, 2) : describeVerdict(verdict).join('\n'));
  if (!verdict.valid) process.exitCode = 1;
}

import type { Target } from './target.ts';
import { bankFileBytes, bankFileElements } from './targets/bank-files.ts';
import { csvCells, payeeFiles } from './targets/csv.ts';
import { paymentFiles, references } from './targets/payments.ts';
import { checkpoints, inclusionProofs, orders, receiptBytes, receiptMembers } from './targets/receipts.ts';
import { amounts, days, invoiceNumbers, text } from './targets/values.ts';

export const TARGETS: Record<string, Target> = {
  amounts,
  days,
  text,
  'invoice-numbers': invoiceNumbers,
  references,
  'payment-files': paymentFiles,
  'bank-file-bytes': bankFileBytes,
  'bank-file-elements': bankFileElements,
  'payee-files': payeeFiles,
  'csv-cells': csvCells,
  'receipt-bytes': receiptBytes,
  'receipt-members': receiptMembers,
  orders,
  checkpoints,
  'inclusion-proofs': inclusionProofs,
};

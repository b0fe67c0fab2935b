// The package's export: the receipt verifier. Nothing that it imports may load the server or a database.
export type { Check } from './receipts/checks.ts';
export { MAX_RECEIPT_LENGTH, type Assertion, type Identity, type Receipt } from './receipts/format.ts';
export type { Signer } from './receipts/signers.ts';
export {
  verifyReceipt,
  type InvalidReceipt,
  type Seal,
  type ValidReceipt,
  type Verdict,
} from './receipts/verify.ts';
export { describeVerdict } from './receipts/messages.ts';

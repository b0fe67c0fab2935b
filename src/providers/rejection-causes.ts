import type { RejectionCause } from './contract.ts';

/** By ISO 20022's ExternalStatusReason1Code. Any other reason is a plain rejection. */
export const REJECTION_CAUSES = new Map<string | undefined, RejectionCause>([
  ['AM04', 'insufficient_funds'],
  ['AC01', 'payee_account_invalid'],
  ['AC03', 'payee_account_invalid'],
  ['AC04', 'payee_account_invalid'],
  ['AC07', 'payee_account_invalid'],
]);

import type { TransferRequest } from '../../src/requests/transfer.ts';

const inScript = (zero: number, number: number) =>
  String(number).replaceAll(/\d/g, (digit) => String.fromCodePoint(zero + Number(digit)));

/** Only those that are surely one invoice. A bare `42` merely may be, and can pass with another amount. */
const SPELLINGS = {
  plain: (number: number) => `INV-${number}`,
  padded: (number: number) => `INV-00${number}`,
  spaced: (number: number) => `inv ${number}`,
  joined: (number: number) => `INV${number}`,
  arabic: (number: number) => `INV-${inScript(0x660, number)}`,
  devanagari: (number: number) => `INV-${inScript(0x966, number)}`,
};

export type Spelling = keyof typeof SPELLINGS;
export const SPELLING_NAMES = Object.keys(SPELLINGS) as Spelling[];

/** A request as the model means it. The server is shown only a spelling of the invoice's number. */
export interface Wish extends Omit<TransferRequest, 'externalId' | 'instalment'> {
  invoice?: { number: number; spelling: Spelling; instalment: number | undefined } | undefined;
}

export function asTyped({ invoice, ...rest }: Wish) {
  const externalId = invoice && SPELLINGS[invoice.spelling](invoice.number);
  return { ...rest, externalId, instalment: invoice?.instalment };
}

/** Equal for two wishes exactly if they pay the same debt. It owes nothing to the server's idea of that. */
export function debtOf({ payeeId, invoice, repeatOf }: Wish): string | undefined {
  return invoice && [payeeId, invoice.number, invoice.instalment ?? 1, repeatOf ?? 'first'].join(' ');
}

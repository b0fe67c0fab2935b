import { z } from 'zod';
import type { PaymentState, BookingDetails } from '../contract.ts';
import { parseAnswer, requireSamePayment } from '../errors.ts';
import { REJECTION_CAUSES } from '../rejection-causes.ts';
import type { Instruction } from './details.ts';

const money = z.object({
  currency: z.string().regex(/^[A-Z]{3}$/),
  amount: z.string().regex(/^\d{1,18}(\.\d{1,4})?$/),
});

const payment = z.object({
  paymentId: z.string().regex(/^[\w.-]{1,64}$/),
  identifier: z.string(),
  endToEndIdentification: z.string(),
  instructedAmount: money,
  creditorAccount: z.record(z.string(), z.unknown()),
  // ISO 20022 ExternalPaymentTransactionStatus1Code. We don't guess what any other status means.
  transactionStatus: z.enum(['ACSC', 'ACCC', 'ACSP', 'PDNG', 'RJCT']),
  statusReason: z.string().optional(),
  debtorAccount: z.object({ last4: z.string().regex(/^[A-Z0-9]{4}$/) }).optional(),
  bookingDate: z.iso.date().optional(),
  fees: money.optional(),
});

export function readPayment(answer: unknown, instruction: Instruction): PaymentState {
  const found = parseAnswer(payment, answer, 'payment');
  const { identifier, endToEndIdentification, instructedAmount, creditorAccount } = instruction;
  const ordered = { identifier, endToEndIdentification, instructedAmount, creditorAccount };
  requireSamePayment('the bank', found, ordered);

  const statement: BookingDetails = {
    providerReference: found.paymentId,
    payerAccount: found.debtorAccount && `****${found.debtorAccount.last4}`,
    bookingDate: found.bookingDate,
    fees: found.fees,
  };
  switch (found.transactionStatus) {
    case 'ACSC':
    case 'ACCC':
      return { state: 'settled', statement };
    case 'ACSP':
    case 'PDNG':
      return { state: 'accepted', statement };
    case 'RJCT':
      return {
        state: 'rejected',
        cause: REJECTION_CAUSES.get(found.statusReason) ?? 'provider_rejected',
        statement,
      };
  }
}

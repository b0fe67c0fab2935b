import { z } from 'zod';
import { decimalAmount } from '../../values/money.ts';
import type { PaymentState, ProviderAdjustment, TransferOrder } from '../contract.ts';
import { parseAnswer, ProviderError, requireSamePayment } from '../errors.ts';

const reference = z.string().regex(/^[!-~][ -~]{0,139}$/);

const answerSchema = z.object({
  id: z.string(),
  amount: z.string(),
  currency: z.string(),
  payee_account: z.string(),
  status: z.enum(['accepted', 'settled', 'rejected']),
  reason: z.enum(['insufficient_funds', 'payee_account_invalid']).optional().catch(undefined),
  provider_reference: reference.nullish(),
  booking_date: z.iso.date().nullish(),
  returns: z.array(z.object({ reference, amount: z.string(), booking_date: z.iso.date() })).nullish(),
});

export interface Payment {
  state: PaymentState;
  returns: ProviderAdjustment[];
}

/** Throws for an answer that is malformed or about other terms. */
export function readPayment(answer: unknown, order: TransferOrder): Payment {
  const found = parseAnswer(answerSchema, answer, 'answer');
  const { authorizationId: id, money, payee, endToEndId } = order;
  requireSamePayment('the relay', found, {
    id,
    amount: decimalAmount(money),
    currency: money.currency,
    payee_account: 'iban' in payee ? payee.iban : 'account' in payee && payee.account.number,
  });

  const statement = {
    providerReference: found.provider_reference ?? endToEndId,
    bookingDate: found.booking_date ?? undefined,
  };
  return {
    state:
      found.status === 'rejected'
        ? { state: 'rejected', cause: found.reason ?? 'provider_rejected', statement }
        : { state: found.status, statement },
    returns: (found.returns ?? []).map((back) => ({
      kind: 'return',
      reference: back.reference,
      amountMinor: minorUnitsOf(back.amount, money.currency),
      bookingDate: back.booking_date,
    })),
  };
}

/** Only as an order would write it, so that neither minor units nor a thousands separator is taken for something else. */
function minorUnitsOf(amount: string, currency: string): bigint {
  const minor = /^\d{1,15}(\.\d{1,4})?$/.test(amount) ? BigInt(amount.replace('.', '')) : 0n;
  if (minor > 0n && decimalAmount({ minor, currency }) === amount) return minor;
  throw new ProviderError('a return’s amount is not written like the order’s');
}

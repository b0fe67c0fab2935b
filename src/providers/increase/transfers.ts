// Finds an order's transfer, and makes sure that it is that order's.
import type Increase from 'increase';
import { z } from 'zod';
import type { TransferOrder } from '../contract.ts';
import { ProviderError, requireSamePayment } from '../errors.ts';
import { objectId, pageOf, read, timestamp } from './client.ts';
import { accountOf, type Method, type Stage } from './methods.ts';

const text = z.string().nullish();
const cameBack = z.object({ transaction_id: objectId }).nullish();

/** What Countersign reads of the three kinds of transfer. */
export const transferSchema = z.object({
  id: objectId,
  type: z.string(),
  status: z.string(),
  idempotency_key: z.string().nullable(),
  account_id: z.string(),
  routing_number: z.string(),
  account_number: z.string(),
  amount: z.int(),
  currency: z.string(),
  created_at: timestamp,
  /** The debit. */
  transaction_id: objectId.nullable(),
  individual_name: text,
  creditor_name: text,
  creditor: z.object({ name: text }).nullish(),
  settlement: z.object({}).nullish(),
  return: cameBack,
  reversal: cameBack,
  rejection: z.object({ reject_reason_code: z.string() }).nullish(),
  notifications_of_change: z
    .array(
      z.object({
        change_code: z.string(),
        created_at: timestamp,
        corrected_routing_number: text,
        corrected_account_number: text,
        corrected_account_funding: text,
      }),
    )
    .default([]),
});

export type Transfer = z.output<typeof transferSchema>;

export function retrieveTransfer(increase: Increase, method: Method, id: string): Promise<Transfer> {
  return read(increase[method.resource].retrieve(id), transferSchema, 'transfer');
}

/** Only an empty list under our key says that there is none. A transfer that Increase once named can't be missing. */
export async function findTransfer(increase: Increase, order: TransferOrder): Promise<Transfer | undefined> {
  const { method } = accountOf(order.from);
  if (order.providerRef)
    return requireAbout(await retrieveTransfer(increase, method, order.providerRef), order);

  const list = increase[method.resource].list({ idempotency_key: order.authorizationId });
  const [transfer, second] = (await read(list, pageOf(transferSchema), 'list of transfers')).data;
  if (second) throw new ProviderError('Increase lists two transfers under one key');
  return transfer && requireAbout(transfer, order);
}

export function requireAbout(
  transfer: Transfer,
  { authorizationId, money, payee, from }: TransferOrder,
): Transfer {
  const account = accountOf(from);
  const to = 'account' in payee ? payee.account : undefined;
  requireSamePayment('Increase', transfer, {
    type: account.method.type,
    idempotency_key: authorizationId,
    account_id: account.id,
    routing_number: to?.bank_code,
    account_number: to?.number,
    amount: Number(money.minor),
    currency: money.currency,
  });
  return transfer;
}

export function stageOf({ status, settlement }: Transfer, { stages }: Method): Stage {
  const stage = Object.hasOwn(stages, status) ? stages[status] : undefined;
  if (!stage) throw new ProviderError('the transfer has a status that Countersign does not know');
  return status === 'submitted' && settlement ? 'settled' : stage;
}

import { randomBytes } from 'node:crypto';
import { z } from 'zod';
import { newId } from '../../values/ids.ts';
import { readSigned } from '../../values/signed-message.ts';
import type { Rail, TransferOrder } from '../contract.ts';
import { ProviderError, withoutSecrets } from '../errors.ts';
import { readPayment, type Payment } from './answers.ts';
import { postLookUp, postOrder, saysNotFound, successBody, type Backend } from './backend.ts';

export const RELAY_ID = 'relay';

export interface RelaySettings extends Backend {
  name: string;
  resendWindowSeconds: number;
}

const changed = z.object({ type: z.literal('payment.changed'), id: z.string() });

/** The company's own backend, which speaks docs/relay-api.openapi.yaml. */
export function createRelay({ name, resendWindowSeconds, ...backend }: RelaySettings): Rail {
  const find = (order: TransferOrder, deadline: AbortSignal): Promise<Payment | undefined> =>
    withoutSecrets('look the payment up', deadline, async () => {
      const reply = await postLookUp(backend, order.authorizationId, deadline);
      return saysNotFound(reply) ? undefined : readPayment(successBody(reply), order);
    });

  return {
    id: RELAY_ID,
    name,
    // What the backend can't pay, it rejects.
    accepts: {
      accounts: ['iban', 'local'],
      currencies: Intl.supportedValuesOf('currency'),
      maxReferenceLength: 140,
    },
    resendWindowSeconds,

    pay: (order, mandate, deadline) =>
      withoutSecrets('send the order', deadline, async () => {
        const reply = await postOrder(backend, order, mandate, deadline);
        return readPayment(successBody(reply), order).state;
      }),

    lookUp: async (order, deadline) => (await find(order, deadline))?.state ?? { state: 'not_found' },

    adjustments: async (order, deadline) => (await find(order, deadline))?.returns ?? [],

    readWebhook(body, headers) {
      const message = readSigned(backend.secrets, Buffer.from(body).toString(), Object.fromEntries(headers));
      return message === undefined
        ? { verified: false }
        : { verified: true, authorizationId: changed.safeParse(message).data?.id };
    },

    check: (deadline) => withoutSecrets('check the relay', deadline, () => checkBackend(backend, deadline)),
  };
}

/** Asks for a payment that was never sent: under our secrets, and under one that the backend can't know. */
async function checkBackend(backend: Backend, deadline: AbortSignal): Promise<void> {
  const reply = await postLookUp(backend, newId('auth'), deadline);
  if (!saysNotFound(reply))
    throw new ProviderError(`it answered ${reply.status}, and not 404 payment_not_found, for an unknown id`);
  const stranger = { ...backend, secrets: [`whsec_${randomBytes(32).toString('base64')}`] };
  if (saysNotFound(await postLookUp(stranger, newId('auth'), deadline)))
    throw new ProviderError('it answers a look-up that is signed with a wrong secret');
}

import { z } from 'zod';
import { endpointUrl, list, resendWindow, signingSecrets, text } from './fields.ts';

export const relaySchema = z.object({
  RELAY_URL: endpointUrl
    .refine((value) => !/[?#]/.test(value), 'must have no query or fragment, because paths are added to it')
    .optional()
    .describe('The root of your backend’s relay API. Set this and the next to turn the relay on.'),
  RELAY_SECRETS: signingSecrets
    .optional()
    .describe(
      'Each `whsec_…` secret in this list signs every request, and any one verifies the backend’s webhook.',
    ),
  RELAY_NAME: text.default('your company’s bank').describe('The relay’s name, as people see it.'),
  RELAY_RESEND_WINDOW_SECONDS: resendWindow.describe(
    'How long an order that the backend says it never got is sent again. It must remember each id for longer; `0` never resends.',
  ),
});

/** Whoever receives webhooks could otherwise sign orders. */
export function relayConflicts(given: Record<string, string | undefined>): string[] {
  const [relay = [], webhook = []] = [given.RELAY_SECRETS, given.WEBHOOK_SECRETS].map(
    (value) => list.safeParse(value).data,
  );
  return relay.some((secret) => webhook.includes(secret))
    ? ['RELAY_SECRETS must share no secret with WEBHOOK_SECRETS']
    : [];
}

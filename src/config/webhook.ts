import { z } from 'zod';
import type { Core } from '../authorizations/core.ts';
import { endpointUrl, signingSecrets } from './fields.ts';

export const webhookSchema = z.object({
  WEBHOOK_URL: endpointUrl
    .optional()
    .describe('Where ended requests and adjustments are posted. Without it, webhooks are off.'),
  WEBHOOK_SECRETS: signingSecrets
    .optional()
    .describe('Each `whsec_…` secret in this list signs every webhook. Needed with `WEBHOOK_URL`.'),
});

export function missingWebhookSettings(given: Record<string, string | undefined>): string[] {
  return given.WEBHOOK_URL && !given.WEBHOOK_SECRETS
    ? ['WEBHOOK_SECRETS is not set: WEBHOOK_URL needs it']
    : [];
}

export function webhookSettings({
  WEBHOOK_URL,
  WEBHOOK_SECRETS,
}: z.infer<typeof webhookSchema>): Core['webhook'] {
  return WEBHOOK_URL && WEBHOOK_SECRETS ? { url: WEBHOOK_URL, secrets: WEBHOOK_SECRETS } : undefined;
}

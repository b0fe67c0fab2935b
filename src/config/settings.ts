import { z } from 'zod';
import { signingAlgorithm } from '../providers/oauth-bank/settings.ts';
import { parseCurrency } from '../values/currency.ts';
import { KEY_BYTES } from '../values/keyring.ts';
import { databaseUrl } from './database.ts';
import { list, resendWindow, secureUrl, text, wholeNumber } from './fields.ts';
import { identitySchema } from './identity.ts';
import { mailFrom, smtpUrl } from './mail.ts';
import { increaseSchema } from './increase.ts';
import { relaySchema } from './relay.ts';
import { revolutSchema } from './revolut.ts';
import { signingKeys } from './signing-keys.ts';
import { stripeSchema } from './stripe.ts';
import { webhookSchema } from './webhook.ts';

const origin = secureUrl
  .transform((value) => new URL(value))
  .refine((url) => url.href === `${url.origin}/`, 'must have no path, query or credentials')
  .refine(
    (url) => !/^[\d.]+$|^\[/.test(url.hostname),
    'must name a domain: passkeys do not work on an IP address',
  )
  .transform((url) => url.origin);

const encryptionKey = z
  .string()
  .transform((value) => Buffer.from(value, 'base64'))
  .refine(
    (key) => key.length === KEY_BYTES && new Set(key).size > KEY_BYTES / 2,
    `must be ${KEY_BYTES} random bytes in base64, as from: openssl rand -base64 ${KEY_BYTES}`,
  );

const privateJwk = text
  .transform((value, context): unknown => {
    try {
      return JSON.parse(value);
    } catch {
      context.addIssue('must be a private JWK, as JSON');
      return z.NEVER;
    }
  })
  .pipe(
    z.looseObject(
      { kty: z.string('needs a kty'), kid: z.string('needs a kid'), d: z.string('must be the private key') },
      'must be a private JWK, as JSON',
    ),
  )
  .refine((key) => signingAlgorithm(key), 'must be an ES256 or PS256 key');

const currency = z.string().transform((value, context) => {
  try {
    return parseCurrency(value);
  } catch {
    context.addIssue('must list ISO 4217 codes');
    return z.NEVER;
  }
});

export const settingsSchema = z.object({
  DATABASE_URL: databaseUrl.describe(
    'PostgreSQL 15 or later, as `postgres://user:password@host/database`. See [the database](deployment.md#the-database) for TLS and poolers.',
  ),
  PUBLIC_URL: origin.describe(
    'The origin that people and agents use. Its host name is the passkey domain, and can’t change.',
  ),
  HOST: text.default('127.0.0.1').describe('The address to listen on, in plain HTTP, for the TLS proxy.'),
  PORT: wholeNumber(1, 65_535).default(8700).describe('The port to listen on.'),
  TRUSTED_PROXIES: list
    .pipe(
      z.array(z.union([z.ipv4(), z.ipv6(), z.cidrv4(), z.cidrv6()], 'must list IP addresses or CIDR ranges')),
    )
    .refine((all) => !all.some((one) => one.endsWith('/0')), 'must not trust every address: list the proxies')
    .default([])
    .describe('The addresses or CIDR ranges whose `X-Forwarded-*` headers are believed.'),
  ENCRYPTION_KEYS: list
    .pipe(z.tuple([encryptionKey], encryptionKey))
    .describe('Keys of 32 random bytes in base64. The first encrypts; all decrypt.'),
  SIGNING_KEYS: signingKeys.describe(
    'Ed25519 keys for receipts and checkpoints: 32 random bytes in base64. The first signs; a retired one may be `public:<x>`.',
  ),
  POLICY_FILE: text.describe('The path of the policy’s YAML file.'),
  OWN_SETTINGS: list
    .default([])
    .describe(
      'Names that belong to your own adapter or another program, though they look like a misspelt setting.',
    ),
  ...identitySchema.shape,
  ...relaySchema.shape,
  ...revolutSchema.shape,
  ...stripeSchema.shape,
  ...increaseSchema.shape,
  BANK_NAME: text.default('your bank').describe('The bank’s name, as people see it.'),
  BANK_ISSUER: secureUrl
    .optional()
    .describe(
      'The issuer URL of the bank’s authorization server. Set this and the next three to turn the bank on.',
    ),
  BANK_API_URL: secureUrl.optional().describe('The root of its payments API.'),
  BANK_CLIENT_ID: text.optional().describe('Countersign’s client id at the bank.'),
  BANK_PRIVATE_KEY: privateJwk
    .optional()
    .describe('That client’s private ES256 or PS256 JWK, as JSON with a `kid`.'),
  BANK_CURRENCIES: list
    .pipe(z.array(currency))
    .default(['EUR'])
    .describe('The ISO 4217 codes that the bank sends.'),
  BANK_ACCOUNTS: list
    .pipe(z.array(z.enum(['iban', 'local'], 'must list iban, local or both')))
    .default(['iban'])
    .describe('The kinds of account that it pays to: `iban`, `local` or both.'),
  BANK_REFERENCE_LENGTH: wholeNumber(1, 140)
    .default(140)
    .describe('The longest reference that it takes, up to 140.'),
  BANK_RESEND_WINDOW_SECONDS: resendWindow.describe(
    'How long it remembers an idempotency key. Too high a value can pay twice; `0` never resends.',
  ),
  PROVIDER_DEADLINE_SECONDS: wholeNumber(1, 60)
    .default(15)
    .describe('How long one call to a provider may take, up to 60.'),
  SMTP_URL: smtpUrl
    .optional()
    .describe('The mail relay, as `smtp://user:password@host:port` or `smtps://…`. Without it, mail is off.'),
  MAIL_FROM: mailFrom
    .optional()
    .describe('The sender, such as `Countersign <payments@example.com>`. Needed with `SMTP_URL`.'),
  ...webhookSchema.shape,
  METRICS_PORT: wholeNumber(1, 65_535)
    .optional()
    .describe('The private port for `/metrics`. Without it, metrics are off.'),
  METRICS_HOST: text
    .default('127.0.0.1')
    .describe('The address of that port, which asks for no credentials.'),
  MAX_BUSY_REQUESTS: wholeNumber(1, 100_000)
    .default(256)
    .describe('Requests that one replica works on at once. Waiting calls don’t count; the rest get 503.'),
  REQUESTS_PER_MINUTE: wholeNumber(1, 10_000_000)
    .default(600)
    .describe('On each replica, for one person, or for one address that is not signed in.'),
  LOG_LEVEL: text
    .toLowerCase()
    .pipe(z.enum(['debug', 'info', 'warn', 'error'], 'must be debug, info, warn or error'))
    .default('info')
    .describe('`debug`, `info`, `warn` or `error`. At `info`, each request is one line.'),
});

export type Settings = z.infer<typeof settingsSchema>;

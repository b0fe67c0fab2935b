import { index, integer, pgTable, primaryKey, text } from 'drizzle-orm/pg-core';
import { authorizations } from '../authorizations/tables.ts';
import { instant } from '../db/columns.ts';

/** One visit to the provider. It is live only while its record is still in `stage`, until `expiresAt`. */
export const attempts = pgTable(
  'attempts',
  {
    id: text('id').primaryKey(),
    authorizationId: text('authorization_id')
      .notNull()
      .references(() => authorizations.id),
    stage: integer('stage').notNull(),
    stateDigest: text('state_digest').notNull().unique(),
    cookieDigest: text('cookie_digest').notNull(),
    encryptedSecrets: text('sealed_secrets').notNull(),
    expiresAt: instant('expires_at').notNull(),
  },
  (table) => [index('attempts_by_expiry').on(table.expiresAt)],
);

/** The customer that a provider keeps for a principal. */
export const payers = pgTable(
  'payers',
  {
    provider: text('provider').notNull(),
    principalId: text('principal_id').notNull(),
    payerRef: text('payer_ref').notNull(),
  },
  (table) => [primaryKey({ columns: [table.provider, table.principalId] })],
);

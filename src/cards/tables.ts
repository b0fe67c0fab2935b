import { index, integer, pgTable, text } from 'drizzle-orm/pg-core';
import { instant } from '../db/columns.ts';

export const cards = pgTable(
  'cards',
  {
    id: text('id').primaryKey(),
    principalId: text('principal_id').notNull(),
    /** The card link that made it. The provider knows the grant by this id. */
    authorizationId: text('authorization_id').notNull().unique(),
    provider: text('provider').notNull(),
    label: text('label'),
    brand: text('brand').notNull(),
    last4: text('last4').notNull(),
    expiryMonth: integer('expiry_month').notNull(),
    expiryYear: integer('expiry_year').notNull(),
    /** Erased on unlinking. */
    encryptedToken: text('sealed_token'),
    linkedAt: instant('linked_at').notNull(),
    unlinkedAt: instant('unlinked_at'),
  },
  (table) => [index('cards_by_principal').on(table.principalId)],
);

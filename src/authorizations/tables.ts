import { getTableColumns, sql } from 'drizzle-orm';
import {
  bigint,
  boolean,
  date,
  index,
  integer,
  jsonb,
  numeric,
  pgTable,
  primaryKey,
  text,
  uniqueIndex,
} from 'drizzle-orm/pg-core';
import type { Digest } from '../audit/notifications.ts';
import type { CardSummary } from '../cards/cards.ts';
import { instant } from '../db/columns.ts';
import type { BookingDetails, Funding, ProviderNotice } from '../providers/contract.ts';
import {
  AWAITS_RELEASE,
  BOOKED_LATE,
  BOOKED_ON,
  BOOKING_DATE,
  IS_TRANSFER,
  IS_UNNUMBERED,
  IS_WITH_PERSON,
  OPEN_UNTIL,
  RETURNED,
  SEARCHED_TRIGRAMS,
  cameBack,
} from './expressions.ts';
import type { FinalStatus, Hold, Reason, Status } from './status.ts';
import type { Terms } from './terms.ts';

/** Triggers freeze everything above `status`, and the whole row once it is final. */
export const authorizations = pgTable(
  'authorizations',
  {
    id: text('id').primaryKey(),
    principalId: text('principal_id').notNull(),
    clientId: text('client_id').notNull(),
    terms: jsonb('terms').$type<Terms>().notNull(),
    createdAt: instant('created_at').notNull(),
    /** A digest of the call's normalised arguments. */
    fingerprint: text('fingerprint').notNull(),
    // Derived from a transfer's terms, for budgets, duplicates and search.
    amountMinor: bigint('amount_minor', { mode: 'bigint' }),
    currency: text('currency'),
    payeeAccount: text('payee_account'),
    payeeNameKey: text('payee_name_key'),
    externalKey: text('external_key'),
    repeatOf: text('repeat_of'),
    sourceAccountId: text('source_account_id'),
    executeOn: date('execute_on'),
    needsApproval: boolean('needs_approval').notNull(),
    isRun: boolean('is_run').notNull().default(false),
    /** Set for a line of a run. */
    runId: text('run_id'),
    /** It leaves only in a payment file. */
    byFile: boolean('by_file').notNull().default(false),

    status: text('status').$type<Status>().notNull(),
    reason: text('reason').$type<Reason>(),
    stage: integer('stage').notNull(),
    failedAssertions: integer('failed_assertions').notNull(),
    sends: integer('sends').notNull(),
    expiresAt: instant('expires_at').notNull(),
    dueAt: instant('due_at'),
    heldFor: text('held_for').$type<Hold>(),
    signedAt: instant('signed_at'),
    approvedAt: instant('approved_at'),
    visitedAt: instant('visited_at'),
    callbackAt: instant('returned_at'),
    processingAt: instant('processing_at'),
    lastSentAt: instant('last_sent_at'),
    resendsStoppedAt: instant('resends_stopped_at'),
    flaggedAt: instant('flagged_at'),
    finishedAt: instant('finished_at'),
    /** The provider's own id for the record, where its adapter needs one. */
    providerRef: text('provider_ref'),
    /** Set once, with `processing`. */
    fileId: text('file_id'),
    /** Only one that operators typed can lack the provider's reference. */
    statement: jsonb('statement').$type<Partial<BookingDetails>>(),
    linkedCard: jsonb('linked_card').$type<CardSummary>(),
  },
  (table) => {
    const final = sql`finished_at is not null`;
    const fromAccount = sql`source_account_id is not null`;
    return [
      index('authorizations_history').on(table.principalId, table.createdAt, table.id),
      index('authorizations_recent').on(table.principalId, OPEN_UNTIL),
      index('authorizations_with_person').on(table.principalId, OPEN_UNTIL).where(IS_WITH_PERSON),
      index('authorizations_of_run')
        .on(table.runId, OPEN_UNTIL)
        .where(sql`run_id is not null`),
      index('authorizations_of_file')
        .on(table.fileId)
        .where(sql`file_id is not null`),
      index('authorizations_failed_in_file')
        .on(table.id)
        .where(sql`status = 'failed' and file_id is not null`),
      index('authorizations_due').on(table.dueAt, table.id).where(AWAITS_RELEASE),
      index('authorizations_held')
        .on(table.dueAt)
        .where(sql`held_for is not null`),
      index('authorizations_from_accounts_to_payee').on(table.payeeAccount, OPEN_UNTIL).where(fromAccount),
      index('authorizations_by_provider_ref')
        .on(table.providerRef)
        .where(sql`provider_ref is not null`),
      index('authorizations_by_expiry')
        .on(table.expiresAt)
        .where(sql`finished_at is null`),
      index('authorizations_same_amount').on(table.payeeAccount, table.amountMinor, OPEN_UNTIL),
      index('authorizations_same_amount_unnumbered')
        .on(table.payeeAccount, table.amountMinor, OPEN_UNTIL)
        .where(IS_UNNUMBERED),
      index('authorizations_runs')
        .on(table.createdAt, table.id)
        .where(sql`is_run`),
      index('authorizations_paid_payees')
        .on(table.payeeNameKey, table.payeeAccount)
        .where(sql`status = 'completed'`),
      index('authorizations_repeats')
        .on(table.repeatOf)
        .where(sql`repeat_of is not null`),
      index('authorizations_final_history')
        .on(table.principalId, table.status, IS_TRANSFER, table.createdAt, table.id)
        .where(final),

      // For the console. A new record enters only the first of these, at its end.
      index('authorizations_by_request').on(table.createdAt, table.id),
      index('authorizations_by_account')
        .on(table.sourceAccountId, table.createdAt, table.id)
        .where(fromAccount),
      index('authorizations_by_due_day')
        .on(table.executeOn)
        .where(sql`execute_on is not null`),
      index('authorizations_by_signing')
        .on(table.signedAt, table.id)
        .where(sql`signed_at is not null`),
      index('authorizations_by_finish').on(table.finishedAt, table.id).where(final),
      index('authorizations_in_flight')
        .on(table.finishedAt, table.processingAt)
        .where(sql`processing_at is not null`),
      index('authorizations_by_status')
        .on(table.status, table.createdAt, table.id)
        .where(sql`status <> 'pending'`),
      index('authorizations_by_external_id').on(table.externalKey).where(final),
      index('authorizations_by_payee_name').on(table.payeeNameKey.op('text_pattern_ops')).where(final),
      index('authorizations_by_amount').on(table.amountMinor).where(final),
      index('authorizations_by_currency').on(table.currency).where(final),
      index('authorizations_by_client').on(table.clientId).where(final),
      index('authorizations_by_provider_reference')
        .on(sql`lower(statement ->> 'providerReference')`)
        .where(sql`statement is not null`),
      index('authorizations_by_booking_date')
        .on(BOOKING_DATE)
        .where(sql`statement is not null`),
      // Every search reads all entries that are still pending, so few may be. The limit is in kB.
      index('authorizations_by_text')
        .using('gin', SEARCHED_TRIGRAMS)
        .with({ gin_pending_list_limit: 256 })
        .where(final),
      index('authorizations_paid_to_account')
        .on(table.payeeAccount, table.finishedAt)
        .where(sql`status = 'completed'`),
    ];
  },
);

/** What every reader selects, so that no status is ever shown without the money that came back. */
export const AUTHORIZATION = {
  ...getTableColumns(authorizations),
  adjustedMinor: cameBack('%'),
  returnedMinor: RETURNED,
  isBookedLate: BOOKED_LATE,
  bookedOn: BOOKED_ON,
};

/** For a pass over all records, where decoding the columns that it has no use for would take most of the time. */
export function columnsNamed<Name extends keyof Authorization>(
  ...names: Name[]
): Pick<typeof AUTHORIZATION, Name> {
  return Object.fromEntries(names.map((name) => [name, AUTHORIZATION[name]])) as Pick<
    typeof AUTHORIZATION,
    Name
  >;
}

export type Authorization = typeof authorizations.$inferSelect & {
  /** All that came back and stayed back: returns, refunds and chargebacks. */
  adjustedMinor: bigint;
  /** The part of that which a bank returned. */
  returnedMinor: bigint;
  isBookedLate: boolean;
  bookedOn: string | null;
};

/** The token that pays a person's own `processing` transfer. Without this row it can't be sent again. */
export const fundings = pgTable('fundings', {
  authorizationId: text('authorization_id')
    .primaryKey()
    .references(() => authorizations.id),
  source: text('source').$type<Funding['source']>().notNull(),
  encryptedToken: text('sealed_token').notNull(),
});

/** Records whose grant the provider has yet to confirm revoked. */
export const revocations = pgTable('revocations', {
  authorizationId: text('authorization_id')
    .primaryKey()
    .references(() => authorizations.id),
  owedSince: instant('owed_since').notNull(),
});

/** Amounts are positive. A `reversed_` kind takes money of its own kind back again, as a won dispute does. */
export const ADJUSTMENT_KINDS = [
  'return',
  'refund',
  'chargeback',
  'reversed_return',
  'reversed_refund',
  'reversed_chargeback',
] as const;

/** Append-only, in the transfer's own currency. */
export const adjustments = pgTable(
  'adjustments',
  {
    id: text('id').primaryKey(),
    authorizationId: text('authorization_id')
      .notNull()
      .references(() => authorizations.id),
    /** A `late_booking` is on a record that ended as unpaid, and the only kind by which money left. */
    kind: text('kind', { enum: [...ADJUSTMENT_KINDS, 'late_booking'] }).notNull(),
    amountMinor: bigint('amount_minor', { mode: 'bigint' }).notNull(),
    bookingDate: date('booking_date'),
    reference: text('reference'),
    recordedAt: instant('recorded_at').notNull(),
  },
  (table) => [
    uniqueIndex('adjustments_once').on(table.authorizationId, table.reference),
    index('adjustments_by_booking_date').on(table.bookingDate),
    index('adjustments_undated')
      .on(table.recordedAt)
      .where(sql`booking_date is null`),
  ],
);

/** What ended in each closed hour. Only the sweep writes here, so payments share no row. */
export const hourlyTotals = pgTable(
  'hourly_totals',
  {
    hour: instant('hour').notNull(),
    status: text('status').$type<FinalStatus>().notNull(),
    /** Empty for card links. Runs are left out, since their lines are here. */
    currency: text('currency').notNull(),
    records: integer('records').notNull(),
    amountMinor: numeric('amount_minor', { mode: 'bigint' }).notNull(),
  },
  (table) => [primaryKey({ columns: [table.hour, table.status, table.currency] })],
);

/**
 * Each payee that an ended record names, so that a search reads these few names and not every record. A trigger
 * writes them. It has no key, so that no payment waits for another here, and a payee may be there twice.
 */
export const pastPayees = pgTable(
  'past_payees',
  {
    payeeNameKey: text('payee_name_key').notNull(),
    payeeAccount: text('payee_account').notNull(),
    /** Empty if the terms have none. A UK account's key lacks a part of it. */
    iban: text('iban').notNull(),
  },
  (table) => [index('past_payees_by_name').on(table.payeeNameKey.op('text_pattern_ops'), table.payeeAccount)],
);

/** Records that somebody is to hear of. They gather here, so that a burst makes one mail. */
export const digestItems = pgTable(
  'digest_items',
  {
    authorizationId: text('authorization_id').notNull(),
    kind: text('kind').$type<Digest>().notNull(),
    principalId: text('principal_id').notNull(),
    at: instant('at').notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.authorizationId, table.kind] }),
    index('digest_items_by_person').on(table.principalId, table.kind),
  ],
);

/** What a provider has said of a payment for operators to read. It changes nothing. */
export const providerNotices = pgTable(
  'provider_notices',
  {
    authorizationId: text('authorization_id').notNull(),
    reference: text('reference').notNull(),
    kind: text('kind').$type<ProviderNotice['kind']>().notNull(),
    text: text('text').notNull(),
    at: instant('at').notNull(),
  },
  (table) => [primaryKey({ columns: [table.authorizationId, table.reference] })],
);

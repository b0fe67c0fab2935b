import { sql } from 'drizzle-orm';
import { bigint, boolean, date, index, integer, jsonb, pgTable, primaryKey, text } from 'drizzle-orm/pg-core';
import type { Actor } from '../audit/tables.ts';
import { bytes, instant } from '../db/columns.ts';
import type { Detail, Statement } from '../iso20022/documents.ts';
import type { FileFormat } from '../policy/policy.ts';

// oxlint-disable-next-line typescript/explicit-function-return-type -- drizzle infers row types from it
const minor = (name: string) => bigint(name, { mode: 'bigint' });

/** A trigger lets only `voided_at` change, and only once. */
export const bankFiles = pgTable(
  'bank_files',
  {
    id: text('id').primaryKey(),
    accountId: text('account_id').notNull(),
    format: text('format').$type<FileFormat>().notNull(),
    bytes: bytes('bytes').notNull(),
    /** SHA-256, in hex. */
    digest: text('digest').notNull(),
    count: integer('count').notNull(),
    totals: jsonb('totals').$type<{ amount: string; currency: string }[]>().notNull(),
    madeAt: instant('made_at').notNull(),
    madeBy: jsonb('made_by').$type<Actor>().notNull(),
    voidedAt: instant('voided_at'),
  },
  (table) => [index('bank_files_of_account').on(table.accountId, table.madeAt)],
);

/** A file's `PmtInf` blocks. */
export const bankBatches = pgTable(
  'bank_batches',
  {
    id: text('id').primaryKey(),
    fileId: text('file_id').notNull(),
    authorizationIds: text('authorization_ids').array().notNull(),
  },
  (table) => [index('bank_batches_of_file').on(table.fileId)],
);

/** Each time that somebody got a file's bytes. */
export const fileDownloads = pgTable(
  'file_downloads',
  {
    fileId: text('file_id').notNull(),
    at: instant('at').notNull(),
    actor: jsonb('actor').$type<Actor>().notNull(),
  },
  (table) => [index('file_downloads_of_file').on(table.fileId)],
);

/** What an import did. */
export interface ImportSummary {
  statements: number;
  reports: number;
  /** Statements of other accounts, and reports on files that were not made here. */
  skipped: number;
  entries: number;
  /** Those that no earlier import had. */
  newMovements: number;
  paid: number;
  accepted: number;
  rejected: number;
  returned: number;
  bookedLate: number;
}

/** A file from the bank, from its upload on. Nothing of it counts until `finished_at` is set without a failure. */
export const bankImports = pgTable(
  'bank_imports',
  {
    /** Follows from the account and the digest, so one file is one import. */
    id: text('id').primaryKey(),
    accountId: text('account_id').notNull(),
    /** SHA-256, in hex. */
    digest: text('digest').notNull(),
    name: text('name').notNull(),
    gzip: bytes('gzip').notNull(),
    uploadedAt: instant('uploaded_at').notNull(),
    /** In entries. */
    total: integer('total').notNull(),
    progress: integer('progress').notNull().default(0),
    signedAt: instant('signed_at'),
    signedBy: jsonb('signed_by').$type<Actor>(),
    finishedAt: instant('finished_at'),
    summary: jsonb('summary').$type<ImportSummary>(),
    failure: text('failure'),
  },
  (table) => [index('bank_imports_of_account').on(table.accountId, table.uploadedAt)],
);

/** As imported: one statement that came in two files is here twice. */
export const bankStatements = pgTable(
  'bank_statements',
  {
    id: text('id').primaryKey(),
    importId: text('import_id').notNull(),
    accountId: text('account_id').notNull(),
    message: text('message').$type<Statement['message']>().notNull(),
    /** The bank's own. */
    name: text('name').notNull(),
    sequence: bigint('sequence', { mode: 'number' }),
    fromDay: date('from_day'),
    toDay: date('to_day'),
    /** Of its balances, or else of its first entry. */
    currency: text('currency'),
    openingMinor: minor('opening_minor'),
    closingMinor: minor('closing_minor'),
  },
  (table) => [index('bank_statements_of_account').on(table.accountId, table.toDay)],
);

/** How an entry compares with the signed terms of the payment that it names. */
export type Match =
  | 'paid'
  /** A debit of another amount, in another currency or to another payee. */
  | 'differs'
  | 'returned'
  /** A credit that the bank does not mark as a return, such as a refund. */
  | 'came_back';

/** Every booking of every statement. An entry that holds several of our payments has a row for each. */
export const bankEntries = pgTable(
  'bank_entries',
  {
    /** Its statement's id, the entry's place in that, and the row's place in the entry. */
    id: text('id').primaryKey(),
    statementId: text('statement_id').notNull(),
    accountId: text('account_id').notNull(),
    /** From a camt.053. */
    isFinal: boolean('is_final').notNull(),
    day: date('day').notNull(),
    isDebit: boolean('is_debit').notNull(),
    amountMinor: minor('amount_minor').notNull(),
    currency: text('currency').notNull(),
    /** What the amount includes or lacks as charges. */
    chargesMinor: minor('charges_minor').notNull(),
    /** The amount and the bank's reference of the whole entry. */
    entryMinor: minor('entry_minor').notNull(),
    reference: text('reference'),
    counterpartyName: text('counterparty_name'),
    counterpartyAccount: text('counterparty_account'),
    text: text('text').notNull(),
    category: text('category').$type<NonNullable<Detail['category']>>(),
    isReturn: boolean('is_return').notNull(),
    /** For an entry that names one of our files or batches, and has not been split into its payments. */
    batchOf: text('batch_of'),
    authorizationId: text('authorization_id'),
    match: text('match').$type<Match>(),
    /** For a return: how much of the payment it undoes, in the payment's currency. */
    returnedMinor: minor('returned_minor'),
    /** The same for one booking in every statement that has it, and for equal bookings on one day. */
    identity: text('identity').notNull(),
    /**
     * Set on exactly one row of each real booking, and the same whichever row that is. The books are the rows that
     * have it.
     */
    movement: text('movement'),
    /** For a debit that is none of ours: the rules that it fits. Some may have been removed since. */
    ruleIds: text('rule_ids').array(),
  },
  (table) => [
    index('bank_entries_by_day').on(table.accountId, table.day),
    index('bank_entries_of_payment')
      .on(table.authorizationId)
      .where(sql`authorization_id is not null`),
    index('bank_entries_unsplit')
      .on(table.accountId)
      .where(sql`batch_of is not null`),
    // All that the list of exceptions reads, in its order, since these can be most of an account's entries.
    index('bank_entries_foreign_debits')
      .on(table.day, sql`account_id collate "C"`, sql`movement collate "C"`, table.id, table.ruleIds)
      .where(sql`is_debit and authorization_id is null and batch_of is null and movement is not null`),
    index('bank_entries_stray_returns')
      .on(table.accountId)
      .where(sql`not is_debit and is_return and authorization_id is null`),
  ],
);

/** See `exceptions/to-check.ts`. It has no key, so that no transaction waits for another here. */
export const paymentsToCheck = pgTable(
  'payments_to_check',
  {
    accountId: text('account_id').notNull(),
    authorizationId: text('authorization_id').notNull(),
    /** No statement that starts later can be expected to have it. */
    latestDay: date('latest_day').notNull(),
  },
  (table) => [index('payments_to_check_by_day').on(table.accountId, table.latestDay)],
);

/** What a status report says of each payment, whether of it alone or of its batch or file. */
export const bankStatuses = pgTable(
  'bank_statuses',
  {
    authorizationId: text('authorization_id').notNull(),
    /** A digest of the report. */
    report: text('report').notNull(),
    code: text('code').notNull(),
    reasons: text('reasons').array().notNull(),
    text: text('text').notNull(),
    /** The report rejects the whole file. */
    isFileRejected: boolean('is_file_rejected').notNull(),
    accountId: text('account_id').notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.authorizationId, table.report, table.code] }),
    index('bank_statuses_to_see')
      .on(table.accountId)
      .where(sql`code in ('RJCT', 'RVMC', 'RVNM', 'RVNA')`),
  ],
);

/** What operators have decided of a movement or of another exception. */
export const bankDecisions = pgTable(
  'bank_decisions',
  {
    accountId: text('account_id').notNull(),
    /** A `movement`, or another exception's key. */
    key: text('key').notNull(),
    /** The payment that a movement with no id is confirmed to be. */
    authorizationId: text('authorization_id'),
    at: instant('at').notNull(),
    actor: jsonb('actor').$type<Actor>().notNull(),
    note: text('note'),
  },
  (table) => [primaryKey({ columns: [table.accountId, table.key] })],
);

/** Debits that Countersign does not authorize and that are no exception, such as payroll. */
export const bankRules = pgTable('bank_rules', {
  id: text('id').primaryKey(),
  accountId: text('account_id').notNull(),
  label: text('label').notNull(),
  /** Each that is set must hold. */
  category: text('category').$type<NonNullable<Detail['category']>>(),
  counterpartyAccount: text('counterparty_account'),
  /** Part of the counterparty's name or of the text, in lower case. */
  words: text('words'),
  addedAt: instant('added_at').notNull(),
  removedAt: instant('removed_at'),
});

// A period's export. A row holds only what can never change, so not a status, a running total or a person's name.
import { sql } from 'drizzle-orm';
import { readAuthorizations } from '../../authorizations/store.ts';
import { isTransfer, type Transfer } from '../../authorizations/terms.ts';
import type { Db } from '../../db/database.ts';
import { displayCard } from '../../pages/record-view.ts';
import { feeOf, ledgerOf, type MovementKind } from '../../periods/ledger.ts';
import type { Period, Scope } from '../../periods/period.ts';
import { addDays } from '../../values/calendar-date.ts';
import { endToEndId } from '../../values/ids.ts';
import { decimalAmount, type Money } from '../../values/money.ts';
import { asAmount, asText, csvOf, type DecimalMark, type Format } from './formats.ts';
import { accountOf, BATCH_SIZE } from './rows.ts';

const COLUMNS = [
  'booking_date',
  'movement',
  'amount',
  'currency',
  'from_account',
  'payee_name',
  'payee_account',
  'external_id',
  'reference',
  'creditor_reference',
  'end_to_end_id',
  'provider',
  'provider_reference',
  'adjustment_reference',
  'payer_account',
  'card',
  'person_id',
  'client',
  'payment_id',
  'run_id',
  'file_id',
  'movement_id',
] as const;

export type MovementRow = Record<(typeof COLUMNS)[number], string | null | undefined>;

interface Movement extends Money {
  id: string;
  authorizationId: string;
  kind: MovementKind;
  reference: string | null;
}

export function movementsCsv(decimalMark: DecimalMark): Format<MovementRow> {
  return csvOf(COLUMNS, decimalMark, (row: MovementRow, column) => {
    const value = row[column] ?? '';
    if (column === 'booking_date') return value;
    return column === 'amount' ? asAmount(value, decimalMark) : asText(value);
  });
}

/** Oldest day first. It holds one day's ids and one batch of records, and no connection between batches. */
export async function* movementBatches(db: Db, scope: Scope, period: Period): AsyncGenerator<MovementRow[]> {
  for (let day = period.first; day <= period.last; day = addDays(day, 1)) {
    const movements = await movementsOn(db, scope, day);
    for (let start = 0; start < movements.length; start += BATCH_SIZE) {
      const batch = movements.slice(start, start + BATCH_SIZE);
      const records = await readAuthorizations(
        db,
        batch.map(({ authorizationId }) => authorizationId),
      );
      const payments = new Map(records.filter(isTransfer).map((record) => [record.id, record]));
      yield batch.map((movement) => {
        const payment = payments.get(movement.authorizationId);
        if (!payment) throw new Error(`The movement ${movement.id} has no payment`);
        return rowOf(day, movement, payment);
      });
    }
  }
}

/** In an order that no database's locale changes: each payment, its fee, then its adjustments. */
async function movementsOn(db: Db, scope: Scope, day: string): Promise<Movement[]> {
  const rows = await db
    .select({
      id: sql<string>`id`,
      authorizationId: sql<string>`authorization_id`,
      kind: sql<MovementKind>`kind`,
      minor: sql`minor`.mapWith(BigInt),
      currency: sql<string>`currency`,
      reference: sql<string | null>`reference`,
      fee: sql<string | null>`fee`,
      feeCurrency: sql<string | null>`fee_currency`,
    })
    .from(sql`(${ledgerOf(scope, { first: day, last: day })}) as ledger`)
    .orderBy(sql`authorization_id collate "C", kind <> 'payment', id collate "C"`);
  return rows.flatMap(({ fee, feeCurrency, ...movement }): Movement[] => {
    const money = fee && feeCurrency ? feeOf(fee, feeCurrency) : undefined;
    return money?.minor
      ? [movement, { ...movement, ...money, id: `${movement.id}.fee`, kind: 'fee' }]
      : [movement];
  });
}

function rowOf(day: string, movement: Movement, payment: Transfer): MovementRow {
  const { terms, statement } = payment;
  return {
    booking_date: day,
    movement: movement.kind,
    amount: decimalAmount(movement),
    currency: movement.currency,
    from_account: payment.sourceAccountId,
    payee_name: terms.payee.name,
    payee_account: accountOf(terms.payee),
    external_id: terms.external_id,
    reference: terms.reference,
    creditor_reference: terms.creditor_reference,
    end_to_end_id: endToEndId(terms),
    provider: terms.provider,
    provider_reference: statement?.providerReference,
    adjustment_reference: movement.reference,
    payer_account: statement?.payerAccount,
    card: terms.card && displayCard(terms.card),
    person_id: payment.principalId,
    client: payment.clientId,
    payment_id: payment.id,
    run_id: payment.runId,
    file_id: payment.fileId,
    movement_id: movement.id,
  };
}

import type { Core } from '../authorizations/core.ts';
import type { Authorization } from '../authorizations/tables.ts';
import { appendAdjustment, isReversal, leftToComeBack } from '../payments/adjustments.ts';
import { displayMoney, parseMoney, type Money } from '../values/money.ts';
import { Refusal } from '../values/refusal.ts';
import type { ActionOf } from './actions.ts';
import type { Plan } from './plan.ts';
import { about, movedOn, recordOf } from './targets.ts';
import { parseBooking } from './typed-booking.ts';

/** A typed adjustment can't be undone, so it is held to more than one that a provider reports. */
export async function planAdjustment(core: Core, action: ActionOf<'adjust'>): Promise<Plan> {
  const record = await recordOf(core.db, action);
  if (!record.currency) throw movedOn();
  const { kind } = action;
  const money = parseAmount(action.amount, record.currency);
  const { bookingDate = null, reference = null } = parseBooking(record, action, core.clock());
  return {
    ...about(record),
    async run(tx, { actor }) {
      const current = await recordOf(tx, action);
      const wasPaid = current.status === 'completed' || current.isBookedLate;
      if (wasPaid && !isReversal(kind)) refuseMoreThanWasPaid(current, money);
      await appendAdjustment(
        core,
        tx,
        current,
        { kind, amountMinor: money.minor, bookingDate, reference },
        actor,
      );
    },
  };
}

/** The parser's own advice is for an agent that asks to pay. */
function parseAmount(typed: string, currency: string): Money {
  try {
    return parseMoney(typed, currency);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    const remedy =
      error.code === 'invalid_amount' ? 'Write it like 1250 or 12.50, without a sign.' : error.remedy;
    throw new Refusal(error.code, `The ${error.message}`, remedy);
  }
}

function refuseMoreThanWasPaid(record: Authorization, { minor, currency }: Money): void {
  const left = leftToComeBack(record);
  if (minor <= left) return;
  throw new Refusal(
    'over_amount',
    left === 0n
      ? 'All of this payment has already come back.'
      : `At most ${displayMoney({ minor: left, currency })} of this payment can still come back.`,
    'Nothing was recorded. Check the amount, and the adjustments that the record has.',
  );
}

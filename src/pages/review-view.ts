import type { Authorization } from '../authorizations/tables.ts';
import { moneyOf, type Transfer } from '../authorizations/terms.ts';
import type { Review } from '../consent/warnings.ts';
import { displayMoney } from '../values/money.ts';
import { WARNING_MESSAGES } from './messages.ts';

/** For a payer and an approver alike. Of other instalments it gives the sums, and nothing about any one. */
export function warningMessages(record: Authorization, { warnings, related }: Review): string[] {
  const others = related
    .filter(({ relation }) => relation === 'other_instalment')
    .map((other) => other.record);
  return warnings.map((warning) =>
    warning === 'further_instalment' && !record.finishedAt
      ? `${WARNING_MESSAGES[warning]} ${paidSoFar(others)}`
      : WARNING_MESSAGES[warning],
  );
}

function paidSoFar(instalments: Transfer[]): string {
  const paid = totalOf(instalments.filter(({ finishedAt }) => finishedAt));
  const open = totalOf(instalments.filter(({ finishedAt }) => !finishedAt));
  return `Paid on it so far: ${paid || 'nothing through Countersign'}.${open && ` Also requested: ${open}.`}`;
}

/** Less what came back. */
function totalOf(transfers: Transfer[]): string {
  const totals = new Map<string, bigint>();
  for (const { terms, adjustedMinor } of transfers) {
    const { minor, currency } = moneyOf(terms);
    totals.set(currency, (totals.get(currency) ?? 0n) + (minor > adjustedMinor ? minor - adjustedMinor : 0n));
  }
  return [...totals].map(([currency, minor]) => displayMoney({ minor, currency })).join(' and ');
}

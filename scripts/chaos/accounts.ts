// The company's accounts, and the policy that holds them.
import { dayIn } from '../../src/values/time-zone.ts';
import { ROOMY_POLICY } from '../../test/support/cluster.ts';
import { IBAN } from '../../test/support/requests.ts';

const MINUTE_MS = 60_000;
const DAY_MINUTES = 24 * 60;

/** The one payee in the directory. A company payment to any other needs an approval. */
export const SUPPLIER = { name: 'Acme Supplies GmbH', iban: IBAN };

export const INSTANT = { id: 'instant', provider: 'relay', iban: 'DE02500105170137075030' };
export const FILES = { id: 'files', provider: 'bank-file', iban: 'DE02120300000000202051' };
export type BankAccount = typeof INSTANT;
export const WITH_STATEMENTS = [INSTANT, FILES];

/** A relay account in whose time zone `day` begins at `at`. */
export interface Midnight {
  id: string;
  zone: string;
  at: number;
  day: string;
}

/** One account for each of the next minutes, so that payments fall due throughout, and no clock has to be moved. */
export function midnightsIn(minutes: number): Midnight[] {
  const now = Math.ceil(Date.now() / MINUTE_MS);
  return Array.from({ length: minutes }, (_, index) => {
    const at = (now + index) * MINUTE_MS;
    const sinceUtcMidnight = (now + index) % DAY_MINUTES;
    const [sign, offset] =
      sinceUtcMidnight <= DAY_MINUTES / 2 ? ['-', sinceUtcMidnight] : ['+', DAY_MINUTES - sinceUtcMidnight];
    const zone = sign + new Date(offset * MINUTE_MS).toISOString().slice(11, 16);
    return { id: `midnight-${index}`, zone, at, day: dayIn(zone, new Date(at)) };
  });
}

export function policyWith(midnights: Midnight[]): string {
  const shared = { holder: 'Example GmbH', currencies: { EUR: { per_24_hours: 1e8, per_30_days: 1e8 } } };
  const accounts = [
    ...WITH_STATEMENTS.map((account) => ({ ...account, time_zone: 'Europe/Berlin' })),
    ...midnights.map(({ id, zone }) => ({ id, provider: 'relay', time_zone: zone })),
  ].map(({ id, ...own }) => `  ${id}: ${JSON.stringify({ name: id, ...shared, ...own })}`);
  return [
    ROOMY_POLICY,
    // Short, so that what people abandon expires within the run.
    'lifetimes: { pending: 30s, pending_from_account: 30s, attempt: 30s, approval: 30s }',
    `payees: { acme: ${JSON.stringify(SUPPLIER)} }`,
    'accounts:',
    ...accounts,
  ].join('\n');
}

// Who and what the stored history is about. Everything follows from a number, so that a measure can name it too.
import { hash } from 'node:crypto';
import { composeIBAN } from 'ibantools';
import type { SourceAccount } from '../../../src/policy/policy.ts';

export const PAYEES = 5000;
const TRADES = ['Hosting', 'Freight', 'Catering', 'Printing', 'Legal', 'Cleaning', 'Travel'];

/** The number of the person who has a tenth of all records, and of the payee who has a tenth. */
export const BUSIEST = 0;

export const ACCOUNT = {
  id: 'main',
  name: 'Main',
  holder: 'Example GmbH',
  iban: 'DE02120300000000202051',
  time_zone: 'UTC',
} satisfies SourceAccount;

const { id: _id, ...account } = ACCOUNT;
const BUDGETS = 'per_24_hours: 1000000000, per_30_days: 1000000000';

/** Every limit is checked on each call, and set so that even the busiest person meets none. */
export const POLICY = `
currencies:
  EUR: { per_transfer: 10000, ${BUDGETS}, second_approval_above: 5000000 }
  USD: { per_transfer: 10000, ${BUDGETS} }
accounts:
  main: { ${JSON.stringify(account).slice(1, -1)}, provider: bank-file, currencies: { EUR: { ${BUDGETS} } } }
max_open_records: 1000
requests_per_hour: { principal: 10000, client: 10000 }
lifetimes: { pending: 2h }
`;

export interface Cast {
  records: number;
  /** `user-0` and so on, at `issuer`: those whose tokens the load uses. */
  principals: number;
  issuer: string;
}

/** The lower its number, the more often it is paid. */
export function payeeOf(number: number): { name: string; iban: string } {
  const bban = `37040044${String(number).padStart(10, '0')}`;
  return {
    name: `${TRADES[number % TRADES.length]} ${number} GmbH`,
    iban: composeIBAN({ countryCode: 'DE', bban })!,
  };
}

/** Records are numbered from 1, and files from 0 by their week. */
export function idOf(prefix: 'auth' | 'file' | 'adj', number: number): string {
  return `${prefix}_${hash('md5', String(number))}`;
}

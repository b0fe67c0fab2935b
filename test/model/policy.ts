import { parsePolicy } from '../../src/policy/file.ts';
import type { Policy } from '../../src/policy/policy.ts';
import { ZONE } from './calendar.ts';

/** In whole units, and tight enough that a few transfers reach each. The thresholds differ, so shares matter. */
export const LIMITS = {
  EUR: { perTransfer: 60, perDay: 100, per30Days: 110, cappedPerDay: 60, threshold: 50 },
  USD: { perTransfer: 60, perDay: 90, per30Days: 120, cappedPerDay: 70, threshold: 60 },
};

export type Currency = keyof typeof LIMITS;

export const ACCOUNT_ID = 'main';
const usual = { iban: 'DE02120300000000202051', perDay: 70, per30Days: 120 };

/** What the host may make of the company's account, which is in EUR. */
export const ACCOUNTS = {
  usual,
  'lower daily budget': { ...usual, perDay: 35 },
  'lower 30-day budget': { ...usual, perDay: 55, per30Days: 55 },
  'other number': { ...usual, iban: 'DE02500105170137075030' },
  closed: undefined,
};

export type Edition = keyof typeof ACCOUNTS;
export const EDITIONS = Object.keys(ACCOUNTS) as Edition[];

/** `rail` is a stand-in for a bank's own API, which can also turn an order away and tell of refunds. */
export type AccountProvider = 'relay' | 'rail' | 'bank-file';

export const UNLISTED_PAYEE = { name: 'Example Hosting Ltd', iban: 'GB29NWBK60161331926819' };

const eachCurrency = (caps: (limits: (typeof LIMITS)[Currency]) => object) =>
  JSON.stringify({ EUR: caps(LIMITS.EUR), USD: caps(LIMITS.USD) });

const POLICY = `
currencies: ${eachCurrency((limits) => ({
  per_transfer: limits.perTransfer,
  per_24_hours: limits.perDay,
  per_30_days: limits.per30Days,
  second_approval_above: limits.threshold,
}))}
clients:
  capped: { currencies: ${eachCurrency((limits) => ({ per_24_hours: limits.cappedPerDay }))} }
payees:
  acme: { name: Acme Supplies GmbH, iban: DE89370400440532013000 }
  muster: { name: Muster Beispiel AG, iban: CH9300762011623852957 }
`;

const accountSection = ({ iban, perDay, per30Days }: typeof usual, provider: AccountProvider) => `
accounts:
  ${ACCOUNT_ID}:
    name: Main account
    provider: ${provider}
    holder: Example GmbH
    iban: ${iban}
    time_zone: ${ZONE}
    currencies: { EUR: { per_24_hours: ${perDay}, per_30_days: ${per30Days} } }
`;

const parsed = new Map<string, Policy>();

/** An account that pays by file has room for many payments, and its schedules leave it as it is. */
export function policyOf(provider: AccountProvider, edition: Edition): Policy {
  const account = provider === 'bank-file' ? { ...usual, perDay: 500, per30Days: 500 } : ACCOUNTS[edition];
  const text = POLICY + (account ? accountSection(account, provider) : '');
  if (!parsed.has(text)) parsed.set(text, parsePolicy(text, 'the model’s policy'));
  return parsed.get(text)!;
}

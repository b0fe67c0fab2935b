import { parsePolicy } from '../../src/policy/file.ts';

/** In whole units, and tight enough that a few transfers reach each. The thresholds differ, so shares matter. */
export const LIMITS = {
  EUR: { perTransfer: 60, perDay: 100, per30Days: 110, cappedPerDay: 60, threshold: 50 },
  USD: { perTransfer: 60, perDay: 90, per30Days: 120, cappedPerDay: 70, threshold: 60 },
};

export type Currency = keyof typeof LIMITS;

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

export const policy = parsePolicy(POLICY, 'the model’s policy');
